"""Writes that a kill or a power cut cannot tear: a temporary name, a sync, a rename, a sync of the folder."""

import errno
import fcntl
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from archive.system import processes

TEMPORARY = ".tmp-"
SIDE_BY_SIDE = 8

_NO_SYNC_HERE = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)  # as some network and exFAT drives say
_LEFTOVER = re.compile(rf"\{TEMPORARY}([1-9][0-9]{{0,7}})-[0-9a-f]{{16}}")


def temporary_name(folder: Path) -> Path:
    return folder / f"{TEMPORARY}{os.getpid()}-{os.urandom(8).hex()}"


def remove_leftovers(folder: Path) -> None:
    """Remove what got a `temporary_name` from a process that has ended since."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if (match := _LEFTOVER.fullmatch(name)) and not processes.exists(int(match[1])):
                remove(folder / name)


_remove_leftovers_once = cache(remove_leftovers)  # one run may write thousands of files into a folder


def remove(path: Path) -> None:
    """A file, or a folder with all that is in it."""
    if path.is_dir() and not path.is_symlink():
        import shutil

        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    make_folder(folder := temporary_name(parent))
    try:
        yield folder
    finally:
        remove(folder)


@contextmanager
def removed_on_failure(path: Path) -> Iterator[Path]:
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def create(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a new file, or leave none. It is not yet synced."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with removed_on_failure(path), open(descriptor, "wb") as file:
        file.writelines(chunks)


def sync(path: Path, *, through_cache: bool = True) -> None:
    """Wait until a file's bytes, or a folder's entries, are on the disk.

    On macOS fsync stops at the drive's cache. Flushing that is slow and serves all earlier syncs,
    so a batch may leave it to its last one.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if through_cache and hasattr(fcntl, "F_FULLFSYNC"):
            with suppress(OSError):  # not every file system has it
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in _NO_SYNC_HERE:
            raise
    finally:
        os.close(descriptor)


def sync_all(paths: Sequence[Path]) -> None:
    """Syncs that wait side by side share the file system's commits, which is several times as fast."""
    if len(paths) > SIDE_BY_SIDE:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(SIDE_BY_SIDE) as threads:
            list(threads.map(_sync_each, (paths[start::SIDE_BY_SIDE] for start in range(SIDE_BY_SIDE))))
    else:
        _sync_each(paths[:-1])
    if paths:
        sync(paths[-1])


def _sync_each(paths: Sequence[Path]) -> None:
    for path in paths:
        sync(path, through_cache=False)


def make_folder(folder: Path) -> list[Path]:
    """Make a folder and its missing parents, all private. Returns the folders that gained an entry."""
    if folder.is_dir():
        return []
    changed = make_folder(folder.parent)
    folder.mkdir(0o700, exist_ok=True)
    return [*changed, folder.parent]


def write_file(path: Path, data: bytes | Iterable[bytes], mode: int = 0o600) -> None:
    """Put a whole file in place of whatever was there. What a killed write left in the folder is removed."""
    changed = make_folder(path.parent)
    _remove_leftovers_once(path.parent)
    with removed_on_failure(temporary_name(path.parent)) as temporary:
        create(temporary, [data] if isinstance(data, bytes) else data)
        if mode != 0o600:
            temporary.chmod(mode)
        sync(temporary)
        temporary.replace(path)
    sync_all([*changed, path.parent])
