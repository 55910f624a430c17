"""Cuts a file into windows of bounded size, at places that do not depend on how it was chunked."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archive.content import CHUNK

MARGIN = 64 << 10  # more than any rule reads around a trigger
LONGEST_LINE = 24 << 20


class Window(NamedTuple):
    """`data` begins at `offset` in the file. `data[start:end]` is its own; the rest is context."""

    offset: int
    data: bytes
    start: int
    end: int


def windows(chunks: Iterable[bytes], *, whole_lines: bool) -> Iterator[Window]:
    """Windows whose own parts make up the file. Each is copied once, and a small file in one chunk not at all."""
    file, start = _ReadAhead(chunks), 0
    while file.reach(start + 1) > start:
        end = file.line_end(start + CHUNK) if whole_lines else start + CHUNK
        first, last = max(start - MARGIN, 0), file.reach(end + MARGIN)
        if last < end + MARGIN:
            end = last
        yield Window(first, file.take(first, last, keep=end - MARGIN), start - first, end - first)
        start = end


class _ReadAhead:
    """The chunks that are still needed, each with its place in the file."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._coming, self._size = iter(chunks), 0
        self._held: deque[tuple[int, bytes]] = deque()

    def reach(self, place: int) -> int:
        """Reads on to `place`, and returns that or else the file's size."""
        while self._size < place and (chunk := next(self._coming, None)) is not None:
            self._held.append((self._size, chunk))
            self._size += len(chunk)
        return min(place, self._size)

    def line_end(self, place: int) -> int:
        """The first end of a line at `place` or after it, at most LONGEST_LINE further."""
        for start in range(place - 1, place + LONGEST_LINE, CHUNK // 4):
            end = self.reach(start + CHUNK // 4)
            for offset, chunk in self._held:
                if offset < end and (found := chunk.find(b"\n", max(start - offset, 0), end - offset)) >= 0:
                    return offset + found + 1
            if end < start + CHUNK // 4:
                break
        return place + LONGEST_LINE

    def take(self, start: int, end: int, *, keep: int) -> bytes:
        """The bytes between two places. Those before `keep` will not be asked for again."""
        if len(self._held) == 1:
            offset, chunk = self._held[0]
            return chunk[start - offset : end - offset]
        data = b"".join(memoryview(chunk)[max(start - at, 0) : end - at] for at, chunk in self._held if at < end)
        while len(self._held) > 1 and self._held[1][0] <= keep:
            self._held.popleft()
        return data
