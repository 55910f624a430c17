"""Repair damaged and missing snapshots: from a copy with the same bytes, or else from the live files."""

from dataclasses import dataclass, field
from pathlib import Path

from archive.capture.sessions import capture_now
from archive.content import CHUNK
from archive.errors import ArchiveError
from archive.maintenance.mirror import look
from archive.maintenance.rclone import Remote
from archive.snapshots.deletion import apply_marks
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store.folder import DAMAGED, KEPT, TRASH, matches_name
from archive.store.marks import Marks
from archive.store.names import Snapshot
from archive.system.durable import scratch_folder


@dataclass
class Repaired:
    from_mirror: list[Snapshot] = field(default_factory=list)
    from_live: list[Snapshot] = field(default_factory=list)
    set_aside: list[Snapshot] = field(default_factory=list)  # lost, but other snapshots of the session remain
    mirror_error: ArchiveError | None = None


def recover_copies(writer: Writer) -> None:
    """Take back any snapshot that is needed and has a whole copy in the archive's own folder.

    That is one that was set aside after a read error that has passed, or one that a sync tool has renamed.
    """
    folder, catalog = writer.context.folder, writer.catalog
    needed = [each for each in folder.snapshots(DAMAGED) if not catalog.holds(each)]
    writer.move([each for each in needed if matches_name(folder.path(each, DAMAGED), each)], DAMAGED, KEPT)
    catalog = writer.catalog
    names = {each.hash: each for each in (*catalog.missing, *catalog.listed, *folder.snapshots(TRASH))}
    renamed = {names.get(each.hash, each): path for path, each in folder.duplicates() if not catalog.holds(each)}
    _copy_in(writer, renamed)


def repair(writer: Writer, faulty: list[Snapshot]) -> Repaired:
    """A damaged file is never deleted, unless the same snapshot from the mirror replaces it."""
    context, result = writer.context, Repaired()
    if context.settings.mirror:
        try:
            result.from_mirror = _fetch(writer, faulty)
        except ArchiveError as error:
            result.mirror_error = error
    broken = [each for each in faulty if each.hash not in writer.catalog.sound]
    records = {each: writer.catalog.rows[each.name].records or 0 for each in broken}
    live, safe = capture_now(writer, {each.session for each in broken})
    alive, catalog = safe & {each.id for each in live if each.transcript}, writer.catalog
    for snapshot in broken:
        sound = [each for each in catalog.heads(snapshot.session) if each.hash in catalog.sound]
        if catalog.is_superseded(snapshot):
            result.from_live.append(snapshot)
        elif not result.mirror_error and sound:
            is_complete = any((catalog.rows[each.name].records or 0) >= records[snapshot] for each in sound)
            (result.from_live if snapshot.session in alive and is_complete else result.set_aside).append(snapshot)
    done = result.from_live + result.set_aside
    writer.move([each for each in done if each in catalog.listed], KEPT, DAMAGED)
    writer.stop_expecting(done)
    return result


def _fetch(writer: Writer, faulty: list[Snapshot]) -> list[Snapshot]:
    """Also fetches what we never knew of, because the manifest may have been lost with it."""
    context, catalog = writer.context, writer.catalog
    remote = Remote(context.settings.mirror)
    there = look(context, remote)
    marks = Marks(catalog.marks.names | there.marks)
    hashes = {each.hash for each in there.snapshots} | catalog.sound
    wanted = [
        each
        for each in there.snapshots
        if each in faulty
        or not (each.hash in catalog.sound or marks.is_removed(each) or marks.is_superseded(each, hashes))
    ]
    with scratch_folder(context.dirs.state) as scratch:
        remote.download((each.name for each in wanted), scratch)
        fetched = _copy_in(writer, {each: scratch / each.name for each in wanted})
    writer.mark(sorted(marks.names - catalog.marks.names))
    apply_marks(writer)
    return fetched


def _copy_in(writer: Writer, sources: dict[Snapshot, Path]) -> list[Snapshot]:
    """Copy into the archive those of the files that match their snapshot's hash, and return the whole ones."""
    staged = []
    for snapshot, path in sources.items():
        if matches_name(path, snapshot):
            with path.open("rb") as file:
                staged.append(writer.stage(snapshot.session, snapshot.ended, iter(lambda: file.read(CHUNK), b"")))
    writer.publish(staged)
    verdicts = verify(writer.context, [each.snapshot for each in staged])
    return verdicts.whole + verdicts.foreign
