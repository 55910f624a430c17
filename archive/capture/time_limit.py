"""Keeps one session, or one place of memory, from holding up the others."""

from contextlib import AbstractContextManager

from archive.errors import ArchiveError
from archive.system.limits import processor_time_limit


def work_limit(seconds: int) -> AbstractContextManager[None]:
    error = ArchiveError(f"It was stopped after {seconds:,} seconds of work.", "Please report this.")
    return processor_time_limit(seconds, error)
