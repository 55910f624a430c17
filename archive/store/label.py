"""The label: the one file that makes a folder an archive."""

from pathlib import Path
from typing import Annotated

import msgspec
from blake3 import blake3

from archive.errors import ArchiveError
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
        raise ArchiveError(
            f"The label of the archive at {where}, {LABEL}, is damaged.",
            "Copy it back from another copy of the archive, or delete it and run `archive install`.",
        ) from None
    # Format 1 has no id. Deriving it from the first key gives the same one on every machine.
    return msgspec.structs.replace(label, id=label.id or blake3("".join(label.keys[:1]).encode()).hexdigest(8))


def read_label(root: Path) -> Label | None:
    try:
        return parse_label((root / LABEL).read_bytes(), pretty(root))
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_label(root: Path, keys: list[str]) -> Label:
    label = Label(NAME, FORMAT, keys, blake3(keys[0].encode()).hexdigest(8))
    write_file(root / LABEL, msgspec.json.format(msgspec.json.encode(label)) + b"\n")
    return label
