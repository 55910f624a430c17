"""The form in which the index stores a session's text: compressed blocks of consecutive passages."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
import zstandard

BLOCK_SIZE = 64 << 10  # of text: large enough to compress well, small enough to unpack for one excerpt


class StoredPassage(msgspec.Struct, array_like=True, frozen=True, gc=False):
    role: str
    timestamp: str
    agent: str
    turn: int
    text: bytes  # UTF-8


class Block(NamedTuple):
    number: int  # within its session, from 0
    data: bytes


_compress = zstandard.ZstdCompressor(level=1).compress
decompress = zstandard.ZstdDecompressor().decompress  # each text stands in the result as plain UTF-8
decode_passages = msgspec.msgpack.Decoder(list[StoredPassage]).decode


class BlockWriter:
    """The same passages always give the same blocks, so a session that grows keeps all its blocks but the last."""

    def __init__(self, emit: Callable[[Block], None]) -> None:
        self._emit = emit
        self._waiting: list[StoredPassage] = []
        self._size = 0
        self.count = 0

    def add(self, passage: StoredPassage) -> None:
        self._waiting.append(passage)
        self._size += len(passage.text) + 50
        if self._size >= BLOCK_SIZE:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._emit(Block(self.count, _compress(msgspec.msgpack.encode(self._waiting))))
            self._waiting, self._size, self.count = [], 0, self.count + 1
