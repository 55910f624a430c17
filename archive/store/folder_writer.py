"""Every write to the archive's folder, in the order that keeps a snapshot whole through a crash."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from archive.store.folder import MARKS, Duplicate, Folder, Shelf, names_in
from archive.store.names import Snapshot
from archive.system import durable
from archive.units import DAY


class Staged(NamedTuple):
    """A snapshot that has been written under a temporary name."""

    snapshot: Snapshot
    temporary: Path


class FolderWriter:
    def __init__(self, folder: Folder, machine: str, on_change: Callable[[], None]) -> None:
        """`machine` tells our temporary files from those of another machine that shares the folder."""
        self._folder, self._on_change = folder, on_change
        self._ours = f"{durable.TEMPORARY}m{machine}-"  # with the letter, it cannot be taken for a process id

    def stage(self, session: str, ended: int, encrypted: Iterable[bytes]) -> Staged:
        """This is the only method that a forked process may call."""
        import hashlib  # slow to import, and most runs write nothing

        digest = hashlib.sha256()

        def hashed() -> Iterator[bytes]:
            for chunk in encrypted:
                digest.update(chunk)
                yield chunk

        temporary = self._folder.root / f"{self._ours}{os.urandom(8).hex()}"
        durable.create(temporary, hashed())
        return Staged(Snapshot.named(session, ended, digest.hexdigest()), temporary)

    def publish(self, batch: Sequence[Staged]) -> None:
        """A name appears only once its bytes are on the disk, and is itself on the disk when this returns."""
        durable.sync_all([staged.temporary for staged in batch])
        self._rename([(staged.temporary, self._folder.path(staged.snapshot)) for staged in batch])

    def mark(self, names: Sequence[str]) -> None:
        """A mark is on the disk before anything is done that it calls for."""
        if names:
            self._on_change()
            marks = self._folder.root / MARKS
            changed = durable.make_folder(marks)
            for name in names:
                os.close(os.open(marks / name, os.O_WRONLY | os.O_CREAT, 0o600))
            durable.sync_all([*changed, marks])

    def move(self, snapshots: Sequence[Snapshot], source: Shelf, target: Shelf) -> None:
        self._rename([(self._folder.path(each, source), self._folder.path(each, target)) for each in snapshots])
        self._drop_empty_folders(snapshots, source)

    def delete(self, snapshots: Sequence[Snapshot], shelf: Shelf) -> None:
        """Only for `snapshots/deletion.py`, which decides what may be deleted."""
        for snapshot in snapshots:
            self._on_change()
            self._folder.path(snapshot, shelf).unlink(missing_ok=True)
        self._drop_empty_folders(snapshots, shelf)

    def delete_duplicate(self, duplicate: Duplicate) -> None:
        """Only for `snapshots/deletion.py`, too."""
        duplicate.path.unlink(missing_ok=True)

    def remove_leftovers(self) -> None:
        """Delete unfinished snapshots. Another machine's get a day to be finished."""
        for name in names_in(self._folder.root):
            if name.startswith(durable.TEMPORARY):
                path = self._folder.root / name
                with suppress(FileNotFoundError):
                    if name.startswith(self._ours) or path.stat().st_mtime < time.time() - DAY:
                        path.unlink()

    def _rename(self, moves: Sequence[tuple[Path, Path]]) -> None:
        folders = {target.parent for _, target in moves}
        changed = [parent for folder in folders for parent in durable.make_folder(folder)]
        for source, target in moves:
            self._on_change()
            source.replace(target)
        durable.sync_all(list(folders.union(changed)))

    def _drop_empty_folders(self, snapshots: Sequence[Snapshot], shelf: Shelf) -> None:
        for day in {self._folder.path(snapshot, shelf).parent for snapshot in snapshots}:
            with suppress(OSError):
                for folder in (day, day.parent, day.parent.parent):
                    folder.rmdir()
