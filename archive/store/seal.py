"""Encryption under a key that stays on this machine, for caches and scratch files. Snapshots use age."""

import os

from archive.errors import DamagedError

KEY_SIZE = 32
_NONCE_SIZE = 12


class Seal:
    """Compresses and encrypts blocks. A block opens only under the label that it was sealed with."""

    def __init__(self, key: bytes) -> None:
        import zstandard
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(key)
        self._compressor = zstandard.ZstdCompressor(level=-1)
        self._decompressor = zstandard.ZstdDecompressor()

    def close(self, data: bytes, label: str) -> bytes:
        nonce = os.urandom(_NONCE_SIZE)
        return nonce + self._cipher.encrypt(nonce, self._compressor.compress(data), label.encode())

    def open(self, block: bytes, label: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            packed = self._cipher.decrypt(block[:_NONCE_SIZE], block[_NONCE_SIZE:], label.encode())
        except (InvalidTag, ValueError, TypeError):
            raise DamagedError("A file that is encrypted with the local key is damaged.") from None
        return self._decompressor.decompress(packed)
