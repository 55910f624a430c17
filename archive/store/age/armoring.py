"""An encrypted file as text that survives mail and paper: strict PEM (RFC 7468)."""

import binascii
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from archive.errors import DamagedError

MAX_LINE = 1024

_BEGIN = b"-----BEGIN AGE ENCRYPTED FILE-----"
_END = b"-----END AGE ENCRYPTED FILE-----"
_ROW = 48  # bytes, in 64 columns


def armor(data: bytes) -> bytes:
    rows = (binascii.b2a_base64(data[start : start + _ROW]) for start in range(0, len(data), _ROW))
    return b"%b\n%b%b\n" % (_BEGIN, b"".join(rows), _END)


def unarmor(first_line: bytes, source: BinaryIO) -> BinaryIO:
    """The file inside the armor, decoded as it is read. It is empty if `source` has no armor."""
    lines = chain([first_line], iter(partial(source.readline, MAX_LINE), b""))
    return io.BufferedReader(_Reader(_rows(lines)))


def _rows(lines: Iterator[bytes]) -> Iterator[bytes]:
    if next(filter(None, map(bytes.strip, lines)), b"") != _BEGIN:
        return
    full = True
    for line in lines:
        if line.rstrip() == _END:
            if any(map(bytes.strip, lines)):
                raise _malformed("text follows its END line")
            return
        text = line.removesuffix(b"\n").removesuffix(b"\r")
        try:
            row = binascii.a2b_base64(text)
        except binascii.Error:
            row = b""
        if not full or not 0 < len(row) <= _ROW or binascii.b2a_base64(row, newline=False) != text:
            raise _malformed("a line was changed or wrapped again")
        full = len(row) == _ROW
        yield row
    raise _malformed("its END line is missing")


def _malformed(reason: str) -> DamagedError:
    return DamagedError(f"The text of the encrypted file is damaged: {reason}.")


class _Reader(io.RawIOBase):
    def __init__(self, rows: Iterator[bytes]) -> None:
        self._rows, self._rest = rows, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        row = self._rest or next(self._rows, b"")
        size = min(len(row), len(buffer))
        buffer[:size], self._rest = row[:size], row[size:]
        return size
