"""Archive the live sessions that have changed. The worker, `sync`, `restore` and repair all use this."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from archive.capture.changes import ChangeDetector, PendingSession, is_valid
from archive.capture.compare_contents import ContentComparison
from archive.capture.time_limit import work_limit
from archive.claude.files import layout
from archive.claude.files.live import LiveFile, LiveSession, scan
from archive.claude.files.reading import ChangedError, kept_open, read_files, read_session
from archive.claude.files.repository import Repository, find_repository
from archive.content import Files
from archive.errors import explain
from archive.progress import Progress, no_progress
from archive.redact.markers import marker
from archive.snapshots import pack, redacting, secret_list
from archive.snapshots.redacting import Redacted, RedactedFile
from archive.snapshots.unpack import transcript_of
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.capture_record import CaptureRecord, SkippedAsPruned
from archive.store.marks import Pruning
from archive.store.names import Snapshot
from archive.system.parallel import in_parallel
from archive.units import DAY

MOST_TRANSCRIPTS = 3  # snapshots of one session that hold a transcript, before its side files are kept apart
COMMIT_SESSIONS, COMMIT_BYTES = 512, 64 << 20


@dataclass
class Captured:
    written: list[Snapshot] = field(default_factory=list)
    size: int = 0
    skipped: int = 0  # side files that are links, or may not be read
    failed: dict[str, str] = field(default_factory=dict)
    changing: set[str] = field(default_factory=set)  # sessions whose files changed while they were read


class _Outcome(NamedTuple):
    record: CaptureRecord
    packed: Sequence[pack.Packed] = ()
    new_marks: Sequence[str] = ()
    skipped: Sequence[str] = ()


def capture(
    writer: Writer, changes: ChangeDetector, pending: list[PendingSession], progress: Progress = no_progress
) -> Captured:
    result, done, total = Captured(), 0, sum(each.live.size for each in pending)
    # The largest come first, so that no core is left alone with one at the end.
    pending = sorted(pending, key=lambda each: -each.live.size)
    with kept_open(_overdue(changes, pending)):
        progress(done, total)
        batch, committed = [], 0
        for each, outcome in in_parallel(_Capturer(writer, changes), pending, lambda each: each.live.size):
            if isinstance(outcome, ChangedError):
                result.changing.add(each.live.id)
            elif isinstance(outcome, Exception):
                result.failed[each.live.id] = explain(outcome)
                writer.context.log("capture failed", session=each.live.id, trace=outcome.__notes__)
            else:
                batch.append((each.live, outcome))
            progress(done := done + each.live.size, total)
            if len(batch) == COMMIT_SESSIONS or done - committed > COMMIT_BYTES:  # while the other processes go on
                _commit(writer, changes, batch, result)
                batch, committed = [], done
        _commit(writer, changes, batch, result)
    return result


def capture_now(writer: Writer, sessions: Collection[str]) -> tuple[list[LiveSession], set[str]]:
    """Archive whatever is live of these sessions. Returns that, and the ids of those that are now safe."""
    changes = ChangeDetector(writer.context, writer.context.dirs.claude)
    live = scan(changes.claude_dir, set(sessions)).sessions if sessions else []
    if pending := changes.pending(live, changes.records(sessions)):
        capture(writer, changes, pending)
    records, is_removed = changes.records(sessions), writer.catalog.marks.is_removed
    unsafe = {each.id for each in live if each.size and not changes.is_archived(each, records)}
    pruned = {session for session, found in records.items() if any(is_removed(e.snapshot) for e in found.values())}
    return live, set(sessions) - unsafe - pruned


def _commit(
    writer: Writer, changes: ChangeDetector, batch: list[tuple[LiveSession, _Outcome]], result: Captured
) -> None:
    packed = [each for _, outcome in batch for each in outcome.packed]
    pack.commit(writer, packed, [name for _, outcome in batch for name in outcome.new_marks])
    changes.remember((live.folder, outcome.record) for live, outcome in batch)
    if new := [each for each in packed if each.staged]:
        result.written += [each.snapshot for each in new]
        result.size += sum(each.meta.size for each in new)
        writer.context.log("archived", sessions=[each.meta.id for each in new])
    for live, outcome in batch:
        if outcome.skipped:
            result.skipped += len(outcome.skipped)
            names = [path.partition(live.id)[2] or "a side file" for path in outcome.skipped]
            writer.context.log("not a plain, readable file", session=live.id, files=names)


def _overdue(changes: ChangeDetector, pending: list[PendingSession]) -> list[LiveFile]:
    """What Claude Code's cleanup could delete at any moment, oldest first. Its shortest period is one day."""
    aged = [(file.stat.st_mtime, file) for plans in changes.plans.values() for file in plans.values()]
    for each in pending:  # a session's folder is deleted with its transcript, however new the folder is
        modified = each.live.modified
        aged += [(min(file.stat.st_mtime, modified), file) for file in each.live.files.values()]
    limit = time.time() - DAY
    return [file for modified, file in sorted(aged, key=lambda each: each[0]) if modified < limit]


class _Capturer:
    """Compares and packs one session at a time. It runs in forked processes, so it looks everything up first."""

    def __init__(self, writer: Writer, changes: ChangeDetector) -> None:
        self._keys, self._changes, self._catalog = writer.context.keys, changes, writer.catalog
        self._packer, self._can_merge = pack.Packer(writer), writer.context.access.can_read()
        self._rules = writer.context.rules
        self._pruned: dict[str, list[tuple[str, Pruning]]] = {}
        for (_, old), pruning in self._catalog.marks.pruned.items():
            if pruning.session not in self._catalog.sessions:
                self._pruned.setdefault(pruning.session, []).append((old, pruning))

    def __call__(self, pending: PendingSession) -> _Outcome:
        with work_limit(pending.live.size):
            return self._capture(pending)

    def _capture(self, pending: PendingSession) -> _Outcome:
        live, skipped = pending.live, list(pending.live.skipped)
        files, slugs = self._read(live, skipped)
        found = self._changes.with_plans(live, slugs)
        sizes, stamp = {path: file.stat.st_size for path, file in found.items()}, self._changes.stamp(found)
        comparison = ContentComparison(self._keys, files, sizes, pending.earlier)
        valid = [record for record in pending.earlier if is_valid(record, self._catalog)]
        for record in valid:
            if comparison.is_unchanged(record):
                return _Outcome(replace(record, stamp=stamp, slugs=slugs), skipped=skipped)

        files = redacting.measured(comparison.files)
        redaction = redacting.scan(self._packer.redactor, files, earlier=comparison.shortlists(self._rules))
        for kind, value in comparison.removed_before():
            redaction.recall(marker(kind), value)
        redacted = redacting.redact(redaction, files)
        plaintext = secret_list.plaintext_of(self._keys, redacted, self._rules)
        if pruned := self._still_pruned(live.id, redacted, comparison):
            captured = comparison.captured_files(redacted, set())
            return _Outcome(CaptureRecord(pruned, False, time.time(), stamp, slugs, captured, plaintext=plaintext))
        outcome = self._store(pending, valid, redacted, comparison)
        record = replace(outcome.record, stamp=stamp, slugs=slugs, plaintext=plaintext)
        return outcome._replace(record=record, skipped=skipped)

    def _store(
        self, pending: PendingSession, valid: list[CaptureRecord], redacted: Redacted, comparison: ContentComparison
    ) -> _Outcome:
        """Stage the session's snapshots, and work out which earlier ones they supersede."""
        live = pending.live
        known = list(self._packer.readable_heads(live.id))
        repositories = [find_repository(redacted.project), *(pack.Origin.of(each.meta).repository for each in known)]
        repository = next((each for each in repositories if each.main), Repository())
        listed = [each for old in pending.earlier for each in secret_list.open_list(self._keys, old.secret_list)]
        listed += [each for head in known for each in head.meta.secrets]
        origin = pack.Origin(str(self._changes.claude_dir), live.modified, repository=repository, secrets=listed)

        side = {path: redacted.files[path] for path in self._kept_apart(live.id, list(redacted.files)[1:])}
        main = Redacted({path: file for path, file in redacted.files.items() if path not in side})
        packed = [self._packer.pack(live.id, main, origin, known)]
        stored = {key for record in valid for key in comparison.stored_separately(record)}
        if new := {path: file for path, file in side.items() if layout.file_key(path) not in stored}:
            apart = Redacted({next(iter(main.files)): RedactedFile([])} | new)
            meta = packed[0].meta
            packed.append(self._packer.pack(live.id, apart, origin._replace(modified=meta.ended, project=meta.project)))

        (snapshot, meta, _), *more = packed
        others = [*{each for record in valid for each in record.others if side}, *(each.snapshot for each in more)]
        separate = set(map(layout.file_key, side))
        captured = comparison.captured_files(redacted, separate)
        sealed = secret_list.seal_list(self._keys, [secret for each in packed for secret in each.meta.secrets])
        has_nothing_else = len(meta.files) == len(main.files)
        record = CaptureRecord(snapshot, has_nothing_else, time.time(), b"", [], captured, others, sealed)
        new_marks = [
            marks.replaced(old.snapshot, snapshot)
            for old in pending.earlier
            if isinstance(old.snapshot, Snapshot)
            and old.snapshot != snapshot
            and not self._catalog.marks.is_removed(old.snapshot)
            and comparison.has_only_grown(old, separate)
        ]
        return _Outcome(record, packed, new_marks)

    def _read(self, live: LiveSession, skipped: list[str]) -> tuple[Files, list[bytes]]:
        """The session's files with the plans that its transcript names, and the digests of their slugs."""
        changes, files = self._changes, read_session(live, skipped)
        named = map(changes.digest, layout.slugs_in(transcript_of(files))) if changes.plans else ()
        slugs = sorted(changes.plans.keys() & named)
        files |= read_files({path: file for slug in slugs for path, file in changes.plans[slug].items()}, skipped)
        return {path: content for path, content in files.items() if not layout.is_stand_in(path, files)}, slugs

    def _kept_apart(self, session: str, side_files: list[str]) -> list[str]:
        """Those that get a snapshot of their own, so that copies of the transcript do not pile up.

        A snapshot must stay if it cannot be merged: one of its side files has been overwritten since, or has been
        deleted while the key is locked.
        """
        heads = self._catalog.heads(session)
        if sum(bool(self._catalog.rows[each.name].records) for each in heads) >= MOST_TRANSCRIPTS:
            return side_files
        return [each for each in side_files if not layout.lasts(each)] if len(heads) > 1 and not self._can_merge else []

    def _still_pruned(self, session: str, redacted: Redacted, comparison: ContentComparison) -> SkippedAsPruned | None:
        """The prune that still applies to this session, unless the session has grown since."""
        records = redacted.entries[0].conversation_records
        if not (records and comparison.has_new_transcript()):
            for old, pruning in self._pruned.get(session, []):
                if records <= pruning.records and redacted.ended <= pruning.time + 1:
                    return SkippedAsPruned(session, old)
        return None
