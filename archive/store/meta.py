"""`meta.json`: what a snapshot says of itself."""

from typing import Annotated, Literal

import msgspec

from archive.errors import ArchiveError, DamagedError

FORMAT = 1

Count = Annotated[int, msgspec.Meta(ge=0)]


class FileEntry(msgspec.Struct, frozen=True):
    path: Annotated[str, msgspec.Meta(max_length=4096)]
    size: Count
    blake3: str  # of the redacted bytes
    records: Count


class Meta(msgspec.Struct, frozen=True):
    format: int
    id: str
    ended: Annotated[int, msgspec.Meta(ge=0, lt=2**37)]
    captured: float
    claude_dir: str  # where the files lay, or "" if that is unknown
    rules: str  # a fingerprint of the redaction rules that the files have been through
    redacted: dict[str, Count]  # markers, by kind
    files: Annotated[list[FileEntry], msgspec.Meta(min_length=1)]  # the transcript first
    summary: msgspec.Raw  # the title, the project and so on, which the store does not look into
    kind: Literal["session", "memory"] = "session"
    source: str = "claude-code"
    # These three are "" where they are unknown, as in format 1.
    project: str = ""  # the folder that Claude Code worked in
    checkout: str = ""  # the top of the git working tree that the project was in
    repository: str = ""  # the top of that repository's main working tree

    @property
    def records(self) -> int:
        return self.files[0].records

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files)


class _Versioned(msgspec.Struct):
    format: int


def check_format(data: bytes, what: str) -> None:
    """A later format may have any other shape, so its number is read alone."""
    if (found := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
        raise ArchiveError(
            f"{what} has format version {found}, and this program reads up to version {FORMAT}.",
            "Upgrade it: run install.sh from a newer clone.",
        )


def parse_meta(data: bytes) -> Meta:
    try:
        check_format(data, "The file")
        return msgspec.json.decode(data, type=Meta)
    except (ValueError, RecursionError):
        raise DamagedError("Its meta.json cannot be read.") from None
