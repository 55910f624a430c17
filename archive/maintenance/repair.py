"""Mend damaged and missing snapshots: from the mirror, which has the very bytes, or else from live files."""

from dataclasses import dataclass, field

from archive.capture.changes import ChangeDetector
from archive.capture.sessions import capture
from archive.claude.files.live import find_sessions
from archive.content import CHUNK
from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.mirror import look
from archive.maintenance.rclone import Remote
from archive.snapshots.verify import verify
from archive.store.folder import DAMAGED, KEPT, matches_name
from archive.store.marks import Marks
from archive.store.names import Snapshot
from archive.system.durable import scratch_folder


@dataclass
class Repaired:
    from_mirror: list[Snapshot] = field(default_factory=list)
    from_live: list[Snapshot] = field(default_factory=list)
    set_aside: list[Snapshot] = field(default_factory=list)  # lost, but other snapshots of the session remain
    mirror_error: ArchiveError | None = None


def repair(context: Context, faulty: list[Snapshot]) -> Repaired:
    """Needs the write lock. A damaged file is never deleted, but for its twin from the mirror."""
    result = Repaired()
    if context.settings.mirror:
        try:
            result.from_mirror = _fetch(context, faulty)
        except ArchiveError as error:
            result.mirror_error = error
    broken = [each for each in faulty if each.hash not in context.catalog.sound]
    records = {each: context.catalog.rows[each.name].records or 0 for each in broken}
    sessions = {each.session for each in broken}
    changes = ChangeDetector(context)
    live = list(find_sessions(context.dirs.claude, only=sessions))
    if waiting := changes.waiting(live, context.manifest.held(changes.claude)):
        capture(context, changes, waiting)
    held, catalog = context.manifest.held(changes.claude), context.catalog
    alive = {each.id for each in live if changes.is_held(each, held)}
    for snapshot in broken:
        sound = [each for each in catalog.heads(snapshot.session) if each.hash in catalog.sound]
        if catalog.is_superseded(snapshot):
            result.from_live.append(snapshot)
        elif not result.mirror_error and sound:
            as_full = any((catalog.rows[each.name].records or 0) >= records[snapshot] for each in sound)
            (result.from_live if snapshot.session in alive and as_full else result.set_aside).append(snapshot)
    done = result.from_live + result.set_aside
    context.folder.move([each for each in done if each in catalog.listed], KEPT, DAMAGED)
    context.manifest.drop([each.name for each in done])
    context.refresh()
    return result


def _fetch(context: Context, faulty: list[Snapshot]) -> list[Snapshot]:
    """Also what the mirror has and we never knew of, for the manifest may have been lost with it."""
    remote, catalog, folder = Remote(context.settings.mirror), context.catalog, context.folder
    there = look(context, remote)
    marks = Marks(catalog.marks.names | there.marks)
    hashes = {each.hash for each in there.snapshots} | catalog.sound
    wanted = [
        each
        for each in there.snapshots
        if each in faulty
        or not (each.hash in catalog.sound or marks.is_removed(each) or marks.is_superseded(each, hashes))
    ]
    staged = []
    with scratch_folder(context.dirs.state) as scratch:
        remote.download((each.name for each in wanted), scratch)
        for snapshot in wanted:
            if matches_name(path := scratch / snapshot.name, snapshot):
                with path.open("rb") as file:
                    staged.append(folder.stage(snapshot.session, snapshot.ended, iter(lambda: file.read(CHUNK), b"")))
    folder.publish(staged)
    folder.mark(sorted(marks.names - catalog.marks.names))
    context.settle()
    verdicts = verify(context, [each.snapshot for each in staged])
    return verdicts.whole + verdicts.foreign
