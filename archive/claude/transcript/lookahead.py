"""A stream of records in which the reader can look a short way ahead."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from archive.claude.transcript.branches import OnBranch
from archive.claude.transcript.records import Record

_DISTANCE = 100


class Lookahead:
    def __init__(self, records: Iterator[OnBranch]) -> None:
        self._records = records
        self._ahead: deque[OnBranch] = deque()

    def __iter__(self) -> Iterator[OnBranch]:
        for on_branch in self._records:
            yield on_branch
            while self._ahead:
                yield self._ahead.popleft()

    def upcoming(self) -> Iterator[Record]:
        self._ahead.extend(islice(self._records, max(_DISTANCE - len(self._ahead), 0)))
        return (record for _, record in self._ahead)

    def postpone(self, on_branch: OnBranch, until: Callable[[Record], bool]) -> bool:
        """Delivers the record again after the first upcoming one that matches. Returns whether there is one."""
        position = next((position for position, record in enumerate(self.upcoming(), 1) if until(record)), 0)
        if position:
            self._ahead.insert(position, on_branch)
        return bool(position)
