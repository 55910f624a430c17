"""Other processes that work on the pieces of one large input, while the caller goes through them in order."""

import mmap
from collections.abc import Callable
from typing import Generic, TypeVar

from archive.system.limits import processor_time_limit
from archive.system.parallel import Pool, cores

Result = TypeVar("Result")

_PROCESSES = 2  # with more, the caller would set the pace, and each one costs memory
_SECONDS = 10  # of processor time, for one piece


class Helpers(Generic[Result]):
    """Runs `work(piece, *arguments)`. The pieces travel in shared memory, which is far cheaper than a pipe.

    Help may fail for any reason. The result is then None, and the caller does that work itself.
    """

    def __init__(self, work: Callable[..., Result], largest: int) -> None:
        self._work, self._largest = work, largest
        self._slots = [mmap.mmap(-1, largest) for _ in range(2 * _PROCESSES)] if cores() > 1 else []
        self._free = list(range(len(self._slots)))
        self._pool = Pool(self._run, _PROCESSES)

    @property
    def capacity(self) -> int:
        """How many results may be outstanding."""
        return len(self._slots)

    def ask(self, piece: bytes, *arguments: object) -> Callable[[], Result | None]:
        """Returns a function that waits for the result. Call it once."""
        if not self._free or len(piece) > self._largest:
            return lambda: None
        slot = self._free.pop()
        self._slots[slot][: len(piece)] = piece
        try:
            future = self._pool.submit(slot, len(piece), *arguments)
        except (OSError, RuntimeError):  # the system refuses another process, or one was killed
            return lambda: None

        def result() -> Result | None:
            failed = future.exception()
            self._free.append(slot)
            return None if failed else future.result()

        return result

    def close(self) -> None:
        self._pool.close(wait=len(self._free) == self.capacity)
        for slot in self._slots:
            slot.close()

    def _run(self, slot: int, size: int, *arguments: object) -> Result:
        with processor_time_limit(_SECONDS, TimeoutError()):
            return self._work(self._slots[slot][:size], *arguments)
