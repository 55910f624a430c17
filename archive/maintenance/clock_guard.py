"""The time that deletions are decided by. It does not follow a clock that has jumped."""

import os

from archive.context import Context
from archive.units import DAY

JUMP = 60 * DAY  # a longer gap between two runs is taken for a wrong clock


def advance(steady: float, last: float, now: float) -> float:
    """The steady clock counts a jump as one day, and then catches up at double speed. It never goes back."""
    step = 2 * (now - last) if 0 <= now - last <= JUMP else DAY
    return max(steady, min(now, steady + step))


def steady_time(context: Context, now: float) -> float:
    """A new manifest has no steady time yet, so the last write to the archive before today sets a bound."""
    if (activity := context.manifest.activity()).last_maintenance:
        return advance(activity.steady_time, activity.last_maintenance, now)
    written = (os.stat(f"{context.folder.root}/{each.name}").st_mtime for each in context.catalog.present)
    return min(now, max((moment for moment in written if moment < now - DAY), default=now) + JUMP)
