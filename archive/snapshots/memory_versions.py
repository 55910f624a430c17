"""The versions of memory that the archive holds, and their order."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from archive.claude.files.folder_name import folder_name
from archive.claude.files.memory_layout import MemoryPlace
from archive.context import Context
from archive.errors import ArchiveError, DamagedError
from archive.memory_ids import SERIES_DIGITS, Cutoff, MemoryId
from archive.snapshots.unpack import check_paths
from archive.store.catalog import REPAIR
from archive.store.folder import KEPT, Shelf
from archive.store.meta import Meta
from archive.store.names import Snapshot
from archive.units import DAY


class Version(NamedTuple):
    id: MemoryId
    place: MemoryPlace
    snapshot: Snapshot
    meta: Meta

    @property
    def hashes(self) -> dict[str, str]:
        """By each file's name inside the place."""
        return {self.place.name_of(entry.path): entry.blake3 for entry in self.meta.files}

    @property
    def date(self) -> tuple[int, float]:
        return self.meta.ended, self.meta.captured


def series_of(context: Context, claude_dir: Path | str, place: MemoryPlace) -> str:
    """The series in which this machine keeps that memory."""
    return context.keys.digest(f"memory {claude_dir} {place.path}").hex()[:SERIES_DIGITS]


def is_of_this_machine(context: Context, version: Version) -> bool:
    return version.id.series == series_of(context, version.meta.claude_dir, version.place)


def by_series(ids: Iterable[str]) -> dict[str, list[MemoryId]]:
    """Those of the ids that are versions, oldest first."""
    series: dict[str, list[MemoryId]] = {}
    for each in sorted(filter(None, map(MemoryId.parse, set(ids)))):
        series.setdefault(each.series, []).append(each)
    return series


def read_versions(
    context: Context, snapshots: Iterable[Snapshot] | None = None, shelf: Shelf = KEPT
) -> tuple[list[Version], dict[str, Exception]]:
    """All versions, or those among `snapshots`, with each series in order. Also returns why others cannot be read."""
    catalog = context.catalog
    if snapshots is None:
        snapshots = (head for each in catalog.sessions.keys() - catalog.conversations for head in catalog.heads(each))
    versions, failures = [], dict[str, Exception]()
    for snapshot in snapshots:
        if not (number := MemoryId.parse(snapshot.session)):
            continue
        context.access.unlock()
        try:
            meta = catalog.read_meta(snapshot, shelf)
        except ArchiveError as error:
            failures[snapshot.session] = error
            continue
        try:
            check_paths(meta)
        except DamagedError as error:
            failures[snapshot.session] = DamagedError(f"Snapshot {snapshot.hash} is damaged. {error.cause}", REPAIR)
            continue
        if place := MemoryPlace.of_file(meta.files[0].path):
            versions.append(Version(number, place, snapshot, meta))
    return sorted(versions, key=lambda each: (each.id, each.meta.is_signed, each.date)), failures


def changes_in(version: Version, previous: Version | None) -> dict[str, list[str]]:
    """The names of the files that were added, changed and deleted."""
    new, old = version.hashes, previous.hashes if previous else {}
    return {
        "added": sorted(new.keys() - old),
        "changed": sorted(name for name in new.keys() & old if new[name] != old[name]),
        "deleted": sorted(old.keys() - new),
    }


def projects_of(versions: Iterable[Version]) -> dict[str, str]:
    """By project folder. A version that was archived after the project's transcripts were deleted may not know it.

    After a move the transcripts still name the old project, so a path that fits the folder is preferred.
    """
    ordered = sorted(versions, key=lambda e: (e.meta.is_signed, folder_name(e.meta.project) == e.place.folder))
    return {each.place.folder: each.meta.project for each in ordered if each.meta.project and each.place.folder}


def newest_of_each_series(context: Context) -> set[str]:
    """The versions that are never pruned. No version is empty, so these are each machine's latest notes.

    Anyone who can write to the archive can add a later version, so the newest that is whole and signed stays too.
    """
    catalog, newest = context.catalog, set()
    for ids in by_series(catalog.sessions).values():
        newest.add(str(ids[-1]))
        for each in map(str, reversed(ids)):
            sound = [head for head in catalog.heads(each) if head.hash in catalog.sound]
            if sound and (
                not context.access.can_read() or any(v.meta.is_signed for v in read_versions(context, sound)[0])
            ):
                newest.add(each)
                break
    return newest


def cutoffs(context: Context) -> dict[str, int]:
    """For each series that was forgotten, the time in milliseconds up to which its live files are not archived again.

    A cutoff counts only while the version that was the newest at its time is gone, so it cannot be forged by itself,
    and it ends when the forget is undone.
    """
    catalog, found = context.catalog, {}
    if marked := sorted(filter(None, map(Cutoff.parse, catalog.marks.forgotten))):
        kept, forgotten = by_series(catalog.sessions), by_series(catalog.marks.forgotten)
        for series, milliseconds in marked:
            seconds, last_forgotten = milliseconds // 1000, forgotten.get(series, [MemoryId(series, 0)])[-1]
            later = (catalog.sessions[str(each)][0] for each in kept.get(series, ()) if each > last_forgotten)
            if seconds < time.time() + DAY and all(each.ended >= seconds for each in later):
                found[series] = milliseconds
    return found
