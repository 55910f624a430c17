"""`meta.json`: what a snapshot says about itself."""

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
from blake3 import blake3
from msgspec.structs import replace

from archive.errors import ArchiveError, DamagedError

FORMAT = 2

Count = Annotated[int, msgspec.Meta(ge=0)]
SnapshotKind = Literal["session", "memory"]


class FileEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    path: Annotated[str, msgspec.Meta(max_length=4096)]
    size: Count
    blake3: str  # of the redacted bytes
    records: Count
    no_messages: bool = False  # a transcript whose records are all the client's bookkeeping

    @property
    def conversation_records(self) -> int:
        return 0 if self.no_messages else self.records


class RemovedSecret(msgspec.Struct, frozen=True, omit_defaults=True):
    """One distinct secret. An entry with only a kind stands for markers whose values were never recorded."""

    kind: str
    confidence: Annotated[int, msgspec.Meta(ge=0, le=3)] = 0  # see redact/secrets.py
    fingerprint: str = ""  # keyed with the local key of `machine`, which never leaves that machine
    machine: str = ""
    hint: Annotated[str, msgspec.Meta(max_length=4)] = ""
    lines: dict[str, list[Count]] = {}  # where it was removed, counted from 0, by `layout.file_key`


class Meta(msgspec.Struct, frozen=True):
    format: int
    id: str
    ended: Annotated[int, msgspec.Meta(ge=0, lt=2**37)]
    captured: float
    claude_dir: str  # where the files were, or "" if that is unknown
    rules: str  # a fingerprint of the redaction rules that were applied to the files
    redacted: dict[str, Count]  # the number of markers of each kind
    files: Annotated[list[FileEntry], msgspec.Meta(min_length=1)]  # the transcript first; it may be empty
    kind: SnapshotKind = "session"
    source: str = "claude-code"
    # These three are "" where they are unknown.
    project: str = ""  # the folder that Claude Code worked in
    checkout: str = ""  # the top of the git working tree that the project was in
    repository: str = ""  # the top of that repository's main working tree
    secrets: list[RemovedSecret] = []
    # These three are recorded for memory only.
    host: str = ""  # the name of the machine
    from_sources: bool = False  # `claude_dir` is one of the `sources`, such as a container's
    moves: list[tuple[str, str]] = []  # each `--project OLD --to NEW` that put the project where it is on that machine
    mac: str = ""  # `parse_meta` keeps it only if it is valid

    @property
    def records(self) -> int:
        """Those of the transcript, or 0 if it holds no conversation."""
        return self.files[0].conversation_records

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files)

    @property
    def is_signed(self) -> bool:
        """Whether a machine with one of our private keys wrote it. Encryption alone does not show that."""
        return bool(self.mac)


class _Versioned(msgspec.Struct):
    format: int


class _Format1Summary(msgspec.Struct):
    project: str = ""


class _Format1(msgspec.Struct):
    summary: _Format1Summary = msgspec.field(default_factory=_Format1Summary)


def check_format(data: bytes, what: str) -> None:
    """A later format may have any other shape, so its number is read on its own."""
    if (found := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
        raise ArchiveError(
            f"{what} has format version {found}, and this program reads up to version {FORMAT}.",
            "Upgrade the program: run install.sh from a newer clone.",
        )


def sign(meta: Meta, key: bytes) -> Meta:
    """The MAC covers the whole of meta.json, and through its hashes every file."""
    return replace(meta, mac=blake3(msgspec.json.encode(replace(meta, mac="")), key=key).hexdigest())


def parse_meta(data: bytes, signing_keys: Iterable[bytes] = ()) -> Meta:
    from hmac import compare_digest

    try:
        check_format(data, "The file")
        meta = msgspec.json.decode(data, type=Meta)
        if meta.format == 1:
            project = msgspec.json.decode(data, type=_Format1).summary.project
            return replace(meta, project=project, secrets=list(map(RemovedSecret, meta.redacted)), mac="")
    except (ValueError, RecursionError):
        raise DamagedError("Its meta.json cannot be read.") from None
    mac = meta.mac.encode()
    unsigned = data.replace(b'"mac":"%b"' % mac, b'"mac":""', 1)
    is_valid = any(compare_digest(blake3(unsigned, key=key).hexdigest().encode(), mac) for key in signing_keys)
    return meta if is_valid else replace(meta, mac="")
