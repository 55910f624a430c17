"""A passphrase, stretched by scrypt. It is both the recipient and the identity of a file."""

import os
import re
from collections.abc import Sequence

import msgspec

from archive.errors import UsageError
from archive.store.age.header import Stanza, from_base64, malformed, to_base64

WORK_FACTOR = 17  # 128 MiB, as OWASP advises; the age program's 18 would take a command past 300 MB
MAX_WORK_FACTOR = 22  # the most that the age program reads: 4 GiB

_KIND = b"scrypt"
_SALT_SIZE = 16


class Passphrase(msgspec.Struct, frozen=True):
    text: str

    def __repr__(self) -> str:
        return "Passphrase()"

    def wrap(self, file_key: bytes) -> Stanza:
        if not self.text:
            raise UsageError("An empty passphrase protects nothing.", "Choose one of several words.")
        salt = os.urandom(_SALT_SIZE)
        arguments = (to_base64(salt), b"%d" % WORK_FACTOR)
        return Stanza.seal(_KIND, arguments, self._stretch(salt, WORK_FACTOR), file_key)

    def unwrap(self, stanzas: Sequence[Stanza]) -> bytes | None:
        """The file key, if the file was encrypted with this passphrase."""
        if not is_asked_by(stanzas):
            return None
        salt, factor = stanzas[0].expect(arguments=2)
        if not re.fullmatch(rb"[1-9][0-9]?", factor) or int(factor) > MAX_WORK_FACTOR:
            raise malformed(f"the passphrase's work factor is not a number from 1 to {MAX_WORK_FACTOR}")
        return stanzas[0].unseal(self._stretch(from_base64(salt, _SALT_SIZE), int(factor)))

    def _stretch(self, salt: bytes, factor: int) -> bytes:
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        scrypt = Scrypt(b"age-encryption.org/v1/scrypt" + salt, length=32, n=1 << factor, r=8, p=1)
        return scrypt.derive(self.text.encode(errors="surrogateescape"))


def is_asked_by(stanzas: Sequence[Stanza]) -> bool:
    """Whether a header asks for a passphrase. If it does, it may offer no other way in."""
    asked = any(stanza.kind == _KIND for stanza in stanzas)
    if asked and len(stanzas) > 1:
        raise malformed("a passphrase is mixed with other recipients")
    return asked
