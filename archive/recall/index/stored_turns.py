"""The turns of large sessions, as the index stores them. Reading such a transcript again would take too long."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
import zstandard
from msgspec.structs import replace

from archive.claude.transcript.turns import Result, Text, Turn

_CHUNK_SIZE = 256 << 10

# Each line is a turn in JSON. A long text comes in pieces before its turn, so that it is never copied as a whole.
_encode = msgspec.json.Encoder().encode
_decode_lines = msgspec.json.Decoder(Turn | str).decode_lines


class Chunk(NamedTuple):
    """Consecutive turns. Their numbers need not be in order: a late result has the number of its call."""

    position: int
    numbers: list[int]
    data: bytes


def turns_in(data: bytes) -> Iterator[Turn]:
    pieces: list[str] = []
    for line in _decode_lines(zstandard.ZstdDecompressor().decompressobj().decompress(data)):
        if isinstance(line, str):
            pieces.append(line)
        else:
            yield replace(line, text="".join(pieces)) if pieces else line
            pieces = []


class ChunkWriter:
    def __init__(self, emit: Callable[[Chunk], None]) -> None:
        self._emit = emit
        self._compressor = zstandard.ZstdCompressor(level=1)
        self.chunks = 0
        self._begin()

    def add(self, turn: Turn) -> None:
        if isinstance(turn, (Text, Result)) and len(turn.text) > _CHUNK_SIZE:
            for start in range(0, len(turn.text), _CHUNK_SIZE):
                self._write(turn.text[start : start + _CHUNK_SIZE])
            turn = replace(turn, text="")
        self._write(turn)
        self._numbers.append(turn.number)
        if self._size >= _CHUNK_SIZE:
            self.flush()

    def flush(self) -> None:
        if self._numbers:
            self._data += self._frame.flush()
            self._emit(Chunk(self.chunks, sorted(set(self._numbers)), bytes(self._data)))
            self.chunks += 1
            self._begin()

    def _begin(self) -> None:
        self._frame, self._data, self._size = self._compressor.compressobj(), bytearray(), 0
        self._numbers: list[int] = []

    def _write(self, value: Turn | str) -> None:
        self._data += self._frame.compress(line := _encode(value) + b"\n")
        self._size += len(line)
