"""Every deletion of a snapshot, and the condition that makes each one safe."""

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from archive.snapshots.partly_pruned import complete_prunes
from archive.snapshots.trash_contents import Trashed, deciding_mark, trash_contents
from archive.snapshots.verify import verify
from archive.store import marks
from archive.store.folder import DAMAGED, KEPT, TRASH
from archive.store.folder_writer import Staged
from archive.store.names import Snapshot

if TYPE_CHECKING:
    from archive.snapshots.writer import Writer

# Superseded copies of a session wait a day before they are deleted, but never more than this many.
MOST_SUPERSEDED, FEWEST_SUPERSEDED = 4, 1


def apply_marks(writer: "Writer") -> None:
    """Make the files agree with the marks. One that this machine has not accepted only moves files to the trash."""
    writer.note_arrivals()
    context = writer.context
    folder, trashed = context.folder, context.folder.snapshots(TRASH)
    complete_prunes(writer, trashed)
    catalog = writer.catalog
    found = catalog.marks
    # Otherwise, deleting the mark that undid one of ours would make ours count again at once.
    context.manifest.accepted_marks.remove(found.undone & found.accepted)

    context.manifest.note_forgets(unaccepted := found.unaccepted_forgets())
    final = found.forgotten.difference(unaccepted.values())
    for shelf, snapshots in ((KEPT, catalog.listed), (TRASH, trashed), (DAMAGED, folder.snapshots(DAMAGED))):
        writer.delete([each for each in snapshots if each.session in final], shelf)
    writer.move([each for each in catalog.listed if found.is_removed(each) and each.session not in final], KEPT, TRASH)
    returning = [each for each in trashed if not catalog.removal(each)]
    context.manifest.expect(returning, from_elsewhere=False)
    writer.move(returning, TRASH, KEPT)
    context.manifest.set_trash({each.snapshot.name: each.row for each in trash_contents(context) if each.row})


def delete_superseded(writer: "Writer", snapshots: Sequence[Snapshot], wait: float = 0) -> list[Snapshot]:
    """Delete those of the snapshots that have a successor which is whole and at least `wait` seconds old."""
    if not snapshots:
        return []
    context, catalog = writer.context, writer.catalog
    present = {each.hash: each for each in catalog.present}

    def is_old_enough(snapshot: Snapshot) -> bool:
        return not wait or context.folder.path(snapshot).stat().st_mtime <= time.time() - wait

    successors = {}
    for old in filter(catalog.is_superseded, snapshots):
        found = (present[new] for new in catalog.marks.replacements.successors(old.hash) if new in present)
        successors[old] = list(filter(is_old_enough, found))
    # Verify only the newest snapshot of each chain.
    newest = {new for found in successors.values() for new in found if not successors.get(new)}
    whole = set(verify(context, sorted(newest)).whole)
    deleted = [old for old, new in successors.items() if not whole.isdisjoint(new)]
    writer.delete(deleted, KEPT)
    return deleted


def limit_superseded(writer: "Writer") -> None:
    """Keep a session that ends many times a day from filling the disk with copies of itself."""
    catalog, excess = writer.catalog, []
    for snapshots in catalog.sessions.values():
        if len(snapshots) > MOST_SUPERSEDED:
            superseded = list(filter(catalog.is_superseded, snapshots))
            if len(superseded) > MOST_SUPERSEDED:  # several at once, because each deletion costs a verification
                superseded.sort(key=lambda each: len(list(catalog.marks.replacements.successors(each.hash))))
                excess += superseded[FEWEST_SUPERSEDED:]
    delete_superseded(writer, excess)


def replace_in_trash(writer: "Writer", old: Snapshot, new: Staged) -> None:
    """The new snapshot gets the old one's marks before it appears, or it would bring the session back.

    It also keeps the old one's day of deletion.
    """
    manifest, found, removal = writer.context.manifest, writer.catalog.marks, writer.catalog.removal(old)
    if removal and (pruning := removal.pruning):
        mark = found.prune(new.snapshot, pruning.records, pruning.time)
        (writer.copy_marks if removal.unaccepted else writer.mark)([mark])
    elif removal and removal.verb == "replaced":
        writer.copy_marks(found.replaced_like(new.snapshot, old))
    writer.publish([new])
    writer.move([new.snapshot], KEPT, TRASH)
    writer.mark([marks.replaced(old, new.snapshot)])
    if (row := (rows := manifest.trash()).get(old.name)) and (removal := writer.catalog.removal(new.snapshot)):
        manifest.set_trash(rows | {new.snapshot.name: row._replace(mark=deciding_mark(removal))})
    writer.delete([old], TRASH)


def delete_from_trash(writer: "Writer", due: Sequence[Trashed]) -> None:
    """Their week has passed, so the marks from elsewhere that put them there are accepted now.

    Damaged copies of a session are deleted with its last snapshot.
    """
    writer.mark(sorted({name for each in due for name in each.removal.unaccepted}))
    writer.delete([each.snapshot for each in due], TRASH)
    delete_other_copies(writer, {each.snapshot.session for each in due} - writer.catalog.sessions.keys())


def delete_other_copies(writer: "Writer", sessions: Collection[str]) -> None:
    """Delete the sessions' damaged snapshots and a sync tool's duplicates, which may hold what had to be removed."""
    if sessions:
        folder = writer.context.folder
        writer.delete([each for each in folder.snapshots(DAMAGED) if each.session in sessions], DAMAGED)
        for duplicate in list(folder.duplicates()):
            if duplicate.original.session in sessions:
                writer.delete_duplicate(duplicate)


def delete_obsolete_duplicates(writer: "Writer") -> None:
    """Delete a sync tool's duplicates of snapshots that were themselves deleted on purpose."""
    folder, catalog = writer.context.folder, writer.catalog
    if duplicates := list(folder.duplicates()):
        remaining = {each.hash for each in (*catalog.listed, *folder.snapshots(TRASH))}
        for duplicate in duplicates:
            if duplicate.original.hash not in remaining and catalog.is_dispensable(duplicate.original):
                writer.delete_duplicate(duplicate)
