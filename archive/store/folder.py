"""Read the archive's folder: which snapshots and marks are in it."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from archive.store.names import Snapshot

MARKS = "marks"


class Shelf(StrEnum):
    """Where a snapshot can be. Each shelf has its own dated folders."""

    KEPT = ""
    TRASH = "trash"
    DAMAGED = "damaged"


KEPT, TRASH, DAMAGED = Shelf


class Duplicate(NamedTuple):
    """A copy of a snapshot under another name, such as a sync tool's "conflicted copy"."""

    path: Path
    original: Snapshot


# Sync tools add text before or after a name, or before its last dot, and do the same to folders.
_COPIED_NAME = re.compile(r"(\d{6}Z-[\w-]+-[0-9a-f]{16})(?![\w-]*-[0-9a-f]{16})", re.ASCII)
_COPIED_DATE = re.compile(r"(?:^|/)(\d{4})[^/]*/([01]\d)[^/]*/([0-3]\d)[^/]*$")


def names_in(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def matches_name(path: Path, snapshot: Snapshot) -> bool:
    import hashlib

    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().startswith(snapshot.hash)
    except FileNotFoundError:
        return False


def original_of(path: str) -> Snapshot | None:
    """The snapshot that a file is a renamed copy of, given its path under the archive's folder."""
    folder, _, name = path.rpartition("/")
    if Snapshot.parse(path.removeprefix(f"{TRASH}/").removeprefix(f"{DAMAGED}/")):
        return None
    if not (copied := _COPIED_NAME.search(name)):
        return None
    date = _COPIED_DATE.search(folder)
    return Snapshot.parse(f"{'/'.join(date.groups()) if date else '1970/01/01'}/{copied[1]}.tar.zst.age")


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, snapshot: Snapshot, shelf: Shelf = KEPT) -> Path:
        return Path(self.root, shelf, snapshot.name)

    def snapshots(self, shelf: Shelf = KEPT) -> list[Snapshot]:
        """Oldest first. Files with other names are ignored."""
        top = self.root / shelf
        names = [year for year in names_in(top) if year.isdigit()]
        for _ in ("month", "day", "file"):
            names = [f"{name}/{child}" for name in names for child in names_in(f"{top}/{name}")]
        return list(filter(None, map(Snapshot.parse, sorted(names))))

    def duplicates(self) -> Iterator[Duplicate]:
        for folder, _, names in os.walk(self.root):
            inside = os.path.relpath(folder, self.root)
            for name in names if inside != MARKS else ():
                if original := original_of(f"{inside}/{name}"):
                    yield Duplicate(Path(folder, name), original)

    def mark_names(self) -> list[str]:
        return names_in(self.root / MARKS)

    def size(self, snapshot: Snapshot, shelf: Shelf = KEPT) -> int:
        """In bytes as stored, or 0 if it is not there."""
        try:
            return os.stat(f"{self.root}/{shelf}/{snapshot.name}").st_size
        except FileNotFoundError:
            return 0

    def is_whole(self, snapshot: Snapshot, shelf: Shelf = KEPT) -> bool:
        return matches_name(self.path(snapshot, shelf), snapshot)
