"""Cuts a file into windows of bounded size, at places that do not depend on how it was chunked."""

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
    """Windows whose own parts make up the file. A file that is one chunk of up to CHUNK is not copied."""
    pending, size, offset, start, wanted = [], 0, 0, 0, CHUNK + MARGIN
    for chunk in _bounded(chunks):
        pending.append(chunk)
        size += len(chunk)
        while size >= wanted:
            data = b"".join(pending)
            end = start + CHUNK
            if whole_lines:
                end = data.find(b"\n", end - 1, end + LONGEST_LINE) + 1 or end + LONGEST_LINE
            if end + MARGIN > size:
                pending, wanted = [data], min(end + MARGIN, size + CHUNK)
                break
            pending = [data[end - MARGIN :]]
            yield Window(offset, data, start, end)
            offset, size, start = offset + end - MARGIN, len(pending[0]), MARGIN
            wanted = start + CHUNK + MARGIN
    if size > start:
        yield Window(offset, b"".join(pending), start, size)


def _bounded(chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        for at in range(0, len(chunk), CHUNK):
            yield chunk[at : at + CHUNK]
