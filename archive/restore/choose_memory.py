"""Decide which versions of memory a restore brings back. Nothing here changes anything."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from archive.claude.config.policy import shared_memory_directory
from archive.claude.files.folder_name import folder_name
from archive.claude.files.memory_layout import CUSTOM, MemoryPlace
from archive.claude.files.repository import find_repository
from archive.context import Context
from archive.restore.destinations import place_after, remembered_for_memory
from archive.snapshots.memory_versions import Version, is_of_this_machine, projects_of, series_of
from archive.store.names import Snapshot
from archive.system.dirs import is_within


class Choice(NamedTuple):
    version: Version
    only: frozenset[str] | None = None  # the names of the files to restore, if not all
    is_unrelated: bool = False  # it is another machine's, and this machine's memory did not grow out of it


def folders_of(directory: str) -> set[str]:
    """The project folders in which Claude Code may have kept the memory of a directory."""
    typed = os.path.expanduser(directory)
    paths = {os.path.abspath(typed), os.path.realpath(typed)}
    return {folder_name(each) for path in paths for each in (path, find_repository(path).main) if each}


def of_project(
    context: Context, versions: Sequence[Version], directory: str, *, moved_there: bool = False
) -> list[Version]:
    """The memory that Claude uses in a directory, and that of the projects under it or, if asked, `moved_there`."""
    folders, projects, typed = folders_of(directory), projects_of(versions), os.path.expanduser(directory)
    moved = remembered_for_memory(context, versions) if moved_there else {}
    for path in (os.path.abspath(typed), os.path.realpath(typed)):
        folders |= {place.folder for place, to in moved.items() if is_within(str(to), path)}
        folders |= {folder for folder, project in projects.items() if is_within(project, path)}
    found = [each for each in versions if each.place.folder in folders]
    if not found and shared_memory_directory(context.dirs.claude):
        return [each for each in versions if each.place.path == CUSTOM]
    return found


def needs_confirmation(context: Context, version: Version) -> bool:
    """Restored memory becomes Claude's instructions, so it must come from the user's own Claude Code."""
    return not version.meta.is_signed or _is_of_a_source(context, version)


def _is_own(context: Context, version: Version) -> bool:
    return version.id.series == series_of(context, context.dirs.claude, version.place)


def _is_of_a_source(context: Context, version: Version) -> bool:
    return version.meta.from_sources and not _is_own(context, version)


def _is_of_another_folder(context: Context, version: Version) -> bool:
    """Whether it is from a second Claude Code folder on this machine, such as that of another account."""
    return is_of_this_machine(context, version) and not _is_own(context, version)


def _newest(versions: Iterable[Version]) -> Version | None:
    """Numbers give the order on one machine, whatever its clock did. Dates decide between machines."""
    latest = {each.id.series: each for each in sorted(versions, key=lambda each: (each.id, each.date))}
    return max(latest.values(), key=lambda each: each.date, default=None)


def _by_place(versions: Iterable[Version], to: Mapping[MemoryPlace, Path]) -> list[list[Version]]:
    """A place that has moved shares its history with the one that it has moved to."""
    after = {place: place_after(place, to) for place in to}
    places: dict[MemoryPlace, list[Version]] = {}
    for each in versions:
        places.setdefault(after.get(each.place, each.place), []).append(each)
    return [places[each] for each in sorted(places)]


def originals(versions: Iterable[Version], to: Mapping[MemoryPlace, Path]) -> dict[Snapshot, Version]:
    """For each version that only repeats another series' notes, as after a restore, the first that had them."""
    found: dict[Snapshot, Version] = {}
    for history in _by_place((each for each in versions if each.meta.is_signed and not each.meta.from_sources), to):
        for earlier, later in pairwise(sorted(history, key=lambda each: each.date)):
            if earlier.id.series != later.id.series and earlier.hashes == later.hashes:
                found[later.snapshot] = found.get(earlier.snapshot, earlier)
    return found


def choose(
    context: Context,
    versions: Iterable[Version],
    to: Mapping[MemoryPlace, Path],
    at: float | None,
    confirm: Callable[[Version], bool],
) -> Iterator[Choice]:
    """For each place, the newest version or the newest `at` that time. `confirm` decides on one that is not signed."""
    for found in _by_place((each for each in versions if not _is_of_a_source(context, each)), to):
        if any(each.meta.is_signed and not _is_of_another_folder(context, each) for each in found):
            found = [each for each in found if not _is_of_another_folder(context, each)]
        found = [each for each in found if at is None or each.meta.ended <= at]
        signed = [each for each in found if each.meta.is_signed]
        if (newest := _newest(found)) and not newest.meta.is_signed and confirm(newest):
            yield Choice(newest)
        elif newest := _newest(signed):
            yield Choice(originals(signed, to).get(newest.snapshot, newest))
            if at is None and _is_own(context, newest):
                yield from _never_here(newest, signed)


def _never_here(own: Version, versions: list[Version]) -> Iterator[Choice]:
    """On a new machine Claude may have written a note before the restore. That must not hide all the earlier ones."""
    if other := _newest(each for each in versions if each.id.series != own.id.series):
        had = {file for each in versions if each.id.series == own.id.series for file in each.hashes.items()}
        names = frozenset(other.hashes.keys() - dict(had))
        if (is_unrelated := had.isdisjoint(other.hashes.items())) or names:
            yield Choice(other, names, is_unrelated and len(names) < len(other.hashes))
