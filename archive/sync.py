"""One run: capture everything that changed, then do maintenance. The worker and `archive sync` share it."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from archive.capture.changes import ChangeDetector
from archive.capture.sessions import capture
from archive.claude.files.live import scan
from archive.context import Context
from archive.maintenance.arrivals import process_arrivals
from archive.maintenance.daily import run_daily_maintenance
from archive.progress import Progress, no_progress
from archive.setup import hook_activity, startup_warning
from archive.snapshots.deletion import limit_superseded
from archive.snapshots.join_parents import join_parents
from archive.snapshots.merge import merge_pending
from archive.snapshots.writer import Writer, writing
from archive.store.names import Snapshot

ROUNDS = 3  # for sessions whose files moved or shrank while they were read


@dataclass
class Synced:
    live: set[str] = field(default_factory=set)
    pruned: list[str] = field(default_factory=list)  # because of `keep` or `max_size`
    written: list[Snapshot] = field(default_factory=list)
    size: int = 0
    skipped: int = 0  # side files that are links, or may not be read
    failed: dict[str, str] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)  # sessions that failed before, and are no longer live
    unreadable: list[str] = field(default_factory=list)  # folders


def sync(context: Context, ended: Collection[str] | None = None, progress: Progress = no_progress) -> Synced:
    """A hook names the sessions that just `ended`. Its run skips running sessions that can wait."""
    result, abandoned = Synced(), hook_activity.abandoned_tickets(context.dirs.state)
    context.access.recipients()  # the wrong key is refused even when nothing has changed
    context.open_own_rules()
    # A run that failed may have been told of a session's end, so after a failure nothing is left to wait.
    patient = ended is not None and not abandoned and not startup_warning.posted(context.dirs.state)
    with writing(context) as writer:
        changing = _capture_all(writer, result, ended if patient else None, progress)
        for _ in range(ROUNDS - 1):
            changing = changing and _capture_all(writer, result, None, no_progress, changing)
        result.failed |= dict.fromkeys(changing, "Its files kept changing while they were being read.")
        result.pruned = run_daily_maintenance(writer)  # it may free space, so it comes before what a full disk stops
        if ended is None:  # the user is here to be told, and nothing more can be done
            result.gone = context.manifest.failures().keys() - result.live
        context.manifest.set_failures(result.failed, result.gone)
        with context.manifest.updating_activity() as activity:
            activity.last_scan, activity.unreadable_folders = time.time(), len(result.unreadable)
            activity.last_capture = time.time() if result.written else activity.last_capture
        consolidate(writer, result.live)
    for ticket in abandoned:  # their work is done now
        ticket.unlink(missing_ok=True)
    return result


def consolidate(writer: Writer, live: set[str]) -> None:
    """Reduce each session to as few snapshots as possible. Most of this needs the private key."""
    process_arrivals(writer)
    join_parents(writer, live)
    merge_pending(writer)
    limit_superseded(writer)


def _capture_all(
    writer: Writer, result: Synced, ended: Collection[str] | None, progress: Progress, only: Collection[str] = ()
) -> set[str]:
    """Returns the sessions that changed while they were read."""
    changes = ChangeDetector(writer.context, writer.context.dirs.claude)
    found, records = scan(changes.claude_dir), changes.records()
    result.live, result.unreadable = {each.id for each in found.sessions}, found.unreadable
    behind = changes.pending(found.sessions, records)
    pending = [each for each in behind if ended is None or each.live.id in ended or not each.can_wait]
    pending = [each for each in pending if not only or each.live.id in only]
    safe, changing = result.live - {each.live.id for each in behind}, set[str]()
    if pending:
        captured = capture(writer, changes, pending, progress)
        result.written += captured.written
        result.size += captured.size
        result.skipped += captured.skipped
        result.failed |= captured.failed
        safe |= {each.live.id for each in pending} - captured.failed.keys()
        changing = captured.changing
    changes.drop(records.keys() - result.live)
    writer.context.manifest.set_failures({}, safe)
    return changing
