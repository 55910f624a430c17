"""Limits that the operating system enforces: processor time and open files."""

import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

MOST_OPEN_FILES = 4096  # macOS may allow only 12,288 for the whole machine


@contextmanager
def processor_time_limit(seconds: float, error: Exception) -> Iterator[None]:
    """Raise `error` once the block has used that much processor time. A busy or sleeping machine adds none."""

    def expire(*_: object) -> NoReturn:
        raise error

    previous = signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)  # it repeats, in case the block swallows the error
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def raise_open_file_limit() -> int:
    """Returns how many files this process may have open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, MOST_OPEN_FILES)
    if 0 <= soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return limit
