"""Time for deciding what to delete, which must not trust a clock that has jumped."""

import time

from archive.context import Context
from archive.units import DAY

JUMP = 60 * DAY  # a longer gap between two runs is taken for a wrong clock


def advance(steady: float, last: float, now: float) -> float:
    """The steady clock counts a leap as one day, and makes up for it at double speed. It never goes back."""
    step = 2 * (now - last) if 0 <= now - last <= JUMP else DAY
    return max(steady, min(now, steady + step))


def steady_time(context: Context, now: float) -> float:
    """A manifest that is new has no clock yet, so the archive's last activity bounds it."""
    if last := context.manifest.number("housekept"):
        return advance(context.manifest.number("steady"), last, now)
    listed = context.catalog.listed
    return min(now, listed[-1].ended + JUMP) if listed else now


def plausible_time(context: Context) -> float:
    """The time now, unless that is far from the steady clock."""
    now = time.time()
    steady = steady_time(context, now)
    return min(max(now, steady), steady + JUMP)
