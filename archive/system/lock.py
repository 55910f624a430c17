"""Kernel locks. They end with their process, so none goes stale, and forked children do not inherit them."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from archive.system.durable import make_folder


@contextmanager
def lock(path: Path, *, wait: bool = True, waiting_message: str = "") -> Iterator[bool]:
    """Yields whether the lock is held, which it always is after waiting. The message is shown if it must wait."""
    make_folder(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except (BlockingIOError, PermissionError):  # POSIX allows either for "taken"
            if held := wait:
                if waiting_message:
                    with suppress(OSError):
                        print(waiting_message, file=sys.stderr, flush=True)
                fcntl.lockf(descriptor, fcntl.LOCK_EX)
        yield held
    finally:
        os.close(descriptor)
