"""Keeps one session, or one place of memory, from holding up the others."""

from contextlib import AbstractContextManager

from archive.errors import ArchiveError
from archive.system.limits import processor_time_limit

SECONDS, SECONDS_PER_MB = 30, 2  # ordinary sessions need a hundredth of this


def work_limit(size: int) -> AbstractContextManager[None]:
    """Limits the processor time that is spent on archiving `size` bytes."""
    seconds = SECONDS + SECONDS_PER_MB * size // 10**6
    error = ArchiveError(f"It was stopped after {seconds:,} seconds of work.", "Please report this.")
    return processor_time_limit(seconds, error)
