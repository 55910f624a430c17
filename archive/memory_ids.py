"""The ids of memory versions. Their form tells them from sessions without the private key.

Each version has an id of its own, so it is verified, mirrored, pruned and forgotten as a session is. The versions
that one machine made of one memory folder are a series. A series is named by a keyed digest, which reveals no path.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from archive.units import count

SERIES_DIGITS = 12

_ID = re.compile(rf"memory-([0-9a-f]{{{SERIES_DIGITS}}})-(before)?(0|[1-9][0-9]{{0,15}})")


class MemoryId(NamedTuple):
    series: str
    number: int  # counts up from 1 within the series, whatever the clock says

    def __str__(self) -> str:
        return f"memory-{self.series}-{self.number}"

    @classmethod
    def parse(cls, text: str) -> "MemoryId | None":
        match = _ID.fullmatch(text)
        return cls(match[1], int(match[3])) if match and not match[2] else None


class Cutoff(NamedTuple):
    """An id that only appears in a `forgotten` mark: files last written before this time are not archived again."""

    series: str
    milliseconds: int

    def __str__(self) -> str:
        return f"memory-{self.series}-before{self.milliseconds}"

    @classmethod
    def parse(cls, text: str) -> "Cutoff | None":
        match = _ID.fullmatch(text)
        return cls(match[1], int(match[3])) if match and match[2] else None


def is_memory(text: str) -> bool:
    return text.startswith("memory-") and bool(_ID.fullmatch(text))


def count_sessions(ids: Collection[str]) -> str:
    """For a message, such as "3 sessions and 1 memory version"."""
    versions = sum(map(is_memory, ids))
    sessions = [count(len(ids) - versions, "session")] * (len(ids) > versions or not versions)
    return " and ".join(sessions + [count(versions, "memory version")] * bool(versions))
