"""Remove sessions permanently, from every place where this machine can see a copy."""

from collections.abc import Sequence

from archive.recall.index import remove_from_index
from archive.snapshots.deletion import apply_marks, delete_other_copies
from archive.snapshots.join_parents import find_parents
from archive.snapshots.writer import Writer
from archive.store.folder import KEPT, TRASH


def forget(writer: Writer, sessions: Sequence[str]) -> None:
    """The marks come first. If we are killed, they keep the sessions from being captured, and the next run finishes."""
    context, forgotten = writer.context, set(sessions)
    for shelf in (KEPT, TRASH) if context.access.can_read() else ():
        parents = find_parents(context, context.folder.snapshots(shelf), shelf)
        forgotten |= {part.session for part, parent in parents.items() if parent in forgotten}
    writer.mark([writer.catalog.marks.forget(session) for session in sorted(forgotten)])
    delete_other_copies(writer, forgotten)
    apply_marks(writer)
    remove_from_index(context, sorted(forgotten))
    context.manifest.set_failures({}, forgotten)
    context.log("forgot", sessions=sorted(forgotten))
