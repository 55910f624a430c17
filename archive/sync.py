"""One run: capture everything that changed, then do maintenance. The worker and `archive sync` share it."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import msgspec

from archive.capture.changes import ChangeDetector, change_detectors
from archive.capture.memory import LivePlaces, capture_memory
from archive.capture.rescue import replace_rescued_days, rescue_prompts
from archive.claude.files.live import LiveSession
from archive.context import Context
from archive.maintenance.arrivals import process_arrivals
from archive.maintenance.daily import run_daily_maintenance
from archive.maintenance.trash import note_warning
from archive.memory_ids import MemoryId, is_memory
from archive.progress import Progress, no_progress
from archive.setup import hook_activity, startup_warning
from archive.snapshots.deletion import limit_superseded
from archive.snapshots.join_parents import join_parents
from archive.snapshots.merge import merge_pending
from archive.snapshots.write_lock import writing
from archive.snapshots.writer import Writer
from archive.store.names import Snapshot
from archive.system.dirs import is_within

ROUNDS = 3  # for sessions whose files moved or shrank while they were read


class Synced(msgspec.Struct):
    live: set[str] = set()
    pruned: list[str] = []  # because of `keep` or `max_size`
    written: list[Snapshot] = []
    size: int = 0
    skipped: int = 0  # side files that are links, or may not be read
    failed: dict[str, str] = {}
    gone: set[str] = set()  # sessions that failed before, and are no longer live
    unreadable: set[str] = set()  # folders, and files such as history.jsonl
    paths: dict[str, str] = {}  # by id, at least of all that failed and has a live file
    memory: list[str] = []  # the ids of the new versions
    skipped_memory: dict[str, str] = {}  # why files were left out, by path
    rescued: list[str] = []  # the sessions of which prompts were rescued


def sync(context: Context, ended: Collection[str] | None = None, progress: Progress = no_progress) -> Synced:
    """A hook names the sessions that just `ended`. Its run skips running sessions that can wait."""
    result, abandoned = Synced(), hook_activity.abandoned_tickets(context.dirs.state)
    context.access.recipients()  # the wrong key is refused even when nothing has changed
    context.open_own_rules()
    # A run that failed may have been told of a session's end, so after a failure nothing is left to wait.
    patient = ended is not None and not abandoned and not startup_warning.posted(context.dirs.state)
    with writing(context) as writer:
        _capture_everything(writer, result, ended, progress, patient=patient)
        note_warning(context, hook_activity.last_interactive_startup(context.dirs.state))
        result.pruned = run_daily_maintenance(writer)  # it may free space, so it comes before what a full disk stops
        if ended is None:  # the user is here to be told, and nothing more can be done
            result.gone = context.manifest.failures().keys() - result.live - result.failed.keys()
        context.manifest.set_failures(result.failed, result.gone)
        with context.manifest.updating_activity() as activity:
            activity.last_scan, activity.unreadable_folders = time.time(), len(result.unreadable)
            activity.last_capture = time.time() if result.written or result.memory else activity.last_capture
        consolidate(writer, result.live, progress)
    for ticket in abandoned:  # their work is done now
        ticket.unlink(missing_ok=True)
    return result


def consolidate(writer: Writer, live: set[str], progress: Progress = no_progress) -> None:
    """Reduce each session to as few snapshots as possible. Most of this needs the private key."""
    process_arrivals(writer)
    join_parents(writer, live)
    merge_pending(writer, progress)
    replace_rescued_days(writer)
    limit_superseded(writer)


def _capture_everything(
    writer: Writer, result: Synced, ended: Collection[str] | None, progress: Progress, *, patient: bool
) -> None:
    """Transcripts come first, because Claude Code's cleanup may be about to delete some."""
    context, folders = writer.context, []
    for changes in change_detectors(context):
        with _noting_unreadable(result, changes):
            sessions, changed, again = _capture_sessions(writer, changes, result, ended if patient else None, progress)
            for _ in range(ROUNDS - 1):
                if again:
                    fresh = ChangeDetector(context, changes.claude_dir)
                    sessions, _, again = _capture_sessions(writer, fresh, result, None, no_progress, again)
            result.failed |= dict.fromkeys(again, "Its files kept changing while they were being read.")
            # A hook's run does not read every project's settings: some may be on a drive that is slow, or not there.
            folders.append((changes, sessions, None if ended is None else changed))
    live = [each for _, sessions, _ in folders for each in sessions]
    result.live = {each.id for each in live}
    for changes, sessions, active in folders:
        with _noting_unreadable(result, changes):
            memory = capture_memory(writer, places := LivePlaces(context, changes, sessions, active))
            result.memory += memory.written
            result.skipped_memory |= memory.skipped
            result.failed |= memory.failed
            result.paths |= {str(MemoryId(series, 0)): str(each.root) for series, each in places.by_series.items()}
            rescued = rescue_prompts(writer, changes, live)
            result.rescued += rescued.sessions
            result.failed |= rescued.failed
    context.manifest.set_failures({}, {*result.rescued, *filter(is_memory, context.manifest.failures())})


@contextmanager
def _noting_unreadable(result: Synced, changes: ChangeDetector) -> Iterator[None]:
    """A container's files often belong to another user. That must not stop the other folders from being archived."""
    try:
        yield
    except PermissionError as error:
        if not is_within(str(error.filename), str(changes.claude_dir)):
            raise
        result.unreadable.add(str(error.filename))


def _capture_sessions(
    writer: Writer,
    changes: ChangeDetector,
    result: Synced,
    ended: Collection[str] | None,
    progress: Progress,
    only: Collection[str] = (),
) -> tuple[list[LiveSession], list[LiveSession], set[str]]:
    """Returns the folder's sessions, those that had changed, and the ids of those that changed while they were read."""
    found, records = changes.scan(), changes.records()
    live = {each.id for each in found.sessions}
    result.unreadable.update(found.unreadable)
    behind = changes.pending(found.sessions, records)
    pending = [each for each in behind if ended is None or each.live.id in ended or not each.can_wait]
    pending = [each for each in pending if not only or each.live.id in only]
    safe, changing = live - {each.live.id for each in behind}, set[str]()
    if pending:
        from archive.capture.sessions import capture  # most runs have nothing to archive

        captured = capture(writer, changes, pending, progress)
        result.written += captured.written
        result.size += captured.size
        result.skipped += captured.skipped
        result.failed |= captured.failed
        result.paths |= {each.live.id: each.live.transcript.path for each in pending if each.live.transcript}
        safe |= {each.live.id for each in pending} - captured.failed.keys()
        changing = captured.changing
    changes.drop(records.keys() - live)
    writer.context.manifest.set_failures({}, safe)
    return found.sessions, [each.live for each in behind], changing
