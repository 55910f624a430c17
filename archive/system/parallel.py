"""Spread jobs over the cores."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from archive.errors import ArchiveError

if TYPE_CHECKING:
    from concurrent.futures import Future

Job = TypeVar("Job")
Result = TypeVar("Result")

MOST_PROCESSES = 8  # beyond this the disk sets the pace, and each one costs memory
BATCH = 4 << 20  # the weight, in bytes, that is worth a message to another process
LARGE = 256 << 20  # such a job gets a process even on its own, so that its memory is given back afterwards
AHEAD = 16  # batches for each process
JOB = 64 << 10  # what any job weighs, whatever its size

_work: Callable[..., Any]  # in a child; it arrives by fork, with open files and compiled rules


def in_parallel(
    work: Callable[[Job], Result], jobs: Sequence[Job], size: Callable[[Job], int]
) -> Iterator[tuple[Job, Result | Exception]]:
    """Each job with its result, or with the exception that it raised, in order.

    `work` may run in a forked process, so it must not touch the manifest.
    """

    def run(index: int) -> Result | Exception:
        try:
            return work(jobs[index])
        except Exception as error:
            return _portable(error)

    weights = [size(job) + JOB for job in jobs]
    batches = list(_batches(weights))
    processes = min(cores(), len(batches), MOST_PROCESSES)
    should_fork = processes > 1 or sum(weights) > LARGE
    results = _forked(run, batches, processes) if should_fork else map(run, range(len(jobs)))
    return zip(jobs, results, strict=True)


def _portable(error: Exception) -> Exception:
    """A traceback does not survive the trip between processes, so its locations travel as notes."""
    from archive.system.log import trace

    error.__notes__ = trace(error)
    return error


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(weights: list[int]) -> Iterator[range]:
    start = weight = 0
    for end, more in enumerate(weights, 1):
        weight += more
        if weight >= BATCH or end == len(weights):
            yield range(start, end)
            start, weight = end, 0


def _forked(run: Callable[[int], Result], batches: list[range], processes: int) -> Iterator[Result | Exception]:
    """A killed process breaks its whole pool. The jobs in doubt then run one by one, so that one fails alone."""
    waiting = deque(batches)
    while waiting:
        for results in _in_pool(run, list(waiting), processes):
            waiting.popleft()
            yield from results
        in_doubt = deque(
            range(index, index + 1) for _ in range(min(processes, len(waiting))) for index in waiting.popleft()
        )
        while in_doubt:
            for results in _in_pool(run, list(in_doubt), 1):
                in_doubt.popleft()
                yield from results
            if in_doubt:
                in_doubt.popleft()
                yield _portable(ArchiveError("Its process was killed before it finished, perhaps for lack of memory."))


def _in_pool(run: Callable[[int], Result], batches: list[range], processes: int) -> Iterator[list[Result]]:
    """The results of each batch, until the pool breaks."""
    from concurrent.futures.process import BrokenProcessPool

    pool = Pool(lambda batch: [run(index) for index in batch], processes)
    futures = map(pool.submit, batches)
    ahead: deque[Future[list[Any]]] = deque()  # bounded, or results would pile up while the caller is busy
    try:
        for _ in batches:
            with suppress(BrokenProcessPool):
                ahead.extend(islice(futures, AHEAD * processes - len(ahead)))
            if not ahead or isinstance(ahead[0].exception(), BrokenProcessPool):
                return
            yield ahead.popleft().result()
    finally:
        pool.close(wait=not ahead)


class Pool(Generic[Result]):
    """Processes that all run `work`. They are forked at the first `submit`."""

    def __init__(self, work: Callable[..., Result], processes: int) -> None:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        gc.freeze()  # otherwise the children's garbage collectors would touch, and so copy, all of our memory
        self._executor = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_child, (work,))

    def submit(self, *arguments: object) -> "Future[Result]":
        return self._executor.submit(_do_work, *arguments)

    def close(self, *, wait: bool) -> None:
        self._executor.shutdown(wait=wait, cancel_futures=True)


def _do_work(*arguments: object) -> Any:
    return _work(*arguments)


def _start_child(work: Callable[..., object]) -> None:
    """A child leaves Ctrl-C to its parent, and ends when the parent ends, however it does."""
    import multiprocessing
    import signal
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
