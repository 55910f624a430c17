"""Archive live sessions. The worker, `sync` and `restore` all come here."""

import resource
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from os import close
from typing import NamedTuple

from msgspec.structs import replace

from archive import pack
from archive.backlog import Backlog, Waiting
from archive.claude import layout
from archive.claude.live import LiveFile
from archive.claude.reading import ChangedError, open_file, read_files
from archive.content import Content, Files
from archive.context import Context
from archive.errors import explain
from archive.parallel import in_parallel
from archive.store import marks
from archive.store.catalog import Described
from archive.store.manifest import Held, HeldFile
from archive.store.marks import Pruning
from archive.store.names import Snapshot
from archive.units import DAY
from archive.unpack import summary_of, transcript_of

COMMIT_EVERY = 512
MOST_OPEN_FILES = 10_240  # macOS refuses more

Progress = Callable[[int, int], None]  # bytes done, and in all


@dataclass
class Captured:
    written: list[Snapshot] = field(default_factory=list)
    size: int = 0
    markers: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    changing: set[str] = field(default_factory=set)  # sessions that would not hold still


class _Outcome(NamedTuple):
    held: Held
    packed: pack.Packed | None = None
    superseded: Sequence[Snapshot] = ()
    passed_over: Sequence[str] = ()


def capture(context: Context, backlog: Backlog, waiting: list[Waiting], progress: Progress | None = None) -> Captured:
    """Needs the write lock."""
    result, done, total = Captured(), 0, sum(each.live.size for each in waiting)
    # The largest go first, so that no core is left alone with one at the end.
    waiting = sorted(waiting, key=lambda each: -each.live.size)
    with _kept_open(backlog, waiting):
        outcomes = in_parallel(_Capturer(context, backlog, waiting), waiting, lambda each: each.live.size)
        for _ in range(0, len(waiting), COMMIT_EVERY):
            batch = []
            for each, outcome in islice(outcomes, COMMIT_EVERY):
                if isinstance(outcome, ChangedError):
                    result.changing.add(each.live.id)
                elif isinstance(outcome, Exception):
                    result.failed[each.live.id] = explain(outcome)
                    context.log("capture failed", session=each.live.id, trace=outcome.__notes__)
                else:
                    batch.append((each, outcome))
                if progress:
                    progress(done := done + each.live.size, total)
            _record(context, backlog, batch, result)
    return result


def _record(context: Context, backlog: Backlog, batch: list[tuple[Waiting, _Outcome]], result: Captured) -> None:
    packed = [outcome.packed for _, outcome in batch if outcome.packed]
    replaced = [marks.replaced(old, outcome.held.snapshot) for _, outcome in batch for old in outcome.superseded]
    pack.commit(context, packed, replaced)
    context.manifest.hold(backlog.claude, [(backlog.digest(each.live.folder), outcome.held) for each, outcome in batch])
    for new in packed:
        if new.staged:
            result.written.append(new.snapshot)
            result.size += new.meta.size
            result.markers += sum(new.meta.redacted.values())
    for each, outcome in batch:
        if outcome.passed_over:
            names = [path.partition(each.live.id)[2] or "a plan" for path in outcome.passed_over]
            context.log("not a plain, readable file", session=each.live.id, files=names)


@contextmanager
def _kept_open(backlog: Backlog, waiting: list[Waiting]) -> Iterator[None]:
    """Claude Code's sweep may begin at any moment, and an open file outlives its deletion."""
    files = [file for each in waiting for file in each.live.files.values()]
    files += [file for plans in backlog.plans.values() for file in plans.values()]
    overdue = [file for file in files if file.stat.st_mtime < time.time() - DAY]  # the shortest period there is
    # A transcript takes its folder with it, however fresh that is.
    old = {id(file) for file in overdue}
    overdue += [
        f for each in waiting if id(each.live.transcript) in old for f in each.live.files.values() if id(f) not in old
    ]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, MOST_OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    with ExitStack() as stack:
        for file in sorted(overdue, key=lambda file: file.stat.st_mtime)[: max(wanted - 128, 0)]:
            with suppress(OSError):
                file.descriptor = open_file(file)
                stack.callback(_let_go, file, file.descriptor)
        yield


def _let_go(file: LiveFile, descriptor: int) -> None:
    file.descriptor = None
    close(descriptor)


class _Capturer:
    """Decides and packs one session at a time. It runs in forked processes, so all is looked up beforehand."""

    def __init__(self, context: Context, backlog: Backlog, waiting: list[Waiting]) -> None:
        self._context, self._backlog, self._catalog = context, backlog, context.catalog
        self._packer = pack.Packer(context)
        self._known: dict[str, list[Described]] = {}
        if context.can_read():
            heads = [head for each in waiting for head in self._catalog.heads(each.live.id)]
            self._known, _ = self._catalog.describe(head for head in heads if head.hash in self._catalog.sound)
        self._pruned: dict[str, list[tuple[str, Pruning]]] = {}
        for old, pruning in self._catalog.marks.pruned.items():
            if pruning.session not in self._catalog.sessions:
                self._pruned.setdefault(pruning.session, []).append((old, pruning))

    def __call__(self, waiting: Waiting) -> _Outcome:
        live, backlog = waiting.live, self._backlog
        passed_over = list(live.passed_over)
        files = read_files(live.files, passed_over)
        named = map(backlog.digest, layout.slugs_in(transcript_of(files))) if backlog.plans else ()
        slugs = sorted(backlog.plans.keys() & named)
        found = backlog.with_plans(live, slugs)
        files |= read_files({path: file for path, file in found.items() if path not in live.files}, passed_over)
        files = {path: content for path, content in files.items() if not _is_stand_in(path, files)}

        roles = {backlog.digest(layout.role(path)): path for path in files}
        lengths = {role: found[path].stat.st_size for role, path in roles.items()}
        digests = {
            role: self._digests(
                files[path], {lengths[role], *(h.files[role].length for h in waiting.held if role in h.files)}
            )
            for role, path in roles.items()
        }
        now = {"stamp": backlog.stamp(found), "slugs": slugs}
        for held in waiting.held:
            if backlog.stands(held) and _is_unchanged(held, lengths, digests):
                return _Outcome(replace(held, **now), passed_over=passed_over)

        redacted = pack.redact(pack.scan(self._context, files), files)
        origin = pack.Origin(str(self._context.places.claude), live.transcript.stat.st_mtime)
        packed = self._packer.pack(live.id, redacted, origin, self._known.get(live.id, ()))
        held_files = {
            role: HeldFile(
                lengths[role],
                digests[role][lengths[role]],
                layout.is_records(path) or layout.role(path) in redacted.changed,
            )
            for role, path in roles.items()
        }
        held = Held(
            packed.snapshot,
            len(packed.meta.files) == len(files),
            time.time(),
            backlog.stamp(found),
            slugs,
            held_files,
        )
        if pruned := self._still_pruned(packed):
            return _Outcome(replace(held, snapshot=pruned, whole=False))
        superseded = [
            old.snapshot
            for old in waiting.held
            if old.snapshot != packed.snapshot
            and not self._catalog.marks.is_removed(old.snapshot)
            and _has_only_grown(old, lengths, digests)
        ]
        return _Outcome(held, packed, superseded, passed_over)

    def _digests(self, content: Content, lengths: Iterable[int]) -> dict[int, bytes]:
        """The keyed digest of the first bytes, for each of the lengths that the content reaches."""
        hasher, position = self._context.keys.hasher(), 0
        digests = {0: hasher.digest(16)}
        for chunk in content:
            start, rest = position, memoryview(chunk)
            for length in sorted(length for length in lengths if start < length <= start + len(chunk)):
                hasher.update(rest[: length - position])
                rest, position = rest[length - position :], length
                digests[length] = hasher.digest(16)
            hasher.update(rest)
            position += len(rest)
        return digests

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
    return layout.is_history(path) and layout.role(path) != path and layout.role(path) in files


def _is_unchanged(held: Held, lengths: dict[bytes, int], digests: dict[bytes, dict[int, bytes]]) -> bool:
    """A side file that has been swept is no change."""
    return all(
        role in held.files and (held.files[role].length, held.files[role].digest) == (length, digests[role][length])
        for role, length in lengths.items()
    )


def _has_only_grown(held: Held, lengths: dict[bytes, int], digests: dict[bytes, dict[int, bytes]]) -> bool:
    """Whether a snapshot of the live files would lack nothing that the held one has."""
    return held.whole and all(
        role in lengths and (digests[role].get(old.length) == old.digest or (lengths[role] and not old.must_extend))
        for role, old in held.files.items()
    )
