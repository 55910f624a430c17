"""What the manifest remembers about the live files of a session, so that they are not archived twice.

Every `bytes` value here is a keyed digest, or is sealed with the local key.
"""

from typing import NamedTuple

import msgspec

from archive.store.names import Snapshot


class SecretSpan(NamedTuple):
    offset: int
    length: int
    kind: str


class CapturedFile(msgspec.Struct, frozen=True, array_like=True):
    length: int
    digest: bytes
    must_extend: bool  # any change but growth would lose records, or a secret that revealed others
    secrets: list[SecretSpan] = []  # where the secrets are that only another file may have revealed
    is_separate: bool = False  # it is stored in one of the record's `others`, and not in its `snapshot`
    # By the rules in the record's `plaintext`; see redact/engine/shortlists.py.
    shortlists: dict[tuple[int, int, int, int], list[tuple[int, int]]] = {}


class Plaintext(msgspec.Struct, frozen=True, array_like=True):
    """The secrets that live files held when they were last scanned."""

    rules: str = ""  # "" if they were never scanned
    files: dict[bytes, list[bytes]] = {}  # each file with any secret, and the fingerprints of its vendors' keys


class SkippedAsPruned(msgspec.Struct, frozen=True):
    """The files were not archived, because this snapshot of them was pruned and they have not grown since."""

    session: str
    hash: str


class CaptureRecord(msgspec.Struct, frozen=True, array_like=True):
    snapshot: Snapshot | SkippedAsPruned
    has_nothing_else: bool  # the snapshot holds no files but these
    time: float
    stamp: bytes  # of the files' names, sizes and times
    slugs: list[bytes]  # of the session's plans
    files: dict[bytes, CapturedFile]  # by `layout.file_key`
    others: list[Snapshot] = []  # further snapshots that hold some of the files
    secret_list: bytes = b""  # the snapshots' lists, which the next snapshot inherits if the files hold markers
    plaintext: Plaintext = Plaintext()
