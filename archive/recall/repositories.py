"""Which repository a folder belongs to, so that all worktrees of a repository count as one project."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archive.claude.files.repository import find_repository
from archive.system.dirs import comparable

# Folders in which people keep worktrees. The second kind counts only if the repository that it suggests is a known
# project, or if the worktree is named after it, as in shop-worktrees/shop-42.
_INSIDE = re.compile(r"(.+?)/(?:\.claude/worktrees/[^/]+|\.worktrees/.+)")
_NAMED_AFTER = re.compile(r"(.*?/([^/]+))[/._-]worktrees/(.+)")
_HOME = re.compile(r"/(?:root|(?:Users|home)/[^/]+)")


class Place(NamedTuple):
    """Where a session ran. All but the first are "" where they are unknown."""

    project: str  # the folder that Claude Code worked in
    checkout: str = ""  # the top of the git working tree around it
    repository: str = ""  # the top of that repository's main working tree
    started_in: str = ""  # differs from `project` if it was resumed elsewhere, such as on another machine

    def in_main_checkout(self, path: str) -> str:
        """Where a path of this working tree would be in the main one. Other paths are returned as they are."""
        if self.checkout == self.repository or not comparable(path).startswith(comparable(self.checkout)):
            return path
        return "/".join([self.repository, *path.split("/")[self.checkout.count("/") + 1 :]])


class Repositories:
    """Completes the places of sessions whose repository was not recorded, from their paths and from other sessions."""

    def __init__(self, places: Iterable[Place] = (), worktrees: Iterable[Place] = ()) -> None:
        """`places` are those of sessions. `worktrees` are those that the sessions' records mention."""
        distinct = sorted(places)  # a folder comes before its subfolders
        self._projects = {each.project for each in distinct} | {each.repository for each in distinct}
        self._checkouts: dict[str, Place] = {}
        for each in (*(each for each in distinct if each.checkout), *sorted(worktrees)):
            self._learn(each)
        for each in distinct:
            if (place := self.complete(each)).checkout:
                self._learn(place)
        for key, each in self._checkouts.items():  # a worktree may have been added from within another
            self._checkouts[key] = each._replace(repository=self._checkouts[comparable(each.repository)].repository)

    def _learn(self, place: Place) -> None:
        key, main = comparable(place.checkout), Place(place.repository, place.repository, place.repository)
        if (known := self._checkouts.get(key)) is None or known.checkout == known.repository:
            self._checkouts[key] = place
        self._checkouts.setdefault(comparable(main.checkout), main)

    def on_this_machine(self, path: str) -> Place:
        """The place of a path that the user typed."""
        return self.complete(Place(path, *find_repository(path)))

    def complete(self, place: Place) -> Place:
        """A worktree that was removed before its session was captured can look like a folder of the main checkout."""
        if place.checkout != place.repository:
            return place
        known = next(filter(None, (self._checkouts.get(comparable(each)) for each in _upward(place.project))), None)
        inside, named_after = _INSIDE.match(place.project), _NAMED_AFTER.match(place.project)
        is_plausible = named_after and (named_after[1] in self._projects or named_after[3].startswith(named_after[2]))
        match = inside or (named_after if is_plausible else None)
        if match and not _HOME.fullmatch(match[1]) and not (known and known.checkout != known.repository):
            known = Place(place.project, match[0], match[1])
        is_closer = known and len(known.checkout) > len(place.checkout)
        return place._replace(checkout=known.checkout, repository=known.repository) if known and is_closer else place


def _upward(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
