"""Kernel locks. They end with their process, so none goes stale, and forked children do not inherit them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from archive.system.durable import make_folder


@contextmanager
def lock(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Yields whether the lock is held, which it always is when waited for."""
    make_folder(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            held = True
        except (BlockingIOError, PermissionError):  # POSIX allows either for "taken"
            held = False
        yield held
    finally:
        os.close(descriptor)
