"""Which repository a folder belongs to, so that all worktrees of a repository count as one project."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archive.system.dirs import comparable

# Folders in which people keep worktrees. The first two lie inside the repository by convention.
_INSIDE = re.compile(r"(.+?)/(?:\.claude/worktrees/[^/]+|\.worktrees/.+)")
_NAMED_AFTER = re.compile(r"(.+?)[/._-]worktrees/.+")
_HOME = re.compile(r"/(?:root|(?:Users|home)/[^/]+)")


class Place(NamedTuple):
    """Where a session ran. The last two are "" where they are unknown."""

    project: str  # the folder that Claude Code worked in
    checkout: str = ""  # the top of the git working tree around it
    repository: str = ""  # the top of that repository's main working tree

    def in_main_checkout(self, path: str) -> str:
        """Where a path of this working tree would be in the main one. Other paths are returned as they are."""
        if self.checkout == self.repository or not comparable(path).startswith(comparable(self.checkout)):
            return path
        return "/".join([self.repository, *path.split("/")[self.checkout.count("/") + 1 :]])


class Repositories:
    """Completes the places of sessions whose repository was not recorded, from their paths and from other sessions."""

    def __init__(self, places: Iterable[Place] = ()) -> None:
        distinct = sorted(set(places))  # a folder comes before its subfolders
        self._checkouts = {comparable(each.checkout): each for each in distinct if each.checkout}
        self._projects = {each.project for each in distinct} | {each.repository for each in distinct}
        for each in distinct:
            if not each.checkout and (place := self.complete(each)).checkout:
                self._checkouts.setdefault(comparable(place.checkout), place)
                main = Place(place.repository, place.repository, place.repository)
                self._checkouts.setdefault(comparable(main.checkout), main)

    def complete(self, place: Place) -> Place:
        if place.checkout:
            return place
        known = next(filter(None, (self._checkouts.get(comparable(each)) for each in _upward(place.project))), None)
        if known and known.checkout != known.repository:
            return known._replace(project=place.project)
        inside, named_after = _INSIDE.match(place.project), _NAMED_AFTER.match(place.project)
        match = inside or (named_after if named_after and named_after[1] in self._projects else None)
        if match and not _HOME.fullmatch(match[1]):
            return Place(place.project, match[0], match[1])
        return known._replace(project=place.project) if known else place


def _upward(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
