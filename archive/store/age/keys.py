"""X25519 keys. No error repeats the text that it was given, which may be a secret."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import msgspec

from archive.errors import UsageError
from archive.store.age import bech32
from archive.store.age.header import Stanza, derive_key, from_base64, malformed, to_base64

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

_KIND = b"X25519"
_SIZE = 32
_PUBLIC, _SECRET = "age", "age-secret-key-"


class Recipient(msgspec.Struct, frozen=True, order=True):
    """A public key. Its text is age1..."""

    point: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a pasted public key, with or without the label that age-keygen puts before it."""
        remedy = "A public key is 62 characters that begin with age1. `age-keygen -y FILE` prints one."
        key = _as_meant(text).removeprefix("#").removeprefix("publickey:")
        if _SECRET in key:
            raise UsageError("That is a private key, which only its owner should have.", remedy)
        return cls(_decode(_PUBLIC, key, remedy))

    def __str__(self) -> str:
        return bech32.encode(_PUBLIC, self.point)

    def __repr__(self) -> str:
        return f"<Recipient {self}>"

    def wrap(self, file_key: bytes) -> Stanza:
        from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

        ephemeral = X25519PrivateKey.generate()
        share = ephemeral.public_key().public_bytes_raw()
        try:
            shared = ephemeral.exchange(X25519PublicKey.from_public_bytes(self.point))
        except ValueError:
            cause = f"The public key {self} is weak: anyone could read what is encrypted to it."
            raise UsageError(cause, "Use one that age-keygen made.") from None
        return Stanza.seal(_KIND, (to_base64(share),), _wrapping_key(shared, share, self), file_key)


class Identity(msgspec.Struct, frozen=True, order=True):
    """A private key. Only `secret` gives its text."""

    scalar: bytes

    def __repr__(self) -> str:
        return "Identity()"

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(_SIZE))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a pasted private key, with or without the comments of its file."""
        remedy = "A private key is the line of identity.txt that begins with AGE-SECRET-KEY-1."
        key = _as_meant(re.sub(r"#.*", "", text))
        if key.startswith(f"{_PUBLIC}1"):
            raise UsageError("That is a public key, which cannot decrypt.", remedy)
        return cls(_decode(_SECRET, key, remedy))

    @property
    def secret(self) -> str:
        return bech32.encode(_SECRET, self.scalar).upper()

    @property
    def recipient(self) -> Recipient:
        return Recipient(_private_key(self.scalar).public_key().public_bytes_raw())

    def unwrap(self, stanzas: Sequence[Stanza]) -> bytes | None:
        """The file key, if one of the stanzas is for us."""
        from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

        for stanza in stanzas:
            if stanza.kind != _KIND:
                continue
            share = from_base64(stanza.expect(arguments=1)[0], _SIZE)
            try:
                shared = _private_key(self.scalar).exchange(X25519PublicKey.from_public_bytes(share))
            except ValueError:
                raise malformed("a recipient's share is a weak point") from None
            if file_key := stanza.unseal(_wrapping_key(shared, share, self.recipient)):
                return file_key
        return None


@cache  # Loading costs as much as an exchange. Kept outside, the key lets an Identity be pickled.
def _private_key(scalar: bytes) -> "X25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    return X25519PrivateKey.from_private_bytes(scalar)


def _wrapping_key(shared: bytes, share: bytes, recipient: Recipient) -> bytes:
    return derive_key(shared, share + recipient.point, b"age-encryption.org/v1/X25519")


def _as_meant(text: str) -> str:
    """Undo what copying does to a key: case, quotes, line breaks, spaces that cannot be seen."""
    return re.sub("[\\s\u200b\ufeff\"'`‘’“”]", "", text).lower()


def _decode(prefix: str, key: str, remedy: str) -> bytes:
    try:
        return bech32.decode(prefix, key, _SIZE)
    except ValueError:
        raise UsageError(_fault(prefix, key), remedy) from None


def _fault(prefix: str, key: str) -> str:
    if re.match(r"ssh-|ecdsa-|sk-(ssh|ecdsa)-|-+begin(openssh|rsa)", key):
        return "That is an SSH key, and only age's own X25519 keys are supported."
    if re.match(r"age-plugin-|age-secret-key-pq-|age1(pq|tag|tagpq|se|tpm|yubikey)1|age1.{2,20}1.{58}", key):
        return "That is a plugin's or a post-quantum key, and only age's X25519 keys are supported."
    if key.startswith(f"{prefix}1"):
        return "The key fails its checksum: a character is wrong, missing or extra."
    return "That is not an age key."
