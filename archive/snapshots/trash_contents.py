"""What is in the trash, why, and since when."""

import time
from typing import NamedTuple

from archive.context import Context
from archive.store.folder import TRASH
from archive.store.manifest import TrashRow
from archive.store.marks import Removal
from archive.store.names import Snapshot


class Trashed(NamedTuple):
    snapshot: Snapshot
    removal: Removal
    row: TrashRow | None  # None if this machine pruned it

    @property
    def since(self) -> float:
        """The time in a mark from elsewhere may be forged, so then the day on which this machine saw it counts."""
        if self.row:
            return self.row.since
        return self.removal.pruning.time if self.removal.pruning else 0


def deciding_mark(removal: Removal) -> str:
    """If this changes, the snapshot has left the trash and returned, and its week starts again."""
    return "" if removal.verb == "replaced" else removal.unaccepted[0]


def trash_contents(context: Context) -> list[Trashed]:
    """What the manifest does not know yet has arrived just now."""
    if not (snapshots := context.folder.snapshots(TRASH)):
        return []
    rows, contents = context.manifest.trash(), []
    now = max(time.time(), context.manifest.activity().steady_time)  # a clock that is behind must not shorten the week
    for snapshot in snapshots:
        if removal := context.catalog.removal(snapshot):
            row = rows.get(snapshot.name) if removal.unaccepted else None
            if removal.unaccepted and not (row and row.mark == deciding_mark(removal)):
                row = TrashRow(deciding_mark(removal), now)
            contents.append(Trashed(snapshot, removal, row))
    return contents
