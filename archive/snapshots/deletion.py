"""Every deletion of a snapshot, and the condition that makes each one safe."""

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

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
    """Make the files agree with the marks, whichever machine made those."""
    folder, catalog = writer.context.folder, writer.catalog
    trashed = folder.snapshots(TRASH)
    # Pruning takes whole sessions, so a session that has come back gets everything that the trash has of it.
    pruned = [each for each in (*trashed, *catalog.listed) if each.hash in catalog.marks.pruned]
    if revived := {each.session for each in pruned if catalog.heads(each.session)}:
        writer.mark(catalog.marks.unprune(revived))
    found, listed = writer.catalog.marks, writer.catalog.listed
    for shelf, snapshots in ((KEPT, listed), (TRASH, trashed), (DAMAGED, folder.snapshots(DAMAGED))):
        writer.delete([each for each in snapshots if each.session in found.forgotten], shelf)
    writer.move(
        [each for each in listed if found.is_removed(each) and each.session not in found.forgotten], KEPT, TRASH
    )
    writer.move([each for each in trashed if not found.is_removed(each)], TRASH, KEPT)


def delete_superseded(writer: "Writer", snapshots: Sequence[Snapshot], wait: float = 0) -> list[Snapshot]:
    """Delete those of the snapshots that have a successor which is whole and at least `wait` seconds old.

    If a session has no head it was pruned, and what is left of it is an old copy that somebody put back.
    """
    if not snapshots:
        return []
    context, catalog = writer.context, writer.catalog

    def is_old_enough(snapshot: Snapshot) -> bool:
        return not wait or context.folder.path(snapshot).stat().st_mtime <= time.time() - wait

    successors = {}
    for old in filter(catalog.is_superseded, snapshots):
        hashes = set(catalog.marks.successors(old.hash))
        successors[old] = [new for new in catalog.sessions.get(old.session, ()) if new.hash in hashes]
        successors[old] = list(filter(is_old_enough, successors[old]))
    # Verify only the newest snapshot of each chain.
    newest = {new for found in successors.values() for new in found if not successors.get(new)}
    whole = set(verify(context, sorted(newest)).whole)
    deleted = [old for old, new in successors.items() if not whole.isdisjoint(new) or not catalog.heads(old.session)]
    writer.delete(deleted, KEPT)
    return deleted


def limit_superseded(writer: "Writer") -> None:
    """Keep a session that ends many times a day from filling the disk with copies of itself."""
    catalog, excess = writer.catalog, []
    for snapshots in catalog.sessions.values():
        if len(snapshots) > MOST_SUPERSEDED:
            superseded = list(filter(catalog.is_superseded, snapshots))
            if len(superseded) > MOST_SUPERSEDED:  # several at once, because each deletion costs a verification
                superseded.sort(key=lambda each: len(list(catalog.marks.successors(each.hash))))
                excess += superseded[FEWEST_SUPERSEDED:]
    delete_superseded(writer, excess)


def replace_in_trash(writer: "Writer", old: Snapshot, new: Staged) -> None:
    """The new snapshot is marked as pruned before it appears, or it would bring the session back."""
    found = writer.catalog.marks
    pruning = found.pruned[old.hash]
    writer.mark([found.prune(new.snapshot, pruning.records, pruning.time)])
    writer.publish([new])
    writer.mark([marks.replaced(old, new.snapshot)])
    writer.move([new.snapshot], KEPT, TRASH)
    writer.delete([old], TRASH)


def delete_from_trash(writer: "Writer", snapshots: Sequence[Snapshot]) -> None:
    """Damaged copies of a session are deleted with its last snapshot."""
    writer.delete(snapshots, TRASH)
    delete_other_copies(writer, {each.session for each in snapshots} - writer.catalog.sessions.keys())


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
            if duplicate.original.hash not in remaining and catalog.holds(duplicate.original):
                writer.delete_duplicate(duplicate)
