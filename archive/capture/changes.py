"""Which live sessions the archive does not hold as they are now. Told from names, sizes and times alone."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property

from archive.claude.files import layout
from archive.claude.files.live import LiveFile, LiveSession, find_plans
from archive.context import Context
from archive.store.manifest import CaptureRecord
from archive.system.dirs import comparable, is_within
from archive.units import HOUR, MINUTE

RUNNING = 10 * MINUTE


@dataclass(frozen=True)
class PendingSession:
    live: LiveSession
    held: list[CaptureRecord]  # what is held of it, from any project folder

    @property
    def is_running(self) -> bool:
        return abs(time.time() - self.live.transcript.stat.st_mtime) < RUNNING

    @property
    def can_wait(self) -> bool:
        """A long session is not archived again each time that another one starts or ends."""
        return self.is_running and any(0 <= time.time() - held.time < HOUR for held in self.held)


class ChangeDetector:
    """One Claude Code folder, as the manifest knows it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.digest = cache(context.keys.digest)
        self.claude = self.digest(str(context.dirs.claude))

    @cached_property
    def plans(self) -> dict[bytes, dict[str, LiveFile]]:
        """By the digest of their slug, which begins with words of the first prompt."""
        return {self.digest(slug): files for slug, files in find_plans(self._context.dirs.claude).items()}

    def with_plans(self, live: LiveSession, slugs: Iterable[bytes]) -> dict[str, LiveFile]:
        return live.files | {path: file for slug in slugs for path, file in self.plans.get(slug, {}).items()}

    def stamp(self, files: Mapping[str, LiveFile]) -> bytes:
        # The time of the last change, unlike that of modification, cannot be set back.
        stats = [
            (path, file.stat.st_size, file.stat.st_mtime_ns, file.stat.st_ctime_ns) for path, file in files.items()
        ]
        return self._context.keys.digest(repr(stats))

    def stands(self, held: CaptureRecord) -> bool:
        """Files that were passed over for a prune count as held only until that is undone."""
        catalog = self._context.catalog
        if not held.snapshot.name:
            return catalog.marks.is_removed(held.snapshot)
        return catalog.holds(held.snapshot) and all(map(catalog.holds, held.others))

    def is_held(self, live: LiveSession, held: Mapping[str, dict[bytes, CaptureRecord]]) -> bool:
        last = held.get(live.id, {}).get(self.digest(live.folder))
        return bool(last and last.stamp == self.stamp(self.with_plans(live, last.slugs)) and self.stands(last))

    def waiting(
        self, sessions: list[LiveSession], held: Mapping[str, dict[bytes, CaptureRecord]]
    ) -> list[PendingSession]:
        forgotten = self._context.catalog.marks.forgotten
        return [
            PendingSession(live, list(held.get(live.id, {}).values()))
            for live in sessions
            if not self.is_held(live, held)
            and live.size
            and live.id not in forgotten
            and not is_excluded(self._context, live)
        ]


def is_excluded(context: Context, live: LiveSession) -> bool:
    if not context.settings.exclude:
        return False
    from archive.claude.files.reading import ChangedError, chunks
    from archive.claude.transcript.records import first_value

    try:
        project = first_value(chunks(live.transcript, 64 << 10), "cwd")
    except (OSError, ChangedError):
        project = None
    return excludes(context, project or "", live.folder)


def excludes(context: Context, project: str, folder: str) -> bool:
    """A folder's name stands for many paths, so it decides only where `project` does not account for it."""
    for pattern in context.settings.exclude:
        for place in {pattern, os.path.realpath(pattern) if pattern.startswith("/") else pattern}:
            if is_within(project, place) or fnmatchcase(comparable(project), comparable(place) + "*"):
                return True
            if folder == layout.folder_name(place) != layout.folder_name(project):
                return True
    return False
