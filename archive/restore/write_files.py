"""Write one session into Claude Code's folder: whole or not at all, and never over anything more complete."""

import errno
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from archive.capture.changes import ChangeDetector
from archive.claude.files import layout
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import LiveFile, LiveSession
from archive.claude.files.pointers import repoint
from archive.claude.files.reading import ChangedError, chunks
from archive.claude.transcript.compare import Relation, compare, compare_messages, count_messages, same_uuid
from archive.context import Context
from archive.errors import ArchiveError
from archive.snapshots import unpack
from archive.snapshots.secret_list import seal_list
from archive.store.capture_record import CapturedFile, CaptureRecord, Plaintext
from archive.store.catalog import Described
from archive.store.meta import FileEntry, Meta
from archive.system import durable

if TYPE_CHECKING:
    from archive.redact.redactor import Redactor


@dataclass(frozen=True)
class RestoreOptions:
    to: Mapping[str, Path]  # by session, the real path of its new project
    force: bool = False
    snapshot: str = ""  # the start of a branch's hash


class Branch(NamedTuple):
    """A snapshot's transcript, or one of its side files that was once the transcript."""

    head: Described
    entry: FileEntry

    @classmethod
    def of(cls, head: Described) -> "Branch":
        return cls(head, head.meta.files[0])

    @property
    def is_set_aside(self) -> bool:
        return layout.is_branch(self.entry.path)

    @property
    def hash(self) -> str:
        """What `--snapshot` takes."""
        snapshot = self.head.snapshot.hash
        return self.entry.blake3[: len(snapshot)] if self.is_set_aside else snapshot


def set_aside(heads: list[Described]) -> list[Branch]:
    """The transcripts among the side files, without duplicates."""
    files = (Branch(*each) for each in unpack.choose(heads))
    return list(
        {each.hash: each for each in files if each.is_set_aside and not layout.is_rescued(each.entry.path)}.values()
    )


class RestoreJob(NamedTuple):
    heads: list[Described]  # the one to restore comes first
    live: LiveSession | None  # only if it has a transcript
    is_live_archived: bool
    was_moved: bool  # the live files were just moved to another project folder
    aside: Branch | None  # the set-aside transcript that the user chose
    to: Path | None  # its new project

    @property
    def meta(self) -> Meta:
        return self.heads[0].meta


class Restored(NamedTuple):
    folder: str
    record: CaptureRecord | None  # None if no transcript was written
    branch: Branch
    diverging: list[Branch]  # those with messages that this one lacks

    @property
    def was_written(self) -> bool:
        return self.record is not None


class _Staged(NamedTuple):
    path: str
    file: Path
    captured: CapturedFile

    def chunks(self) -> Iterator[bytes]:
        return chunks(LiveFile(str(self.file), self.file.stat()))

    def lacks_messages_of(self, other: Iterable[bytes]) -> bool:
        return compare_messages(self.chunks(), other) in (Relation.DIVERGED, Relation.BEHIND)

    def move_to(self, target: Path) -> None:
        try:
            self.file.replace(target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            durable.write_file(target, self.chunks())  # a folder on the way is a link to another disk


@dataclass(frozen=True)
class FileRestorer:
    """Restores one session at a time, perhaps in a forked process."""

    context: Context
    redactor: "Redactor | None"  # None if every session has been through today's rules
    changes: ChangeDetector
    options: RestoreOptions
    staging: Path

    def __call__(self, job: RestoreJob) -> Restored:
        live, to = job.live, job.to
        # Two live copies of one id stop `claude --resume`, so a live one is completed where it is.
        folder = live.folder if live else folder_name(str(to)) if to else unpack.folder_of(job.meta)
        staged = [self._stage(path, content) for path, content in self._files(job, folder, bool(to and not live))]
        by_path, asides = {each.path: each for each in staged}, set_aside(job.heads)

        def read(aside: Branch) -> Iterator[bytes]:
            return by_path[layout.in_folder(aside.entry.path, folder)].chunks()

        branch = job.aside or Branch.of(job.heads[0])
        if asides and not (job.aside or job.meta.records):  # the whole conversation was set aside
            branch = max(asides, key=lambda each: count_messages(read(each)))
        if branch.is_set_aside:  # Claude Code resumes only from the transcript's own name
            staged[0] = self._stage(staged[0].path, read(branch))
        transcript, *side_files = staged
        others = job.heads if job.aside else job.heads[1:]
        diverging = [Branch.of(other) for other in others if self._diverges(other, transcript)]
        diverging += [each for each in asides if transcript.lacks_messages_of(read(each))]
        current = live.transcript if live else None
        write_transcript = bool(transcript.captured.length) and self._should_write(job, transcript, current)
        chosen = [each for each in side_files if self._should_write(job, each, self._existing(each.path))]
        chosen += [transcript] if write_transcript else []  # last, because it makes the session appear
        self._move_into_place(chosen, current if write_transcript else None)
        return Restored(folder, self._record(job, staged, chosen) if write_transcript else None, branch, diverging)

    def _diverges(self, other: Described, staged: _Staged) -> bool:
        with suppress(ArchiveError), closing(unpack.stream_files(self.context, other.snapshot)) as files:
            return staged.lacks_messages_of(next(files)[1])
        return False

    def _files(self, job: RestoreJob, folder: str, sent: bool) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Each file under its new path. Nothing is moved into place until the last has been read and found whole."""
        context, meta = self.context, job.meta
        moved = sent and str(job.to) != meta.project
        # /rewind writes file history into the project, so that is restored only if the project is the same.
        paths = {
            layout.file_key(entry.path): layout.in_folder(entry.path, folder)
            for head, entry in unpack.choose(job.heads)
            if not layout.is_history(entry.path) or (not moved and unpack.belongs_in(head.meta, folder))
            if not layout.is_rescued(entry.path)  # Claude Code has them in its history
        }
        claude_dir = str(context.dirs.claude)
        relocated = sent or folder != unpack.folder_of(meta)
        source: Iterable[tuple[str, Iterable[bytes]]]
        if self.redactor and not unpack.is_current(context, job.heads):
            source = unpack.redact_heads(context, self.redactor, job.heads, branches=False).contents.items()
        else:
            source = unpack.stream_files(context, job.heads[0].snapshot)
        for path, content in source:
            if layout.file_key(path) in paths:
                if layout.is_records(path) and len(paths) > 1 and (relocated or claude_dir != meta.claude_dir):
                    content = repoint(content, meta.id, paths.values(), meta.claude_dir, claude_dir, anywhere=relocated)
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

    def _should_write(self, job: RestoreJob, staged: _Staged, live: LiveFile | None) -> bool:
        if live is None or live.stat.st_size == 0 < staged.captured.length:
            return True
        if not layout.is_records(staged.path) or not os.path.isfile(live.path):
            return False
        current = LiveFile(live.path, os.stat(live.path))
        relation = compare(chunks(current), staged.chunks(), same_uuid)
        if relation is Relation.DIVERGED and compare_messages(chunks(current), staged.chunks()) is Relation.BEHIND:
            relation = Relation.BEHIND  # it differs only by lines that are not part of the conversation
        if relation is Relation.SAME or (relation is Relation.AHEAD and not self.options.snapshot):
            return False
        is_transcript = job.live is not None and live is job.live.transcript
        allowed = job.live is not None and job.is_live_archived and (relation is Relation.BEHIND or self.options.force)
        if is_transcript and not job.is_live_archived:
            raise ArchiveError(
                "Its live transcript differs, and is not in the archive.",
                "Move the live file elsewhere, and try again.",
            )
        if is_transcript and not allowed:
            raise ArchiveError(
                "Its live transcript differs from the archived one. Both are now in the archive.",
                f"`archive show {job.meta.id}` shows both. To continue the live one, just resume it. "
                "Add --force to replace the live one.",
            )
        return allowed

    def _move_into_place(self, files: list[_Staged], replacing: LiveFile | None) -> None:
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
                    added.append(target)  # no sync: if the power fails, the archive still has it
                each.move_to(target)
        except BaseException:
            for target in added:
                target.unlink(missing_ok=True)
            raise

    def _record(self, job: RestoreJob, staged: list[_Staged], written: list[_Staged]) -> CaptureRecord:
        """Keeps the session from being archived again until it changes. It has no stamp if other files were there."""
        claude, digest = self.context.dirs.claude, self.changes.digest
        slugs = sorted({digest(layout.slug_of(each.path)) for each in staged if layout.is_plan(each.path)})
        stamp = b""
        with suppress(FileNotFoundError):
            found = {each.path: LiveFile(str(claude / each.path), os.stat(claude / each.path)) for each in staged}
            if {path: file.stat.st_size for path, file in found.items()} == {
                e.path: e.captured.length for e in written
            }:
                stamp = self.changes.stamp(found)
        # If a set-aside transcript was chosen, only the snapshot has the main one, so no later capture may replace it.
        is_whole = not job.aside and len(job.heads) == 1 and len(staged) == len(job.meta.files)
        has_nothing_else = bool(stamp) and is_whole
        files = {digest(layout.file_key(each.path)): each.captured for each in written}
        first, *others = dict.fromkeys(head.snapshot for head, _ in unpack.choose(job.heads))
        sealed = seal_list(self.context.keys, [secret for head in job.heads for secret in head.meta.secrets])
        plaintext = Plaintext(self.context.rules if stamp else "")
        return CaptureRecord(first, has_nothing_else, time.time(), stamp, slugs, files, others, sealed, plaintext)
