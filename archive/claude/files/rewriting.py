"""Replace one of Claude Code's files while Claude Code may be using it.

The client opens a transcript or the history again for each line that it appends, so it follows a rename.
"""

import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from archive.claude.files.live import LiveFile
from archive.claude.files.reading import ChangedError
from archive.content import Content
from archive.errors import ArchiveError
from archive.system import durable
from archive.system.dirs import pretty

STALE_LOCK = 10  # seconds after which the client, too, takes over a lock whose holder has not renewed it
LOCK_PATIENCE, LOCK_POLL = 15, 0.05


def rewrite(file: LiveFile, content: Content, claude_dir: Path, *, suffix: str = "", is_shared: bool = False) -> None:
    """Put `content` in place of the file as it was found, with the same mode, owner and times.

    Whatever has been appended to a file that `is_shared` since then is kept. Any other change raises ChangedError.
    With a `suffix`, the file gets a new name.
    """
    path = Path(os.path.realpath(file.path))
    try:
        # What a kill leaves behind must not lie in a session's folder, where it would be archived.
        _rewrite(file, content, path, durable.temporary_name(claude_dir), suffix, is_shared)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        durable.remove_leftovers(path.parent)
        _rewrite(file, content, path, durable.temporary_name(path.parent), suffix, is_shared)


def _rewrite(file: LiveFile, content: Content, path: Path, new: Path, suffix: str, is_shared: bool) -> None:
    target = path.with_name(path.name + suffix)
    with durable.removed_on_failure(new), path.open("rb", buffering=0) as old:
        durable.create(new, content)
        durable.sync(new)  # before the lock, which is held as briefly as possible
        with _client_lock(path) if is_shared else nullcontext():
            old.seek(file.stat.st_size)
            appended, now = old.read(), path.stat()
            is_same = (now.st_size, now.st_mtime_ns) == (file.stat.st_size, file.stat.st_mtime_ns)
            if now.st_ino != file.stat.st_ino or not (is_same or (is_shared and now.st_size > file.stat.st_size)):
                raise ChangedError
            _append(new, appended)
            if (new.stat().st_uid, new.stat().st_gid) != (now.st_uid, now.st_gid):
                with suppress(PermissionError):
                    os.chown(new, now.st_uid, now.st_gid)
            new.chmod(stat.S_IMODE(now.st_mode))
            os.utime(new, ns=(now.st_atime_ns, now.st_mtime_ns))
            new.replace(target)
            if suffix:
                path.unlink()
        try:
            durable.sync(path.parent)
        finally:
            _append(target, old.read())  # from a writer that took no lock, and had the file open during the rename


def _append(path: Path, data: bytes) -> None:
    if data:
        with path.open("ab") as file:
            file.write(data)
        durable.sync(path)


@contextmanager
def _client_lock(path: Path) -> Iterator[None]:
    """The client appends to the history only while it holds the folder `history.jsonl.lock`, and waits for it."""
    lock, deadline = path.with_name(f"{path.name}.lock"), time.monotonic() + LOCK_PATIENCE
    while True:
        with suppress(FileExistsError):
            lock.mkdir()
            break
        with suppress(FileNotFoundError):
            if abs(time.time() - lock.stat().st_mtime) > STALE_LOCK:
                lock.rmdir()
        if time.monotonic() > deadline:
            raise ArchiveError(f"Claude Code has not released {pretty(lock)}.", "Close Claude Code, and try again.")
        time.sleep(LOCK_POLL)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()
