"""Check that snapshots are complete and unmodified, and remember the result."""

import errno
import time
from collections.abc import Sequence

import msgspec

from archive.context import Context
from archive.errors import DamagedError, WrongKeyError, explain
from archive.progress import Progress, no_progress
from archive.snapshots.unpack import open_checked
from archive.store.manifest import SnapshotRow
from archive.store.names import Snapshot
from archive.system.parallel import in_parallel

COMPRESSION = 8  # a snapshot's files are about this many times its size


class Verdicts(msgspec.Struct):
    whole: list[Snapshot] = []
    foreign: list[Snapshot] = []  # they match their names, but are for another key
    faults: dict[Snapshot, str] = {}
    size: int = 0


def verify(context: Context, snapshots: Sequence[Snapshot], progress: Progress = no_progress) -> Verdicts:
    """Check each file against the hash in its name and, if the private key is available, decrypt all of it."""
    if not snapshots:
        return Verdicts()
    can_read, known, now = context.access.can_read(), context.catalog.rows, time.time()
    sizes = {snapshot: context.folder.size(snapshot) for snapshot in snapshots}

    def row_of(snapshot: Snapshot, *, damaged: bool = False) -> SnapshotRow:
        return known.get(snapshot.name, SnapshotRow())._replace(verified=now, damaged=damaged)

    def check(snapshot: Snapshot) -> SnapshotRow:
        if not context.folder.is_whole(snapshot):
            raise DamagedError("Its bytes do not match its name.")
        row = row_of(snapshot)
        if can_read:
            with open_checked(context, snapshot) as (meta, files):
                for _ in files:
                    pass
            return row._replace(records=meta.records, rules=row.rules or meta.rules)
        return row

    result, total, rows = Verdicts(), sum(sizes.values()), {}
    for snapshot, outcome in in_parallel(check, snapshots, lambda snapshot: COMPRESSION * sizes[snapshot]):
        if isinstance(outcome, SnapshotRow):
            result.whole.append(snapshot)
            rows[snapshot.name] = outcome
        elif isinstance(outcome, WrongKeyError):
            result.foreign.append(snapshot)
            rows[snapshot.name] = row_of(snapshot)
        else:
            result.faults[snapshot] = outcome.cause if isinstance(outcome, DamagedError) else explain(outcome)
            if isinstance(outcome, DamagedError) or getattr(outcome, "errno", None) == errno.EIO:
                rows[snapshot.name] = row_of(snapshot, damaged=True)
        result.size += sizes[snapshot]
        progress(result.size, total)
    context.manifest.update(rows)
    if any(row[1:] != known.get(name, row)[1:] for name, row in rows.items()):
        context.close_catalog()
    return result
