"""Edits on their way from the first pass to the output, in memory that stays small however many there are."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import merge
from typing import NamedTuple

from archive.redact.engine.records import Edit
from archive.redact.engine.windows import Window

_RUN = 10_000


class _Run(NamedTuple):
    starts: "array[int]"
    lengths: "array[int]"
    secrets: list[str]


class PackedEdits:
    """A file's edits, added in any order and packed into sorted runs."""

    def __init__(self) -> None:
        self._waiting: list[Edit] = []
        self._runs: list[_Run] = []

    def __bool__(self) -> bool:
        return bool(self._waiting or self._runs)

    def add(self, edit: Edit) -> None:
        self._waiting.append(edit)
        if len(self._waiting) == _RUN:
            self._pack()

    def in_window(self, window: Window) -> Iterator[Edit]:
        """The edits that begin in the window's own part, in order, with places in the window."""
        self._pack()
        return merge(*(_of_run(run, window) for run in self._runs))

    def _pack(self) -> None:
        if edits := sorted(self._waiting):
            starts, lengths = array("q", (e.start for e in edits)), array("I", (e.end - e.start for e in edits))
            self._runs.append(_Run(starts, lengths, [edit.secret for edit in edits]))
            self._waiting = []


def _of_run(run: _Run, window: Window) -> Iterator[Edit]:
    for number in range(*(bisect_left(run.starts, window.offset + at) for at in (window.start, window.end))):
        start = run.starts[number] - window.offset
        yield Edit(start, start + run.lengths[number], run.secrets[number])


def widest(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Takes edits in order, and drops each that lies inside another."""
    last = None
    for edit in edits:
        if last and edit.end <= last.end:
            continue
        if last and edit.start > last.start:
            yield last
        last = edit
    if last:
        yield last
