"""Fetch the snapshots that a mirror has and this machine needs. The write lock is held only to store them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from archive.context import Context
from archive.errors import ArchiveError, DamagedError
from archive.maintenance.copy_in import copy_in, needed_of
from archive.maintenance.rclone import Remote
from archive.maintenance.remote_archive import RemoteFile
from archive.progress import Progress
from archive.snapshots.deletion import apply_marks
from archive.snapshots.unpack import checked_files
from archive.snapshots.verify import COMPRESSION
from archive.snapshots.write_lock import writing
from archive.store.container import SnapshotReader
from archive.store.folder import matches_name
from archive.store.names import Snapshot
from archive.system.durable import remove_leftovers, scratch_folder
from archive.system.parallel import in_parallel

BATCH = 128 << 20  # bounds the temporary space, and what an interruption wastes


@dataclass
class Downloaded:
    stored: list[Snapshot] = field(default_factory=list)
    refused: list[RemoteFile] = field(default_factory=list)  # damaged, forged or encrypted to another key
    error: ArchiveError | None = None


def download(
    context: Context, remote: Remote, files: Sequence[RemoteFile], progress: Progress, *, retry_refused: bool
) -> Downloaded:
    result, refused = Downloaded(), context.manifest.refused.read()
    wanted = [each for each in _needed(context, files) if retry_refused or _stamp(context, each) not in refused]
    done, total = 0, sum(each.size for each in wanted)
    remove_leftovers(context.dirs.state)
    for batch in _batches(wanted):
        progress(done, total)
        with scratch_folder(context.dirs.state) as scratch:
            try:
                remote.download((each.path for each in batch), scratch)
            except ArchiveError as error:
                result.error = error  # what did arrive is stored all the same
            usable = _usable(context, batch, scratch, result)
            with writing(context) as writer:
                result.stored += copy_in(writer, {each.snapshot: scratch / each.path for each in usable})
                apply_marks(writer)
        progress(done := done + sum(each.size for each in batch), total)
        if result.error:
            break
    listed = {_stamp(context, each) for each in files} if refused else set()
    context.manifest.refused.remove(refused - listed)
    context.manifest.refused.add([_stamp(context, each) for each in result.refused])
    return result


def _stamp(context: Context, file: RemoteFile) -> str:
    """A refused file is tried again once it has another size, or this machine has another key."""
    return f"{file.snapshot.hash} {file.size} {context.keys.recipients[0]}"


def _needed(context: Context, files: Sequence[RemoteFile]) -> list[RemoteFile]:
    """Includes what an unaccepted mark removes, so that the trash has it if the user undoes that."""
    needed = needed_of(context, (each.snapshot for each in files))
    lacking = [each for each in files if each.snapshot in needed]
    originals = {each.snapshot.hash for each in lacking if not each.is_duplicate}
    return [
        each._replace(snapshot=needed[each.snapshot]) if each.is_duplicate else each
        for each in sorted(lacking, reverse=True)  # the newest first
        if not (each.is_duplicate and each.snapshot.hash in originals)
    ]


def _batches(files: Sequence[RemoteFile]) -> Iterator[Sequence[RemoteFile]]:
    start = size = 0
    for end, file in enumerate(files, 1):
        size += file.size
        if size >= BATCH or end == len(files):
            yield files[start:end]
            start, size = end, 0


def _usable(context: Context, batch: Sequence[RemoteFile], scratch: Path, result: Downloaded) -> list[RemoteFile]:
    identities = context.keys.identities if context.access.can_read() else []

    def check(file: RemoteFile) -> None:
        if not matches_name(scratch / file.path, file.snapshot):
            raise DamagedError("Its bytes do not match its name.")
        if identities:
            with open(scratch / file.path, "rb") as source:
                reader = SnapshotReader(source, identities)
                if not (meta := reader.next_session()) or meta.id != file.snapshot.session:
                    raise DamagedError("It holds another session.")
                for _ in checked_files(meta, reader):
                    pass

    usable = []
    arrived = [each for each in batch if (scratch / each.path).is_file()]
    for file, outcome in in_parallel(check, arrived, lambda each: COMPRESSION * each.size):
        if outcome is None:
            usable.append(file)
        elif not isinstance(outcome, ArchiveError):
            raise outcome
        elif not result.error:  # otherwise it may only have been cut short
            result.refused.append(file)
    return usable
