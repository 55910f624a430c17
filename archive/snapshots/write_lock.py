"""Take the write lock, which is the only way to get a Writer."""

from collections.abc import Iterator
from contextlib import contextmanager

from archive.context import Context
from archive.snapshots.deletion import apply_marks
from archive.snapshots.writer import Writer
from archive.store.meta import FORMAT
from archive.system import durable
from archive.system.lock import lock

_WAITING = "Waiting for another run of archive to finish…"


@contextmanager
def writing(context: Context) -> Iterator[Writer]:
    """Become the only writer on this machine, and first finish whatever an earlier one left undone.

    Capture waits for this lock, so the user is never asked for the key while it is held. Unlock the key first.
    """
    label, dirs = context.label, context.dirs
    with lock(dirs.state / "write.lock", waiting_message=_WAITING), context.keys.without_asking():
        context.manifest.database.reset_if_damaged()
        context.close_catalog()
        writer = Writer(context)
        for folder in (*dirs, context.folder.root, dirs.state / "queue"):
            durable.remove_leftovers(folder)
        if label.format < FORMAT:
            writer.relabel(label.keys)
        apply_marks(writer)
        try:
            yield writer
            writer.update_manifest()
        finally:
            writer.remove_leftovers()
