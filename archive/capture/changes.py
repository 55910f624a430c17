"""Decides which live sessions have changed since they were archived, from names, sizes and times alone."""

import os
import time
from collections.abc import Container, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

import msgspec

from archive.capture.exclusion import is_excluded
from archive.claude.files.live import LiveFile, LiveSession, Scan, find_plans, scan
from archive.claude.files.sources import find_sources
from archive.context import Context
from archive.store.capture_record import CaptureRecord, SkippedAsPruned
from archive.store.catalog import Catalog
from archive.store.manifest import CaptureRecords
from archive.units import HOUR, MINUTE

RUNNING = 10 * MINUTE  # a session that was written to this recently is probably still running


class PendingSession(msgspec.Struct, frozen=True):
    live: LiveSession
    earlier: list[CaptureRecord]  # its earlier captures, one for each project folder

    @property
    def is_running(self) -> bool:
        return abs(time.time() - self.live.modified) < RUNNING

    @property
    def can_wait(self) -> bool:
        """A long session is not archived again every time that another one starts or ends."""
        return self.is_running and any(0 <= time.time() - record.time < HOUR for record in self.earlier)


def is_valid(record: CaptureRecord, catalog: Catalog) -> bool:
    """Whether its snapshots still exist, or the prune for which the files were skipped still applies."""
    if isinstance(record.snapshot, SkippedAsPruned):
        return catalog.marks.is_removed(record.snapshot)
    return catalog.holds(record.snapshot) and all(map(catalog.holds, record.others))


class ChangeDetector:
    """Compares one Claude Code folder with what the manifest remembers of it."""

    def __init__(self, context: Context, claude_dir: Path) -> None:
        self._context, self.claude_dir = context, claude_dir
        self.is_source = claude_dir != context.dirs.claude
        self.digest = cache(context.keys.digest)

    def scan(self, only: Container[str] | None = None) -> Scan:
        return scan(self.claude_dir, only, follow_links=not self.is_source)

    def records(self, sessions: Iterable[str] | None = None) -> CaptureRecords:
        return self._context.manifest.captures(self.digest(str(self.claude_dir)), sessions)

    def remember(self, records: Iterable[tuple[str, CaptureRecord]]) -> None:
        """Each record comes with the name of its project folder."""
        by_folder = ((self.digest(folder), record) for folder, record in records)
        self._context.manifest.record_captures(self.digest(str(self.claude_dir)), by_folder)

    def drop(self, sessions: Iterable[str]) -> None:
        self._context.manifest.drop_captures(self.digest(str(self.claude_dir)), sessions)

    @cached_property
    def plans(self) -> dict[bytes, dict[str, LiveFile]]:
        """By the digest of their slug, because a slug begins with words of the first prompt."""
        found = find_plans(self.claude_dir, follow_links=not self.is_source)
        return {self.digest(slug): files for slug, files in found.items()}

    def with_plans(self, live: LiveSession, slugs: Iterable[bytes]) -> dict[str, LiveFile]:
        return live.files | {path: file for slug in slugs for path, file in self.plans.get(slug, {}).items()}

    def stamp(self, files: Mapping[str, LiveFile]) -> bytes:
        # Unlike the modification time, the change time cannot be set back.
        stats = [
            (path, file.stat.st_size, file.stat.st_mtime_ns, file.stat.st_ctime_ns) for path, file in files.items()
        ]
        return self._context.keys.digest(repr(sorted(stats)))

    def is_archived(self, live: LiveSession, records: CaptureRecords) -> bool:
        last = records.get(live.id, {}).get(self.digest(live.folder))
        return bool(
            last
            and last.stamp == self.stamp(self.with_plans(live, last.slugs))
            and is_valid(last, self._context.catalog)
        )

    def pending(self, sessions: list[LiveSession], records: CaptureRecords) -> list[PendingSession]:
        forgotten = self._context.catalog.marks.forgotten
        return [
            PendingSession(live, list(records.get(live.id, {}).values()))
            for live in sessions
            if not self.is_archived(live, records)
            and live.size
            and live.id not in forgotten
            and not is_excluded(self._context, live)
        ]


def change_detectors(context: Context) -> list[ChangeDetector]:
    """One for Claude Code's own folder, and then one for each folder that `sources` names."""
    own = context.dirs.claude
    sources = [each for each in find_sources(context.settings.sources) if str(each) != os.path.realpath(own)]
    return [ChangeDetector(context, each) for each in (own, *sources)]
