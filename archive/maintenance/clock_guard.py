"""Time for deciding what to delete, which must not trust a clock that has jumped."""

import os

from archive.context import Context
from archive.units import DAY

JUMP = 60 * DAY  # a longer gap between two runs is taken for a wrong clock


def advance(steady: float, last: float, now: float) -> float:
    """The steady clock counts a leap as one day, and makes up for it at double speed. It never goes back."""
    step = 2 * (now - last) if 0 <= now - last <= JUMP else DAY
    return max(steady, min(now, steady + step))


def steady_time(context: Context, now: float) -> float:
    """A manifest that is new has no clock yet, so the last write to the archive before today bounds it."""
    if last := context.manifest.number("housekept"):
        return advance(context.manifest.number("steady"), last, now)
    written = (os.stat(f"{context.folder.root}/{each.name}").st_mtime for each in context.catalog.present)
    return min(now, max((moment for moment in written if moment < now - DAY), default=now) + JUMP)
