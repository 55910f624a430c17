"""The maintenance that a run does at most once a day, so that nobody needs cron."""

import time
from collections.abc import Iterator

from archive.context import Context
from archive.maintenance.clock_guard import steady_time
from archive.maintenance.prune import prune_by_settings
from archive.maintenance.trash import empty_trash
from archive.snapshots.deletion import delete_obsolete_duplicates, delete_superseded
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store.names import Snapshot
from archive.units import DAY

VERIFY_EVERY = 30 * DAY
VERIFY_SLICE = 64 << 20  # or a thirtieth of the archive, if that is more


def run_daily_maintenance(writer: Writer) -> list[str]:
    """Returns the sessions that it pruned."""
    now, context = time.time(), writer.context
    if abs(now - context.manifest.activity().last_maintenance) < DAY:
        return []
    steady = steady_time(context, now)
    superseded = delete_superseded(writer, writer.catalog.present, wait=DAY)
    emptied = empty_trash(writer, min(now, steady))
    pruned = prune_by_settings(writer, min(now, steady))
    delete_obsolete_duplicates(writer)
    faults = verify(context, list(_due_for_verification(context, now))).faults
    with context.manifest.updating_activity() as activity:
        activity.last_maintenance, activity.steady_time = now, steady
    if superseded or emptied or pruned or faults:
        damaged = [snapshot.name for snapshot in faults]
        context.log("maintenance", superseded=len(superseded), emptied=len(emptied), pruned=pruned, damaged=damaged)
    return pruned


def _due_for_verification(context: Context, now: float) -> Iterator[Snapshot]:
    rows, present = context.catalog.rows, context.catalog.present
    due = [each for each in present if abs(now - rows[each.name].verified) > VERIFY_EVERY]
    room = max(VERIFY_SLICE, sum(map(context.folder.size, present)) / 30) if due else 0
    for snapshot in sorted(due, key=lambda each: rows[each.name].verified):
        yield snapshot
        if (room := room - context.folder.size(snapshot)) <= 0:
            return
