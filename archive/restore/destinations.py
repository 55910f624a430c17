"""Decide which project each session and each memory goes to with `--to`. Nothing here changes anything."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from archive.claude.files.folder_name import folder_name
from archive.claude.files.memory_layout import MemoryPlace
from archive.claude.files.repository import find_repository
from archive.context import Context
from archive.recall.selection import Session, moved_to
from archive.snapshots import unpack
from archive.snapshots.memory_versions import Version, projects_of
from archive.system.dirs import is_within


class Move(NamedTuple):
    """`--project OLD --to NEW`."""

    old: tuple[str, ...]  # as an absolute and as a real path; empty without --project
    new: Path  # a real path

    @classmethod
    def parse(cls, project: str | None, to: str) -> "Move":
        typed = os.path.expanduser(project or "")
        old = (os.path.abspath(typed), os.path.realpath(typed)) if project else ()
        return cls(old, Path(os.path.realpath(os.path.expanduser(to))))

    def has_arrived(self, folder: str) -> bool:
        """Whether it is in NEW and not in OLD. If one of those is inside the other, the inner one counts."""
        new = str(self.new)
        return is_within(folder, new) and all(is_within(new, old) for old in self.old if is_within(folder, old))

    def destination(self, *folders: str) -> Path:
        """Where the first of the folders that is in OLD belongs below NEW. If none is in OLD, NEW itself."""
        for folder in map(os.path.normpath, folders):
            for old in self.old:
                if is_within(folder, old):
                    below = Path(folder).parts[len(Path(old).parts) :]
                    with suppress(ValueError):  # a snapshot can hold a path that is not valid
                        return Path(os.path.realpath(folder if self.has_arrived(folder) else self.new.joinpath(*below)))
        return self.new


def of_sessions(context: Context, sessions: Iterable[Session], move: Move) -> dict[str, Path]:
    """By id. A session that was moved and then continued in its new project stays there."""
    places = {each.id: (each.place, unpack.folder_of(each.meta)) for each in sessions}
    projects = {session: place.project for session, (place, _) in places.items()}
    moved_earlier = {session: path for old in move.old for session, path in moved_to(context, old, projects).items()}
    found = {}
    for session, (place, folder) in places.items():
        if move.has_arrived(place.project) and folder_name(place.project) == folder:
            found[session] = Path(place.project)
        else:
            folders = place.project, place.in_main_checkout(place.project), place.started_in
            found[session] = move.destination(*folders, moved_earlier.get(session, ""))
    return found


def memory_folder(directory: Path) -> str:
    """The project folder in which Claude Code keeps the memory of a directory."""
    return folder_name(find_repository(str(directory)).main or str(directory))


def of_memory(versions: Sequence[Version], move: Move) -> dict[MemoryPlace, Path]:
    """Leaves out the copy that an earlier run has made, which would compete with its original."""
    projects = projects_of(versions)
    found = {each.place: move.destination(projects.get(each.place.folder, "")) for each in versions}
    filled = {memory_folder(to) for place, to in found.items() if memory_folder(to) != place.folder}
    return {place: to for place, to in found.items() if place.folder != memory_folder(to) or place.folder not in filled}
