"""The archive's folder. Every write to it is here, in the order that keeps a snapshot whole."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from archive.store.marks import Marks
from archive.store.names import Snapshot
from archive.system import durable
from archive.units import DAY

# The shelves that a snapshot can lie on, each with dated folders of its own.
KEPT, TRASH, DAMAGED = "", "trash", "damaged"
MARKS = "marks"


class Staged(NamedTuple):
    """A snapshot that is written but has not yet got its name."""

    snapshot: Snapshot
    temporary: Path
    size: int


def names_in(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def matches_name(path: Path, snapshot: Snapshot) -> bool:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().startswith(snapshot.hash)
    except FileNotFoundError:
        return False


class Folder:
    def __init__(self, root: Path, machine: str = "") -> None:
        """`machine` tells our temporary files from those of another machine that shares the folder."""
        self.root = root
        self._ours = f"{durable.TEMPORARY}{machine}-"

    def path(self, snapshot: Snapshot, shelf: str = KEPT) -> Path:
        return Path(self.root, shelf, snapshot.name)

    def snapshots(self, shelf: str = KEPT) -> list[Snapshot]:
        """Oldest first. Files with other names, such as a sync tool's, are not ours."""
        top = self.root / shelf
        names = [year for year in names_in(top) if year.isdigit()]
        for _ in ("month", "day", "file"):
            names = [f"{name}/{child}" for name in names for child in names_in(f"{top}/{name}")]
        return list(filter(None, map(Snapshot.parse, sorted(names))))

    def marks(self) -> Marks:
        return Marks(names_in(self.root / MARKS))

    def is_whole(self, snapshot: Snapshot) -> bool:
        return matches_name(self.path(snapshot), snapshot)

    def temporary_name(self) -> Path:
        return self.root / f"{self._ours}{os.urandom(8).hex()}"

    def stage(self, session: str, ended: int, encrypted: Iterable[bytes]) -> Staged:
        digest, size = hashlib.sha256(), 0

        def measured() -> Iterator[bytes]:
            nonlocal size
            for chunk in encrypted:
                digest.update(chunk)
                size += len(chunk)
                yield chunk

        temporary = self.temporary_name()
        durable.create(temporary, measured())
        return Staged(Snapshot.named(session, ended, digest.hexdigest()), temporary, size)

    def publish(self, batch: Sequence[Staged]) -> None:
        """A name appears only once its bytes are on the disk, and is itself on the disk when this returns."""
        durable.sync_all([staged.temporary for staged in batch])
        self._rename([(staged.temporary, self.path(staged.snapshot)) for staged in batch])

    def mark(self, names: Sequence[str]) -> None:
        """A mark is on the disk before anything is done that it calls for."""
        if names:
            changed = durable.make_folder(self.root / MARKS)
            for name in names:
                os.close(os.open(self.root / MARKS / name, os.O_WRONLY | os.O_CREAT, 0o600))
            durable.sync_all([*changed, self.root / MARKS])

    def move(self, snapshots: Sequence[Snapshot], source: str, target: str) -> None:
        self._rename([(self.path(each, source), self.path(each, target)) for each in snapshots])
        self._drop_empty_folders(snapshots, source)

    def delete(self, snapshots: Sequence[Snapshot], shelf: str = KEPT) -> None:
        for snapshot in snapshots:
            self.path(snapshot, shelf).unlink(missing_ok=True)
        self._drop_empty_folders(snapshots, shelf)

    def remove_leftovers(self) -> None:
        """Only while holding the write lock. Another machine's get a day to be finished."""
        for name in names_in(self.root):
            if name.startswith(durable.TEMPORARY):
                path = self.root / name
                with suppress(FileNotFoundError):
                    if name.startswith(self._ours) or path.stat().st_mtime < time.time() - DAY:
                        path.unlink()

    def _rename(self, moves: Sequence[tuple[Path, Path]]) -> None:
        folders = {target.parent for _, target in moves}
        changed = [parent for folder in folders for parent in durable.make_folder(folder)]
        for source, target in moves:
            source.replace(target)
        durable.sync_all(list(folders.union(changed)))

    def _drop_empty_folders(self, snapshots: Sequence[Snapshot], shelf: str) -> None:
        for day in {self.path(snapshot, shelf).parent for snapshot in snapshots}:
            with suppress(OSError):
                for folder in (day, day.parent, day.parent.parent):
                    folder.rmdir()
