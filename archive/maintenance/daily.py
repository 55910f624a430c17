"""What a run does besides capture, at most once a day, so that nobody needs cron."""

import time
from collections.abc import Iterator

from archive.context import Context
from archive.maintenance import prune
from archive.maintenance.clock_guard import steady_time
from archive.snapshots.verify import retire, stored_size, verify
from archive.store.names import Snapshot
from archive.units import DAY

VERIFY_EVERY = 30 * DAY
VERIFY_SLICE = 64 << 20  # or a thirtieth of the archive, if that is more


def keep_house(context: Context) -> list[str]:
    """Needs the write lock. Returns the sessions that it pruned."""
    now, manifest = time.time(), context.manifest
    if abs(now - manifest.number("housekept")) < DAY:
        return []
    steady = steady_time(context, now)
    retired = retire(context, context.catalog.present, settled=DAY)
    emptied = prune.empty_trash(context, min(now, steady))
    pruned = _apply_retention(context, min(now, steady))
    faults = verify(context, list(_due_for_verification(context, now))).faults
    manifest.note({"housekept": now, "steady": steady})
    if retired or emptied or pruned or faults:
        damaged = [snapshot.name for snapshot in faults]
        context.log("housekeeping", retired=len(retired), emptied=len(emptied), pruned=pruned, damaged=damaged)
    return pruned


def _apply_retention(context: Context, now: float) -> list[str]:
    keep, max_size = context.settings.keep, context.settings.max_size
    if keep is None and max_size is None:
        return []
    sessions = sorted(prune.candidates(context, context.catalog.sessions))
    chosen = prune.choose(sessions, now - keep if keep else None, max_size)
    # Nobody is watching, so the newest session always stays.
    return [each.session for each in prune.prune(context, [each for each in chosen if each != sessions[-1]])]


def _due_for_verification(context: Context, now: float) -> Iterator[Snapshot]:
    rows, present = context.catalog.rows, context.catalog.present
    due = [each for each in present if abs(now - rows[each.name].verified) > VERIFY_EVERY]
    room = max(VERIFY_SLICE, sum(stored_size(context, each) for each in present) / 30) if due else 0
    for snapshot in sorted(due, key=lambda each: rows[each.name].verified):
        yield snapshot
        if (room := room - stored_size(context, snapshot)) <= 0:
            return
