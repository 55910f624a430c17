"""How the index divides a session's text.

Consecutive passages are stored together in a compressed block. For ranking, a long passage counts as several
pieces, each of which is one row of the full-text table. Pieces are numbered from 0 through the whole session.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec
import zstandard

from archive.recall.index.terms import distinct_terms

BLOCK_SIZE = 32 << 10  # of text: large enough to compress well, small enough to unpack for one excerpt
PIECE_SIZE = 2500  # at most, without the overlap
_OVERLAP = 100  # so that no word, and no phrase of a few words, is lost at a cut
_LINE_NUMBER = re.compile("\n *+[0-9]{1,6}+(?:→|\t)".encode())
_SPACE = re.compile(rb"\s")

TITLE = "title"  # the role of a passage that holds the session's title

# A row's id ends with one byte that describes its piece, so that a first ranking needs nothing but the ids.
TRAIT_BITS = 8
PROMPT, PROSE, WORK = range(3)
_GROUPS = {"prompt": PROMPT, "thinking": WORK, "command": WORK, "output": WORK, "hook": WORK, "document": WORK}
_LENGTH_STEP = 44


class StoredPassage(msgspec.Struct, array_like=True, frozen=True, gc=False):
    role: str
    timestamp: str
    agent: str
    turn: int
    text: bytes  # UTF-8
    file: str = ""  # the name of a memory file

    @property
    def pieces(self) -> int:
        return len(self.text) // PIECE_SIZE + 1

    def piece(self, number: int) -> bytes:
        """Without the line numbers of a file that Claude read, which would match any number in a query."""
        text = self.text
        if (pieces := self.pieces) > 1:
            start, end = (len(text) * each // pieces for each in (number, number + 1))
            text = text[self._next_space(start) if number else 0 : self._next_space(end + _OVERLAP)]
        return _LINE_NUMBER.sub(b"\n", b"\n" + text)[1:] if self.role == "output" else text

    def _next_space(self, position: int) -> int:
        space = _SPACE.search(self.text, position, position + _OVERLAP // 2)
        return space.start() if space else position


class Block(NamedTuple):
    first_piece: int
    data: bytes


class Rows(NamedTuple):
    """The rows of the full-text table for one block."""

    ids: list[int]  # within the session
    terms: Iterable[bytes]  # may be computed only when they are read, because a block that is stored needs none


_compress = zstandard.ZstdCompressor(level=1).compress
decompress = zstandard.ZstdDecompressor().decompress  # each text stands in the result as plain UTF-8
decode_passages = msgspec.msgpack.Decoder(list[StoredPassage]).decode


def group_and_length(row: int) -> tuple[int, int]:
    """The group of roles that a row's piece belongs to, and roughly its length in bytes."""
    return (row >> 6) & 3, (row & 63) * _LENGTH_STEP + _LENGTH_STEP // 2


def pieces_of(block: Block) -> Iterator[tuple[StoredPassage, int]]:
    """Each piece of the block, as a passage and a number within that passage."""
    return ((passage, each) for passage in decode_passages(decompress(block.data)) for each in range(passage.pieces))


class BlockWriter:
    """The same passages always give the same blocks, so a session that grows keeps all its blocks but the last."""

    def __init__(self, emit: Callable[[Block, Rows], None]) -> None:
        self._emit = emit
        self._waiting: list[StoredPassage] = []
        self._ids: list[int] = []
        self._texts: list[bytes] = []
        self._size = self._first_piece = 0
        self.pieces = 0

    def add(self, passage: StoredPassage) -> None:
        group = _GROUPS.get(passage.role, PROSE) << 6
        for number in range(passage.pieces):
            self._texts.append(text := passage.piece(number))
            self._ids.append(self.pieces << TRAIT_BITS | group | min(len(text) // _LENGTH_STEP, 63))
            self.pieces += 1
        self._waiting.append(passage)
        self._size += len(passage.text) + 50
        if self._size >= BLOCK_SIZE:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            block = Block(self._first_piece, _compress(msgspec.msgpack.encode(self._waiting)))
            self._emit(block, Rows(self._ids, map(distinct_terms, self._texts)))
            self._waiting, self._ids, self._texts = [], [], []
            self._size, self._first_piece = 0, self.pieces
