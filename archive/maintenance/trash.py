"""The trash: what was pruned here, or removed on another machine, stays there for a week and can be brought back."""

from archive.capture.changes import change_detectors
from archive.context import Context
from archive.memory_ids import Cutoff
from archive.snapshots.check_replacements import check_replacements
from archive.snapshots.deletion import apply_marks, delete_from_trash
from archive.snapshots.memory_versions import by_series
from archive.snapshots.trash_contents import Trashed, trash_contents
from archive.snapshots.writer import Writer
from archive.store.folder import TRASH
from archive.units import DAY

TRASH_DAYS = 7
DAYS_AFTER_WARNING = 2


def blocked_from_elsewhere(context: Context) -> dict[str, float]:
    """The live sessions that another machine forgot, and of which the trash has nothing, with when that was seen."""
    if not (unaccepted := context.catalog.marks.unaccepted_forgets()):
        return {}
    trashed, arrived = {each.session for each in context.folder.snapshots(TRASH)}, context.manifest.arrived_forgets()
    seen = {each: arrived[name] for name, each in unaccepted.items() if name in arrived and each not in trashed}
    live = (each for changes in change_detectors(context) for each in changes.scan(seen).sessions) if seen else ()
    return {each.id: seen[each.id] for each in live}


def undoable(context: Context) -> set[str]:
    """Everything that was removed elsewhere, and this machine's last prune unless that came before any of it."""
    trash = trash_contents(context)
    last = max((each.since for each in trash), default=0)
    trashed = {each.snapshot.session for each in trash if each.row or each.since >= int(last)}
    return trashed.union(blocked_from_elsewhere(context))


def undo_prune(writer: Writer) -> set[str]:
    sessions, marks = undoable(writer.context), writer.catalog.marks
    blocked = blocked_from_elsewhere(writer.context)
    series = by_series(sessions & marks.forgotten)
    cutoffs = [str(each) for each in map(Cutoff.parse, marks.forgotten) if each and each.series in series]
    writer.mark([*marks.unprune(sessions), *marks.unforget(sessions), *marks.unforget(cutoffs)])
    apply_marks(writer)
    check_replacements(writer)  # now, or the next run would send some of what has returned back to the trash
    replaced = [each.snapshot for each in trash_contents(writer.context) if each.removal.verb == "replaced"]
    writer.mark([name for each in replaced for name in writer.catalog.marks.unreplace(each)])
    apply_marks(writer)
    from archive.capture.sessions import capture_now  # most runs only empty the trash

    capture_now(writer, blocked)
    return sessions


def note_warning(context: Context, shown: float) -> None:
    """After a holiday, the start that shows the warning about a removal must not also be the one that deletes it."""
    manifest = context.manifest
    if (before := manifest.activity().last_warning) < shown:
        earliest, rows = shown - (TRASH_DAYS - DAYS_AFTER_WARNING) * DAY, manifest.trash()
        late = {name: row._replace(since=earliest) for name, row in rows.items() if before < row.since < earliest}
        manifest.set_trash(rows | late)
        with manifest.updating_activity() as activity:
            activity.last_warning = shown


def empty_trash(writer: Writer, now: float) -> list[Trashed]:
    """Delete what has been in the trash for a week."""
    due = [each for each in trash_contents(writer.context) if each.since <= now - TRASH_DAYS * DAY]
    delete_from_trash(writer, due)
    return due
