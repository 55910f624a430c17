"""The payload: pieces of 64 KiB, each sealed with its number and with whether it is the last."""

import os
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, BinaryIO

from archive.errors import DamagedError
from archive.store.age.header import derive_key

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

_PIECE = 64 << 10
_SEALED_PIECE = _PIECE + 16
_SALT_SIZE = 16


def seal(chunks: Iterable[bytes], file_key: bytes) -> Iterator[bytes]:
    salt = os.urandom(_SALT_SIZE)
    cipher, numbers = _cipher(file_key, salt), count()
    yield salt
    # A full piece waits here for one more byte, which shows that it is not the last.
    waiting = bytearray()
    for chunk in chunks:
        rest = memoryview(chunk)
        while len(rest) > (room := _PIECE - len(waiting)):
            piece = waiting + rest[:room] if waiting else rest[:room]
            yield cipher.encrypt(_nonce(next(numbers), last=False), piece, None)
            waiting.clear()
            rest = rest[room:]
        waiting += rest
    yield cipher.encrypt(_nonce(next(numbers), last=True), waiting, None)


def unseal(source: BinaryIO, file_key: bytes) -> Iterator[bytes]:
    from cryptography.exceptions import InvalidTag

    cipher = _cipher(file_key, source.read(_SALT_SIZE))
    sealed = source.read(_SEALED_PIECE)
    for number in count():
        following = source.read(_SEALED_PIECE)
        try:
            piece = cipher.decrypt(_nonce(number, last=not following), sealed, None)
        except InvalidTag:
            raise DamagedError("The encrypted file was changed, cut short or added to.") from None
        if piece:
            yield piece
        elif number:
            raise DamagedError("The encrypted file ends in an empty piece, which its format forbids.")
        if not following:
            return
        sealed = following


def _cipher(file_key: bytes, salt: bytes) -> "ChaCha20Poly1305":
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    return ChaCha20Poly1305(derive_key(file_key, salt, b"payload"))


def _nonce(number: int, *, last: bool) -> bytes:
    return (number << 8 | last).to_bytes(12)
