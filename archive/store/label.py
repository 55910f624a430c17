"""The label: the one file that makes a folder an archive."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
from blake3 import blake3

from archive.errors import ArchiveError, DamagedError
from archive.store.meta import FORMAT, check_format
from archive.system.dirs import NAME, pretty
from archive.system.durable import write_file

LABEL = "archive.json"


class Label(msgspec.Struct, frozen=True):
    archive: str
    format: int
    keys: list[str]  # public keys; only ever checked against, never encrypted to
    id: Annotated[str, msgspec.Meta(pattern=r"^([0-9a-f]{16})?\Z")] = ""  # stays the same when the archive moves


def parse_label(data: bytes, where: str) -> Label:
    try:
        check_format(data, f"The archive at {where}")
        label = msgspec.json.decode(data, type=Label)
    except (ValueError, RecursionError):
        raise DamagedError(
            f"The label of the archive at {where}, {LABEL}, is damaged.",
            "Copy it back from another copy of the archive, or delete it and run `archive install`.",
        ) from None
    return msgspec.structs.replace(label, id=label.id or _derived_id(label.keys))


def _derived_id(keys: list[str]) -> str:
    """Format 1 has no id. Deriving it from the first key gives the same one on every machine."""
    return blake3("".join(keys[:1]).encode()).hexdigest(8)


def read_label(root: Path) -> Label | None:
    try:
        return parse_label((root / LABEL).read_bytes(), pretty(root))
    except (FileNotFoundError, NotADirectoryError):
        return None


def require_label(root: Path, *, is_installed: bool) -> Label:
    """A folder without a label is never used: it may be the mount point of a drive that is not plugged in."""
    if label := read_label(root):
        return label
    if not is_installed:
        raise ArchiveError(f"There is no archive at {pretty(root)} yet.", "Run `archive install`.")
    raise ArchiveError(
        f"The archive at {pretty(root)} is missing: {LABEL} is not there.",
        "Plug in its drive, move its folder there, or correct `dir` in config.toml. "
        "If it is lost, run `archive install --from REMOTE` with your mirror, or else `archive install --new-archive`.",
    )


def new_label(keys: list[str], *, is_first: bool) -> Label:
    """The first archive of a key gets the derived id, so that it keeps its manifest if the label is ever lost."""
    return Label(NAME, FORMAT, keys, _derived_id(keys) if is_first else os.urandom(8).hex())


def write_label(root: Path, label: Label) -> None:
    write_file(root / LABEL, msgspec.json.format(msgspec.json.encode(label)) + b"\n")
