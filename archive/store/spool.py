"""Makes a stream readable many times: in memory while it is small, then in a nameless, encrypted file."""

import os
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

import msgspec

from archive.content import IN_MEMORY, Content
from archive.store.seal import KEY_SIZE, Seal


class Spool:
    def __init__(self, folder: Path, size: int = 0) -> None:
        """If `size`, which is how much will be kept, does not fit in memory, nothing is kept there."""
        self._folder = folder  # not /tmp, which may be memory
        self._room = IN_MEMORY if size <= IN_MEMORY else 0

    @cached_property
    def _seal(self) -> Seal:
        return Seal(os.urandom(KEY_SIZE))

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile

        file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 (lives as long as the spool)
        weakref.finalize(self, file.close)
        return file

    def keep(self, chunks: Iterable[bytes]) -> Content:
        return _Kept(self, [self._put(chunk) for chunk in chunks])

    def _put(self, chunk: bytes) -> bytes | range:
        if len(chunk) <= self._room:
            self._room -= len(chunk)
            return chunk
        start = self._file.tell()
        self._file.write(self._seal.close(chunk, str(start)))
        self._file.flush()
        return range(start, self._file.tell())

    def get(self, place: range) -> bytes:
        return self._seal.open(os.pread(self._file.fileno(), len(place), place.start), str(place.start))


class _Kept(msgspec.Struct, frozen=True):
    spool: Spool
    pieces: list[bytes | range]

    def __iter__(self) -> Iterator[bytes]:
        return (piece if isinstance(piece, bytes) else self.spool.get(piece) for piece in self.pieces)
