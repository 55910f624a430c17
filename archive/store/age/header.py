"""The text that opens a file: the file key, sealed once for each recipient, and a MAC over it all."""

import binascii
import re
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple, Self

from archive.errors import DamagedError

VERSION_LINE = b"age-encryption.org/v1\n"
FILE_KEY_SIZE = 16
MAX_SIZE = 1 << 20  # ten thousand recipients

_COLUMNS = 64
_MAC_MARK = b"---"
_NONCE = bytes(12)  # a wrapping key is used only once
_ARGUMENTS = re.compile(rb"->( [!-~]+)+\n")


class Stanza(NamedTuple):
    kind: bytes
    arguments: tuple[bytes, ...]
    body: bytes

    @classmethod
    def seal(cls, kind: bytes, arguments: tuple[bytes, ...], wrapping_key: bytes, file_key: bytes) -> Self:
        from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

        return cls(kind, arguments, ChaCha20Poly1305(wrapping_key).encrypt(_NONCE, file_key, None))

    def expect(self, arguments: int) -> tuple[bytes, ...]:
        """The arguments of a stanza that must have so many, and a sealed file key for its body."""
        if len(self.arguments) != arguments or len(self.body) != FILE_KEY_SIZE + 16:
            raise malformed("a recipient has the wrong shape")
        return self.arguments

    def unseal(self, wrapping_key: bytes) -> bytes | None:
        """The file key, or None if it was sealed for someone else."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

        try:
            return ChaCha20Poly1305(wrapping_key).decrypt(_NONCE, self.body, None)
        except InvalidTag:
            return None


class Header(NamedTuple):
    stanzas: list[Stanza]
    mac: bytes

    def check(self, file_key: bytes) -> None:
        # A header has only one valid spelling, so this is the MAC of the bytes that were read.
        import hmac

        if not hmac.compare_digest(self.mac, _mac(_spell(self.stanzas), file_key)):
            raise malformed("it was changed after it was written")


def write(stanzas: Iterable[Stanza], file_key: bytes) -> bytes:
    text = _spell(stanzas)
    return b"%b %b\n" % (text, to_base64(_mac(text, file_key)))


def read(source: BinaryIO) -> Header:
    """Read what follows the version line, and leave `source` at the payload."""
    room = MAX_SIZE

    def next_line() -> bytes:
        nonlocal room
        line = source.readline(room)
        room -= len(line)
        if not line.endswith(b"\n"):
            raise malformed("it is cut short" if room else "it does not end within a megabyte")
        return line

    stanzas = []
    while _ARGUMENTS.fullmatch(line := next_line()):
        _, kind, *arguments = line.split()
        rows = [next_line()[:-1]]
        while len(rows[-1]) == _COLUMNS:
            rows.append(next_line()[:-1])
        if len(rows[-1]) > _COLUMNS:
            raise malformed("a line is too long")
        stanzas.append(Stanza(kind, tuple(arguments), from_base64(b"".join(rows))))
    if not stanzas or not line.startswith(_MAC_MARK + b" "):
        raise malformed("a line is out of place")
    return Header(stanzas, from_base64(line[len(_MAC_MARK) + 1 : -1], size=32))


def derive_key(secret: bytes, salt: bytes, purpose: bytes) -> bytes:
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF

    return HKDF(SHA256(), 32, salt, purpose).derive(secret)


def to_base64(data: bytes) -> bytes:
    return binascii.b2a_base64(data, newline=False).rstrip(b"=")


def from_base64(text: bytes, size: int | None = None) -> bytes:
    """Accept only what `to_base64` writes and, if `size` is given, only that many bytes."""
    try:
        data = binascii.a2b_base64(text + b"==")
    except binascii.Error:
        data = b""
    if to_base64(data) != text or size not in (None, len(data)):
        raise malformed("a value is badly encoded")
    return data


def malformed(reason: str) -> DamagedError:
    return DamagedError(f"The header of the encrypted file is damaged: {reason}.")


def _spell(stanzas: Iterable[Stanza]) -> bytes:
    lines = []
    for kind, arguments, body in stanzas:
        text = to_base64(body)
        lines.append(b" ".join((b"->", kind, *arguments)))
        # The last row must be short, so a body that fills its rows gets an empty one.
        lines += (text[start : start + _COLUMNS] for start in range(0, len(text) + 1, _COLUMNS))
    return VERSION_LINE + b"\n".join([*lines, _MAC_MARK])


def _mac(text: bytes, file_key: bytes) -> bytes:
    import hmac

    return hmac.digest(derive_key(file_key, b"", b"header"), text, "sha256")
