"""What hooks and their workers leave in the state folder, so that others can tell how they are doing."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from archive.system.dirs import Dirs
from hook.__main__ import PATIENCE, is_abandoned, promise_progress, stalled_process

PATIENCE_PER_MB = 2  # seconds, which is what a session may take before it is stopped

_INTERACTIVE = "interactive-startup"


class Heartbeat:
    """Keeps moving the deadline in a worker's ticket."""

    def __init__(self, ticket: Path) -> None:
        self._ticket = os.open(ticket, os.O_WRONLY)

    def beat(self, next_within: float = PATIENCE) -> None:
        promise_progress(self._ticket, os.getpid(), next_within)

    def progress(self, _done: int, total: int) -> None:
        """Nothing is reported while one session is archived or merged, and it may be all of the `total` bytes."""
        self.beat(PATIENCE + PATIENCE_PER_MB * total / 10**6)


def abandoned_tickets(state: Path) -> list[Path]:
    """One for each worker that died or never started."""
    return [path for path in state.glob("ticket-*") if is_abandoned(os.fspath(path))]


def stalled_workers(state: Path) -> list[int]:
    """The process ids of the workers that have stopped making progress."""
    return [process for path in state.glob("ticket-*") if (process := stalled_process(os.fspath(path)))]


def note_startup(dirs: Dirs, *, is_interactive: bool) -> None:
    with suppress(OSError):
        _startup_file(dirs).touch(0o600)
        if is_interactive:
            (dirs.state / _INTERACTIVE).touch(0o600)


def last_interactive_startup(state: Path) -> float:
    """When a person last had the chance to see the hook's warning, or 0 if nobody has."""
    return _modified(state / _INTERACTIVE)


def last_startup(dirs: Dirs) -> float:
    """When a newly started Claude Code last ran our hook for this folder, or 0 if none has."""
    return _modified(_startup_file(dirs))


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _startup_file(dirs: Dirs) -> Path:
    return dirs.state / f"startup-{zlib.crc32(os.fsencode(dirs.claude)):08x}"
