"""Archive Claude's memory: a new version of each place whose notes have changed.

An empty folder is never a version, so it can never be taken for the newest.
"""

import os
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import msgspec

from archive.capture.changes import RUNNING, ChangeDetector
from archive.capture.exclusion import excludes_memory
from archive.capture.time_limit import work_limit
from archive.claude.files import layout
from archive.claude.files.find_project import Projects, started_in
from archive.claude.files.live import LiveFile, LiveSession
from archive.claude.files.live_memory import LiveMemory, find_memory
from archive.claude.files.reading import ChangedError
from archive.claude.files.repository import find_repository
from archive.context import Context
from archive.errors import explain
from archive.memory_ids import MemoryId
from archive.snapshots import pack, redacting
from archive.snapshots.memory_versions import by_series, cutoffs, series_of
from archive.snapshots.redacting import Redacted
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.folder import TRASH
from archive.store.meta import RemovedSecret
from archive.system.parallel import in_parallel

_HIGHEST_NUMBER = 10**9  # only a forged version is above it, and must not use up the numbers


class _Seen(msgspec.Struct, frozen=True, array_like=True):
    """What the manifest remembers of one place. The `bytes` are keyed digests."""

    stamp: bytes  # of the files' names, sizes and times
    version: str = ""  # the id of the latest version
    content: bytes = b""  # of that version's redacted files
    date: int = 0


class _Outcome(NamedTuple):
    seen: _Seen
    skipped: dict[str, str]
    packed: pack.Packed | None = None


class CapturedMemory(msgspec.Struct):
    written: list[str] = []  # the ids of the new versions
    skipped: dict[str, str] = {}  # why files were left out, by path
    failed: dict[str, str] = {}  # by the series' version 0, which stands for the live files


class LivePlaces:
    """The memory of one Claude Code folder, compared with what the manifest remembers of it."""

    def __init__(
        self,
        context: Context,
        changes: ChangeDetector,
        sessions: list[LiveSession],
        active: Iterable[LiveSession] | None = None,
    ) -> None:
        """The settings of a project are read only if one of the `active` sessions, by default any, is in it."""
        self._context, self.changes = context, changes
        self.projects = Projects(changes.claude_dir, sessions, follow_links=not changes.is_source)
        started = {} if changes.is_source else started_in(sessions if active is None else active)
        found = find_memory(changes.claude_dir, started, is_source=changes.is_source)
        self.by_series = {series_of(context, changes.claude_dir, each.place): each for each in found}
        self._key = changes.digest(f"memory {changes.claude_dir}")
        self.seen = context.manifest.last_scan(self._key, dict[str, _Seen]) or {}

    @cached_property
    def cutoffs(self) -> dict[str, int]:
        return cutoffs(self._context)

    def stamp(self, series: str) -> bytes:
        live = self.by_series[series]
        state = self.changes.stamp(live.files), sorted(live.skipped), self.cutoffs.get(series)
        return self.changes.digest(ascii(state))

    def unforgotten(self, series: str) -> dict[str, LiveFile]:
        """The files that have been written since the series was last forgotten, if it ever was."""
        cutoff = self.cutoffs.get(series, -1) * 10**6
        return {path: file for path, file in self.by_series[series].files.items() if file.stat.st_mtime_ns > cutoff}

    def latest(self, series: str) -> str:
        """The id of the version that was last made of the live files, or ""."""
        return self.seen[series].version if series in self.seen else ""

    def is_held(self, version: str) -> bool:
        catalog = self._context.catalog
        return any(head.hash in catalog.sound for head in catalog.heads(version))

    def is_archived(self, series: str) -> bool:
        seen = self.seen.get(series)
        return bool(seen and seen.stamp == self.stamp(series) and (not seen.version or self.is_held(seen.version)))

    def is_excluded(self, series: str) -> bool:
        folder = self.by_series[series].place.folder
        return bool(self._context.settings.exclude) and excludes_memory(
            self._context, self.projects.of_folder(folder), folder
        )

    def pending(self) -> list[str]:
        return [each for each in self.by_series if not self.is_archived(each) and not self.is_excluded(each)]

    def is_behind(self) -> bool:
        """Whether some place has changes that are not archived, and is not being written to right now."""
        written = ([file.stat.st_mtime for file in self.unforgotten(each).values()] for each in self.pending())
        return any(times and abs(time.time() - max(times)) >= RUNNING for times in written)

    def not_archived(self) -> list[str]:
        """The paths that are left out, unless the user has excluded them."""
        included = [live for series, live in self.by_series.items() if not self.is_excluded(series)]
        for live in included:
            with suppress(ChangedError):
                live.read()  # which finds the files that are not text
        return [path for live in included for path in live.skipped]

    def remember(self, seen: Mapping[str, _Seen]) -> None:
        self.seen |= seen
        self._context.manifest.record_scan(self._key, self.seen)


def capture_memory(writer: Writer, places: LivePlaces, only: Container[str] | None = None) -> CapturedMemory:
    """Archive every place that has changed, or `only` those of some series."""
    result, context = CapturedMemory(), writer.context
    if pending := [each for each in places.pending() if only is None or each in only]:
        outcomes, catalog = dict[str, _Outcome](), writer.catalog
        sizes = {each: sum(file.stat.st_size for file in places.by_series[each].files.values()) for each in pending}
        for series, outcome in in_parallel(_Capturer(writer, places, pending), pending, sizes.__getitem__):
            if isinstance(outcome, ChangedError):  # Claude is writing it, and the next run takes it
                continue
            if isinstance(outcome, Exception):
                result.failed[str(MemoryId(series, 0))] = explain(outcome)
                context.log("capture failed", memory=series, trace=outcome.__notes__)
            else:
                outcomes[series] = outcome
                result.skipped |= outcome.skipped
        new = [each.packed for each in outcomes.values() if each.packed and each.packed.staged]
        # A version whose snapshot was damaged or lost has been written again under its id.
        lost = {each.session: each for each in catalog.lost}
        pack.commit(writer, new, [marks.replaced(lost[e.meta.id], e.snapshot) for e in new if e.meta.id in lost])
        places.remember({series: each.seen for series, each in outcomes.items()})
        if new:
            result.written = [each.meta.id for each in new]
            context.log("archived", memory=result.written)
    return result


class _Capturer:
    """Packs one place at a time. It runs in forked processes, so it looks everything up first."""

    def __init__(self, writer: Writer, places: LivePlaces, pending: list[str]) -> None:
        catalog, self._packer, self._places = writer.catalog, pack.Packer(writer), places
        self._digest, self._unforgotten = (
            writer.context.keys.digest,
            {each: places.unforgotten(each) for each in pending},
        )
        self._projects = {each: places.projects.of_folder(places.by_series[each].place.folder) for each in pending}
        self._moves = writer.context.moves
        self._present = by_series(catalog.sessions)
        self._lost = {each.session for each in catalog.lost}
        trashed = (each.session for each in (*writer.context.folder.snapshots(TRASH), *catalog.missing))
        marked = (name.partition(".")[0] for name in catalog.marks.names)
        self._used = by_series([*catalog.sessions, *trashed, *marked, *(each.version for each in places.seen.values())])

    def __call__(self, series: str) -> _Outcome:
        live = self._places.by_series[series]
        with work_limit(sum(file.stat.st_size for file in live.files.values())):
            return self._capture(series, live)

    def _capture(self, series: str, live: LiveMemory) -> _Outcome:
        stamp, wanted = self._places.stamp(series), self._unforgotten[series]
        notes = {path: [data] for path, data in live.read().items() if path in wanted}
        seen = self._places.seen.get(series, _Seen(stamp))
        if not any(data.strip() for (data,) in notes.values()):
            kept = seen if self._places.is_held(seen.version) else _Seen(stamp)
            return _Outcome(msgspec.structs.replace(kept, stamp=stamp), live.skipped)

        redacted = redacting.redact(redacting.scan(self._packer.redactor, notes), notes)
        content = self._digest(repr([(each.path, each.blake3) for each in redacted.entries]))
        latest = str(self._present.get(series, [""])[-1])
        previous = next((each.meta for each in self._packer.readable_heads(latest) if each.meta.is_signed), None)
        if previous and previous.files == redacted.entries:
            return _Outcome(_Seen(stamp, latest, content, previous.ended), live.skipped)
        if seen.content == content and self._places.is_held(seen.version):
            return _Outcome(msgspec.structs.replace(seen, stamp=stamp), live.skipped)

        if seen.content == content and seen.version in self._lost:
            version, date = seen.version, seen.date
        else:
            version, date = self._next_id(series), _date(live, redacted, previous.ended if previous else seen.date)
        project = self._projects[series] or (previous.project if previous else "")
        changes = self._places.changes
        origin = pack.Origin(
            str(changes.claude_dir),
            date,
            project=project,
            repository=find_repository(project),
            kind="memory",
            secrets=self._earlier_secrets(redacted),
            host=os.uname().nodename,
            from_sources=changes.is_source,
            moves=self._moves.leading_to(project),
        )
        return _Outcome(
            _Seen(stamp, version, content, date), live.skipped, self._packer.pack(version, redacted, origin)
        )

    def _earlier_secrets(self, redacted: Redacted) -> list[RemovedSecret]:
        """A note that was restored has markers, and the version that it came from lists what they stand for."""
        marked = (path for path, file in redacted.files.items() if file.earlier_kinds)
        listed = (secret for path in marked for secret in self._secrets_by_path.get(path, ()))
        return list({secret.fingerprint: secret for secret in listed}.values())

    @cached_property
    def _secrets_by_path(self) -> dict[str, list[RemovedSecret]]:
        found: dict[str, list[RemovedSecret]] = {}
        ids = (str(each) for series in self._present.values() for each in series)
        heads = (head for each in ids for head in self._packer.readable_heads(each))
        for meta in (head.meta for head in heads if head.meta.is_signed and head.meta.secrets):
            for entry in meta.files:
                key = layout.file_key(entry.path)
                found.setdefault(entry.path, []).extend(each for each in meta.secrets if key in each.lines)
        return found

    def _next_id(self, series: str) -> str:
        used = {each.number for each in self._used.get(series, ())}
        number = max((each for each in used if each < _HIGHEST_NUMBER), default=0) + 1
        while number in used:
            number += 1
        return str(MemoryId(series, number))


def _date(live: LiveMemory, redacted: Redacted, previous: int) -> int:
    """When the newest note was written. If that does not explain the change, as after a deletion, it is now."""
    written, now = int(max(live.files[path].stat.st_mtime for path in redacted.files)), int(time.time())
    return written if previous < written <= now else now
