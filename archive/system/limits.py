"""Limits that the operating system enforces: processor time and open files."""

import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

MOST_OPEN_FILES = 4096  # macOS may allow only 12,288 for the whole machine


@contextmanager
def processor_time_limit(seconds: float, error: Exception, *, inner: bool = False) -> Iterator[None]:
    """Raise `error` once the block has used that much processor time. A busy or sleeping machine adds none.

    An `inner` limit uses a second timer, so it can run inside another limit.
    """
    timer, alarm = (signal.ITIMER_VIRTUAL, signal.SIGVTALRM) if inner else (signal.ITIMER_PROF, signal.SIGPROF)

    def expire(*_: object) -> NoReturn:
        raise error

    previous = signal.signal(alarm, expire)
    signal.setitimer(timer, seconds, 1)  # it repeats, in case the block swallows the error
    try:
        yield
    finally:
        signal.setitimer(timer, 0)
        signal.signal(alarm, previous)


def raise_open_file_limit() -> int:
    """Returns how many files this process may have open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, MOST_OPEN_FILES)
    if 0 <= soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return limit
