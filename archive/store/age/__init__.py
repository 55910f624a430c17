"""The age v1 file format (https://c2sp.org/age), with X25519 keys and passphrases.

`cryptography` is imported inside the functions that use it: a search of the index needs none of it, and starts
noticeably sooner without.
"""

from archive.store.age.armoring import armor
from archive.store.age.file import decrypt, encrypt, needs_passphrase
from archive.store.age.keys import Identity, Recipient
from archive.store.age.passphrase import Passphrase

__all__ = ["Identity", "Passphrase", "Recipient", "armor", "decrypt", "encrypt", "needs_passphrase"]
