"""The label: the one file that makes a folder an archive."""

from pathlib import Path

import msgspec

from archive.errors import ArchiveError
from archive.store.meta import FORMAT, check_format
from archive.system.dirs import NAME, pretty
from archive.system.durable import write_file

LABEL = "archive.json"


class Label(msgspec.Struct, frozen=True):
    archive: str
    format: int
    keys: list[str]  # public keys; only ever checked against, never encrypted to


def parse_label(data: bytes, where: str) -> Label:
    try:
        check_format(data, f"The archive at {where}")
        return msgspec.json.decode(data, type=Label)
    except (ValueError, RecursionError):
        raise ArchiveError(
            f"The label of the archive at {where}, {LABEL}, is damaged.",
            "Copy it back from another copy of the archive, or delete it and run `archive install`.",
        ) from None


def read_label(root: Path) -> Label | None:
    try:
        return parse_label((root / LABEL).read_bytes(), pretty(root))
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_label(root: Path, keys: list[str]) -> Label:
    label = Label(NAME, FORMAT, keys)
    write_file(root / LABEL, msgspec.json.format(msgspec.json.encode(label)) + b"\n")
    return label
