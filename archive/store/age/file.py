"""A whole file: the header, then the payload, with or without armor."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from archive.errors import DamagedError, WrongKeyError
from archive.store.age import armoring, header, passphrase, stream
from archive.store.age.keys import Identity, Recipient
from archive.store.age.passphrase import Passphrase


def encrypt(chunks: Iterable[bytes], recipients: Sequence[Recipient | Passphrase]) -> Iterator[bytes]:
    """A file that each of `recipients` can open: one or more public keys, or one passphrase alone."""
    if len(recipients) != 1 and {type(recipient) for recipient in recipients} != {Recipient}:
        raise ValueError("a file is encrypted to public keys, or to one passphrase alone")
    file_key = os.urandom(header.FILE_KEY_SIZE)
    yield header.write([recipient.wrap(file_key) for recipient in recipients], file_key)
    yield from stream.seal(chunks, file_key)


def decrypt(source: BinaryIO, identities: Sequence[Identity | Passphrase]) -> Iterator[bytes]:
    """The plaintext of a buffered `source`, in chunks that are never empty.

    Each chunk is authentic, but the whole is known to be complete only when the iterator ends.
    Raises WrongKeyError if no identity fits, and DamagedError if the file is not as it was written.
    """
    head, payload = _open(source)
    asks = passphrase.is_asked_by(head.stanzas)
    for identity in identities:
        if file_key := identity.unwrap(head.stanzas):
            head.check(file_key)
            yield from stream.unseal(payload, file_key)
            return
    if asks:
        raise WrongKeyError("The file needs its passphrase.", "Give the one that it was encrypted with.")
    raise WrongKeyError("The file was encrypted to another key.", "Use the private key that it was made for.")


def needs_passphrase(source: BinaryIO) -> bool:
    """Whether a passphrase opens the file, not a key. `source` is left where it was, even if damaged."""
    start = source.tell()
    try:
        return passphrase.is_asked_by(_open(source)[0].stanzas)
    finally:
        source.seek(start)


def _open(source: BinaryIO) -> tuple[header.Header, BinaryIO]:
    line = source.readline(armoring.MAX_LINE)
    if line != header.VERSION_LINE:
        source = armoring.unarmor(line, source)
        if source.readline(armoring.MAX_LINE) != header.VERSION_LINE:
            raise DamagedError("The file does not begin as an encrypted file (age v1) does.")
    return header.read(source), source
