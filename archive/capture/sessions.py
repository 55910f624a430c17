"""Archive live sessions. The worker, `sync` and `restore` all come here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from archive.capture.changes import ChangeDetector, PendingSession
from archive.capture.compare_contents import ContentComparison
from archive.claude.files import layout
from archive.claude.files.live import LiveFile
from archive.claude.files.reading import ChangedError, kept_open, read_files
from archive.content import Files
from archive.context import Context
from archive.errors import explain
from archive.progress import Progress, no_progress
from archive.redact.markers import marker
from archive.snapshots import pack
from archive.snapshots.unpack import summary_of, transcript_of
from archive.store import marks
from archive.store.catalog import Described
from archive.store.manifest import CaptureRecord
from archive.store.marks import Pruning
from archive.store.names import Snapshot
from archive.system.parallel import in_parallel
from archive.units import DAY

COMMIT_SESSIONS, COMMIT_BYTES = 512, 64 << 20


@dataclass
class Captured:
    written: list[Snapshot] = field(default_factory=list)
    size: int = 0
    passed_over: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    changing: set[str] = field(default_factory=set)  # sessions that would not hold still


class _Outcome(NamedTuple):
    held: CaptureRecord
    packed: pack.Packed | None = None
    superseded: Sequence[Snapshot] = ()
    passed_over: Sequence[str] = ()


def capture(
    context: Context, changes: ChangeDetector, waiting: list[PendingSession], progress: Progress = no_progress
) -> Captured:
    """Needs the write lock."""
    result, done, total = Captured(), 0, sum(each.live.size for each in waiting)
    # The largest go first, so that no core is left alone with one at the end.
    waiting = sorted(waiting, key=lambda each: -each.live.size)
    with kept_open(_overdue(changes, waiting)):
        progress(done, total)
        outcomes = in_parallel(_Capturer(context, changes, waiting), waiting, lambda each: each.live.size)
        batch, recorded = [], 0
        for each, outcome in outcomes:
            if isinstance(outcome, ChangedError):
                result.changing.add(each.live.id)
            elif isinstance(outcome, Exception):
                result.failed[each.live.id] = explain(outcome)
                context.log("capture failed", session=each.live.id, trace=outcome.__notes__)
            else:
                batch.append((each, outcome))
            done += each.live.size
            progress(done, total)
            if len(batch) == COMMIT_SESSIONS or done - recorded > COMMIT_BYTES:  # while the others work on
                _record(context, changes, batch, result)
                batch, recorded = [], done
        _record(context, changes, batch, result)
    return result


def _record(
    context: Context, changes: ChangeDetector, batch: list[tuple[PendingSession, _Outcome]], result: Captured
) -> None:
    packed = [outcome.packed for _, outcome in batch if outcome.packed]
    replaced = [marks.replaced(old, outcome.held.snapshot) for _, outcome in batch for old in outcome.superseded]
    pack.commit(context, packed, replaced)
    context.manifest.hold(changes.claude, [(changes.digest(each.live.folder), outcome.held) for each, outcome in batch])
    if new := [each for each in packed if each.staged]:
        result.written += [each.snapshot for each in new]
        result.size += sum(each.meta.size for each in new)
        context.log("archived", sessions=[each.meta.id for each in new])
    for each, outcome in batch:
        if outcome.passed_over:
            result.passed_over += len(outcome.passed_over)
            names = [path.partition(each.live.id)[2] or "a plan" for path in outcome.passed_over]
            context.log("not a plain, readable file", session=each.live.id, files=names)


def _overdue(changes: ChangeDetector, waiting: list[PendingSession]) -> list[LiveFile]:
    """What Claude Code's sweep could take at any moment, oldest first. A day is the shortest period there is."""
    aged = [(file.stat.st_mtime, file) for plans in changes.plans.values() for file in plans.values()]
    for each in waiting:  # a transcript takes its folder with it, however fresh that is
        ended = each.live.transcript.stat.st_mtime
        aged += [(min(file.stat.st_mtime, ended), file) for file in each.live.files.values()]
    limit = time.time() - DAY
    return [file for modified, file in sorted(aged, key=lambda each: each[0]) if modified < limit]


class _Capturer:
    """Decides and packs one session at a time. It runs in forked processes, so all is looked up beforehand."""

    def __init__(self, context: Context, changes: ChangeDetector, waiting: list[PendingSession]) -> None:
        self._context, self._changes, self._catalog = context, changes, context.catalog
        self._packer = pack.Packer(context)
        self._known: dict[str, list[Described]] = {}
        if context.can_read():
            # Many that are held already were only touched, and their snapshots would fill the memory.
            unsure = waiting if len(waiting) <= COMMIT_SESSIONS else [each for each in waiting if not each.held]
            heads = [head for each in unsure for head in self._catalog.heads(each.live.id)]
            self._known, _ = self._catalog.describe(head for head in heads if head.hash in self._catalog.sound)
        self._pruned: dict[str, list[tuple[str, Pruning]]] = {}
        for old, pruning in self._catalog.marks.pruned.items():
            if pruning.session not in self._catalog.sessions:
                self._pruned.setdefault(pruning.session, []).append((old, pruning))

    def __call__(self, waiting: PendingSession) -> _Outcome:
        live, changes = waiting.live, self._changes
        passed_over = list(live.passed_over)
        files = read_files(live.files, passed_over)
        named = map(changes.digest, layout.slugs_in(transcript_of(files))) if changes.plans else ()
        slugs = sorted(changes.plans.keys() & named)
        found = changes.with_plans(live, slugs)
        files |= read_files({path: file for path, file in found.items() if path not in live.files}, passed_over)
        files = {path: content for path, content in files.items() if not _is_stand_in(path, files)}

        growth, stamp = ContentComparison(self._context.keys, files, waiting.held), changes.stamp(found)
        for held in waiting.held:
            if changes.stands(held) and growth.is_unchanged(held):
                return _Outcome(replace(held, stamp=stamp, slugs=slugs), passed_over=passed_over)

        redaction = pack.scan(self._context, files)
        for kind, value in growth.once_hidden():
            redaction.recall(marker(kind), value)
        redacted = pack.redact(redaction, files)
        origin = pack.Origin(str(self._context.dirs.claude), live.transcript.stat.st_mtime)
        packed = self._packer.pack(live.id, redacted, origin, self._known.get(live.id, ()))
        whole, held_files = len(packed.meta.files) == len(files), growth.held_files(redacted.files, redacted.changed)
        held = CaptureRecord(packed.snapshot, whole, time.time(), stamp, slugs, held_files)
        if not (packed.meta.records and growth.has_new_transcript()) and (pruned := self._still_pruned(packed)):
            return _Outcome(replace(held, snapshot=pruned, whole=False))
        superseded = [
            old.snapshot
            for old in waiting.held
            if old.snapshot != packed.snapshot
            and not self._catalog.marks.is_removed(old.snapshot)
            and growth.has_only_grown(old)
        ]
        return _Outcome(held, packed, superseded, passed_over)

    def _still_pruned(self, packed: pack.Packed) -> Snapshot | None:
        """The pruned snapshot that stands for this session, unless the session has grown since."""
        prunings = self._pruned.get(packed.meta.id, [])
        for old, pruning in prunings:
            active = summary_of(packed.meta).ended or 0
            if packed.meta.records <= pruning.records and active <= pruning.time + 1:
                return Snapshot("", packed.meta.id, old)
        return None


def _is_stand_in(path: str, files: Files) -> bool:
    """A restored `.redacted` copy whose original is there too."""
    return layout.is_history(path) and layout.file_key(path) != path and layout.file_key(path) in files
