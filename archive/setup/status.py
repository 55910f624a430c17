"""Is everything safe? Nothing here asks for the private key or changes the archive."""

import os
import time
from dataclasses import dataclass, field

from archive.capture.changes import PendingSession, change_detectors
from archive.capture.memory import LivePlaces
from archive.claude.files.live import Scan
from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.arrivals import removed_elsewhere
from archive.memory_ids import is_memory
from archive.recall.secrets.key_count import count_plaintext_keys
from archive.setup import hook_check, problems, startup_warning
from archive.setup.advice import about_plaintext, advice
from archive.setup.problems import Problem
from archive.store.folder import TRASH
from archive.system.dirs import Dirs, pretty
from archive.units import DAY, count


@dataclass
class Waiting:
    id: str
    days_left: float  # until Claude Code may delete it
    running: bool


@dataclass
class Status:
    claude_dir: str
    hooks_installed: bool
    hooks_allowed: bool
    cleanup_period_days: int
    cleanup_period_source: str | None
    archive: str | None = None
    sessions: int = 0
    memory_versions: int = 0
    snapshots: int = 0
    bytes: int = 0
    in_trash: int = 0
    removed_elsewhere: bool = False  # some of the trash was not put there by this machine
    last_capture: float | None = None
    last_scan: float | None = None
    sources: list[str] = field(default_factory=list)  # the folders that the setting matches
    live: int = 0
    left_out: int = 0  # live, but excluded, pruned or forgotten
    waiting: list[Waiting] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    not_archived: list[str] = field(default_factory=list)  # files that belong to no session, links and the like
    plaintext_keys: int = 0  # distinct keys of known vendors in Claude Code's own files
    key_backed_up: bool = False
    mirror: str | None = None
    last_mirror: float | None = None
    problems: list[Problem] = field(default_factory=list)
    advice: list[Problem] = field(default_factory=list)


def status(dirs: Dirs) -> Status:
    policy, broken = hook_check.policy_here(dirs), hook_check.installation_problem(dirs)
    source = str(policy.cleanup_source) if policy.cleanup_source else None
    found = Status(str(dirs.claude), not broken, not policy.blocked, policy.cleanup_days, source)
    if policy.blocked:
        found.problems.append(hook_check.blocked_problem(policy.blocked))
    elif broken:
        found.problems.append(broken)
    else:
        found.advice += hook_check.outdated_advice(dirs)
    try:
        _look_at_archive(Context(dirs, unattended=True), found)
    except ArchiveError as error:
        found.problems.append(Problem(error.cause, error.remedy))
    found.problems += hook_check.worker_problems(dirs)
    if not found.problems and (message := startup_warning.posted(dirs.state)):
        found.problems.append(Problem(f"At the last run, {message[0].lower()}{message[1:]}", "Run `archive sync`."))
    return found


def _look_at_archive(context: Context, found: Status) -> None:
    catalog, activity = context.catalog, context.manifest.activity()
    found.archive = str(context.folder.root)
    found.sessions, found.snapshots = len(catalog.conversations), len(catalog.present)
    found.memory_versions = len(catalog.sessions) - found.sessions
    found.bytes = sum(map(context.folder.size, catalog.present))
    found.removed_elsewhere = bool(removed_elsewhere(context))
    found.in_trash = len(
        {snapshot.session for snapshot in context.folder.snapshots(TRASH) if not is_memory(snapshot.session)}
    )
    found.last_capture, found.last_scan = activity.last_capture or None, activity.last_scan or None
    found.mirror, found.last_mirror = context.settings.mirror or None, activity.last_mirror or None
    found.failed = list(context.manifest.failures())
    found.key_backed_up = context.keys.is_backed_up
    found.problems += problems.problems(context)
    _look_at_live_files(context, found)
    context.open_own_rules()
    found.advice += [*about_plaintext(found.plaintext_keys), *advice(context)]


def _look_at_live_files(context: Context, found: Status) -> None:
    archived, files, waiting = set(context.catalog.sessions), Scan(), list[PendingSession]()
    is_memory_behind = False
    for changes in change_detectors(context):
        more = changes.scan()
        waiting += changes.pending(more.sessions, records := changes.records())
        if not changes.is_source:
            found.plaintext_keys = count_plaintext_keys(context, changes, more.sessions, records, quick=True)
        files.sessions += more.sessions
        files.unreadable += more.unreadable
        skipped = (name for each in more.sessions if each.id in archived for name in each.skipped)
        files.unrecognized += [*more.unrecognized, *(str(changes.claude_dir / name) for name in skipped)]
        files.unrecognized += (
            file.path
            for each in more.sessions
            if each.id in archived
            for file in each.files.values()
            if not os.access(file.path, os.R_OK) and os.path.exists(file.path)
        )
        files.unrecognized += (places := LivePlaces(context, changes, more.sessions)).not_archived()
        is_memory_behind = is_memory_behind or places.is_behind()
        found.sources += [str(changes.claude_dir)] * changes.is_source
    live = files.sessions
    found.live = len({each.id for each in live})
    found.left_out = len({each.id for each in live if each.size} - {each.live.id for each in waiting} - archived)
    for each in sorted(waiting, key=lambda each: each.live.modified):
        days_left = max(found.cleanup_period_days - (time.time() - each.live.modified) / DAY, 0)
        found.waiting.append(Waiting(each.live.id, round(days_left, 1), each.is_running))
    # A session in progress is always a little ahead of its snapshot.
    if behind := {each.live.id for each in waiting if not (each.is_running and each.earlier)} - set(found.failed):
        cause = f"{count(len(behind), 'live session')} {'is' if len(behind) == 1 else 'are'} not archived yet."
        found.problems.append(Problem(cause, "Run `archive sync`."))
    # The end of a session that is running will archive the notes that it wrote.
    if is_memory_behind and not any(each.is_running for each in waiting) and not any(map(is_memory, found.failed)):
        found.problems.append(Problem("Some of Claude's memory is not archived yet.", "Run `archive sync`."))
    if not context.manifest.activity().unreadable_folders:  # or the last run has reported them already
        found.problems += (
            Problem(f"{pretty(folder)} cannot be read, so its sessions are not archived.", "Fix its permissions.")
            for folder in files.unreadable
        )
    found.not_archived = sorted(set(files.unrecognized))
