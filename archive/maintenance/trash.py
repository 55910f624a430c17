"""The trash: what a prune took stays there for a week, and can be brought back."""

from archive.context import Context
from archive.snapshots.deletion import apply_marks, delete_from_trash
from archive.snapshots.writer import Writer
from archive.store.folder import TRASH
from archive.store.marks import Pruning
from archive.store.names import Snapshot
from archive.units import DAY

TRASH_DAYS = 7


def trash_contents(context: Context) -> dict[Snapshot, Pruning]:
    pruned = context.catalog.marks.pruned
    return {each: pruned[each.hash] for each in context.folder.snapshots(TRASH) if each.hash in pruned}


def last_prune(context: Context) -> list[Snapshot]:
    trash = trash_contents(context)
    last = max((pruning.time for pruning in trash.values()), default=0)
    return [snapshot for snapshot, pruning in trash.items() if pruning.time == last]


def undo_prune(writer: Writer) -> list[Snapshot]:
    snapshots = last_prune(writer.context)
    writer.mark(writer.catalog.marks.unprune({snapshot.session for snapshot in snapshots}))
    apply_marks(writer)
    return snapshots


def empty_trash(writer: Writer, now: float) -> list[Snapshot]:
    """Delete what has been in the trash for a week."""
    due = [each for each, pruning in trash_contents(writer.context).items() if pruning.time <= now - TRASH_DAYS * DAY]
    delete_from_trash(writer, due)
    return due
