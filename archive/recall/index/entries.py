"""What the index holds about one session, apart from its text."""

from collections.abc import Iterable
from typing import NamedTuple

from archive.claude.transcript.summary import Summary
from archive.content import IN_MEMORY
from archive.recall.repositories import Place
from archive.store.catalog import Described
from archive.store.names import Snapshot


class Listing(NamedTuple):
    """The few facts that are quick to read for all sessions at once."""

    number: int
    id: str
    stamp: str | None  # names the snapshots that the entry was derived from; None while it is incomplete
    origin: str  # the id of its first message, which forks share; for memory, the project
    started: int
    ended: int
    pieces: int
    project: str
    checkout: str
    repository: str
    started_in: str

    @property
    def recency(self) -> tuple[int, int, str]:
        """Within one second, the id decides, so that the later version of a memory is the newer."""
        return self.ended, len(self.id), self.id

    @property
    def place(self) -> Place:
        return Place(self.project, self.checkout, self.repository, self.started_in)


class Details(NamedTuple):
    heads: list[Described]  # the most complete first
    summary: Summary

    @property
    def ended(self) -> int:
        return max(head.meta.ended for head in self.heads)

    @property
    def started(self) -> float:
        return min(max(self.summary.started or self.ended, 0), self.ended)


class Entry(NamedTuple):
    """A session as it is written to the index."""

    stamp: str
    origin: str
    place: Place
    details: Details
    pieces: int
    usage: bytes  # for `unpack_replies`
    chunks: int  # of stored turns


def is_large(heads: Iterable[Described]) -> bool:
    """Such a session may not fit in memory, and is slow to read. The index also stores its turns."""
    return sum(head.meta.size for head in heads) > IN_MEMORY


def stamp_of(heads: Iterable[Snapshot]) -> str:
    return " ".join(sorted(head.hash for head in heads))
