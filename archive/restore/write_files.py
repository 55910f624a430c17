"""Write one session into Claude Code's folder: whole or not at all, and never over anything fuller."""

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from archive.capture.changes import ChangeDetector
from archive.claude.files import layout
from archive.claude.files.live import LiveFile, LiveSession, read_session
from archive.claude.files.pointers import repoint
from archive.claude.files.reading import ChangedError, chunks
from archive.claude.transcript.compare import Relation, compare, same_uuid
from archive.context import Context
from archive.errors import ArchiveError
from archive.recall.selection import Session
from archive.snapshots import unpack
from archive.store.catalog import Described
from archive.store.manifest import CapturedFile, CaptureRecord
from archive.system import durable


@dataclass(frozen=True)
class Options:
    to: Path | None = None  # a real path
    force: bool = False
    snapshot: str = ""  # the start of a snapshot's hash


class Restored(NamedTuple):
    folder: str
    held: CaptureRecord | None  # None if the live transcript stayed
    diverging: list[Described]  # snapshots whose transcript has records that this one lacks

    @property
    def placed(self) -> bool:
        return self.held is not None


class Job(NamedTuple):
    session: Session
    live: LiveSession | None
    archived: bool  # the live files are safe in the archive


class _Staged(NamedTuple):
    path: str
    file: Path
    held: CapturedFile

    def chunks(self) -> Iterator[bytes]:
        return chunks(LiveFile(str(self.file), self.file.stat()))

    def move_to(self, target: Path) -> None:
        try:
            self.file.replace(target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            durable.write_file(target, self.chunks())  # a folder on the way is a link to another disk


@dataclass(frozen=True)
class Placer:
    """Restores one session at a time, perhaps in a forked process."""

    context: Context
    changes: ChangeDetector
    options: Options
    staging: Path

    def __call__(self, job: Job) -> Restored:
        session, live, to = job.session, job.live, self.options.to
        # Two live copies of one id stop `claude --resume`, so a live one is mended where it lies.
        folder = live.folder if live else layout.folder_name(str(to)) if to else unpack.folder_of(session.meta)
        staged = [self._stage(path, content) for path, content in self._files(session, folder, bool(to and not live))]
        transcript, *side_files = staged
        diverging = [other for other in session.heads[1:] if self._diverges(other, transcript)]
        current = live.transcript if live else None
        place_transcript = self._should_place(job, transcript, current)
        placing = [each for each in side_files if self._should_place(job, each, self._existing(each.path))]
        placing += [transcript] if place_transcript else []  # last, for it is what makes the session appear
        self._place(placing, current if place_transcript else None)
        return Restored(folder, self._held(session, folder, staged, placing) if place_transcript else None, diverging)

    def _diverges(self, other: Described, staged: _Staged) -> bool:
        with suppress(ArchiveError), closing(unpack.stream_files(self.context, other.snapshot)) as files:
            return compare(staged.chunks(), next(files)[1], same_uuid) in (Relation.DIVERGED, Relation.EMPTIER)
        return False

    def _files(self, session: Session, folder: str, sent: bool) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Each file under its new path. Nothing is placed until the last has been read and found whole."""
        context, meta = self.context, session.meta
        moved = sent and str(self.options.to) != session.summary.project
        # /rewind writes file history into the project, so that comes along only if the project is the same.
        paths = {
            layout.file_key(entry.path): layout.in_folder(entry.path, folder)
            for head, entry in unpack.choose(session.heads)
            if not layout.is_history(entry.path) or (not moved and folder == unpack.folder_of(head.meta))
        }
        claude_dir = str(context.dirs.claude)
        relocated = sent or folder != unpack.folder_of(meta)
        source: Iterable[tuple[str, Iterable[bytes]]]
        if unpack.is_current(context, session.heads):
            source = unpack.stream_files(context, session.heads[0].snapshot)
        else:
            source = unpack.redact_anew(context, session.heads).files.items()
        for path, content in source:
            if layout.file_key(path) in paths:
                if layout.is_records(path) and len(paths) > 1 and (relocated or claude_dir != meta.claude_dir):
                    content = repoint(
                        content, session.id, paths.values(), meta.claude_dir, claude_dir, anywhere=relocated
                    )
                yield layout.in_folder(path, folder), content

    def _stage(self, path: str, content: Iterable[bytes]) -> _Staged:
        hasher, file = self.context.keys.hasher(), durable.temporary_name(self.staging)
        durable.create(file, (chunk for chunk in content if hasher.update(chunk)))
        return _Staged(path, file, CapturedFile(file.stat().st_size, hasher.digest(16), layout.only_grows(path)))

    def _existing(self, path: str) -> LiveFile | None:
        for name in {path, layout.file_key(path)} if layout.is_history(path) else {path}:
            with suppress(FileNotFoundError):
                return LiveFile(str(self.context.dirs.claude / name), os.lstat(self.context.dirs.claude / name))
        return None

    def _should_place(self, job: Job, staged: _Staged, live: LiveFile | None) -> bool:
        if live is None or live.stat.st_size == 0 < staged.held.length:
            return True
        if not layout.is_records(staged.path) or not os.path.isfile(live.path):
            return False
        relation = compare(chunks(LiveFile(live.path, os.stat(live.path))), staged.chunks(), same_uuid)
        if relation is Relation.SAME or (relation is Relation.FULLER and not self.options.snapshot):
            return False
        is_transcript = job.live is not None and live is job.live.transcript
        allowed = job.live is not None and job.archived and (relation is Relation.EMPTIER or self.options.force)
        if is_transcript and not job.archived:
            raise ArchiveError("Its live transcript differs, and is not in the archive.", "Move that away first.")
        if is_transcript and not allowed:
            raise ArchiveError(
                "Its live transcript differs from the archived one, and both are now in the archive.",
                "Add --force to replace the live one.",
            )
        return allowed

    def _place(self, files: list[_Staged], replacing: LiveFile | None) -> None:
        if replacing and os.stat(replacing.path).st_ctime_ns != replacing.stat.st_ctime_ns:
            raise ChangedError
        added: list[Path] = []
        try:
            for each in files:
                target = (
                    Path(replacing.path) if replacing and each is files[-1] else self.context.dirs.claude / each.path
                )
                durable.make_folder(target.parent)
                if os.path.lexists(target):
                    durable.sync(each.file)
                else:
                    added.append(target)  # no sync: should the power fail, the archive still has it
                each.move_to(target)
        except BaseException:
            for target in added:
                target.unlink(missing_ok=True)
            raise

    def _held(self, session: Session, folder: str, staged: list[_Staged], placed: list[_Staged]) -> CaptureRecord:
        """So that it is not archived again until it changes. No stamp means that other files lie with it."""
        claude, digest = self.context.dirs.claude, self.changes.digest
        plans = sorted((digest(layout.slug_of(each.path)), each.path) for each in staged if layout.is_plan(each.path))
        stamp = b""
        with suppress(FileNotFoundError):
            found = read_session(claude, session.id, folder, f"{claude}/{staged[0].path}").files
            found |= {path: LiveFile(str(claude / path), os.stat(claude / path)) for _, path in plans}
            if {path: file.stat.st_size for path, file in found.items()} == {e.path: e.held.length for e in placed}:
                stamp = self.changes.stamp(found)
        whole = bool(stamp) and len(session.heads) == 1 and len(staged) == len(session.meta.files)
        files = {digest(layout.file_key(each.path)): each.held for each in placed}
        first, *others = dict.fromkeys(head.snapshot for head, _ in unpack.choose(session.heads))
        return CaptureRecord(first, whole, time.time(), stamp, sorted({slug for slug, _ in plans}), files, others)
