"""One run of the main job: capture all that changed, then tidy up. The worker and `archive sync` share it."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from archive.capture.changes import ChangeDetector
from archive.claude.files.live import find_sessions
from archive.context import Context
from archive.maintenance.daily import keep_house
from archive.progress import Progress, no_progress
from archive.setup import hook_activity, startup_warning
from archive.snapshots.merge import merge_pending
from archive.store.names import Snapshot

ROUNDS = 3  # for sessions whose files moved or shrank while they were read


@dataclass
class Synced:
    live: set[str] = field(default_factory=set)
    pruned: list[str] = field(default_factory=list)  # by the retention in the settings
    written: list[Snapshot] = field(default_factory=list)
    size: int = 0
    passed_over: int = 0  # side files that are links, or may not be read
    failed: dict[str, str] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)  # sessions that failed before, and are no longer live
    unreadable: list[str] = field(default_factory=list)  # project folders


def sync(context: Context, ended: Collection[str] | None = None, progress: Progress = no_progress) -> Synced:
    """A hook gives the sessions that just `ended`, and its run passes over others that can wait."""
    result, abandoned = Synced(), hook_activity.abandoned_tickets(context.dirs.state)
    context.recipients  # noqa: B018 (the wrong key is refused even when nothing has changed)
    context.check_rules()
    # The run that failed may have been told of a session's end, so after one nothing is left to wait.
    patient = ended is not None and not abandoned and not startup_warning.posted(context.dirs.state)
    with context.writing():
        changing = _capture_all(context, result, ended if patient else None, progress)
        for _ in range(ROUNDS - 1):
            changing = changing and _capture_all(context, result, None, no_progress, changing)
        result.failed |= dict.fromkeys(changing, "Its files kept changing while they were being read.")
        result.pruned = keep_house(context)  # it may make room, so it comes before all that a full disk stops
        if ended is None:  # the user is here to be told, and that is all that can be done
            result.gone = context.manifest.failures().keys() - result.live
        context.manifest.set_failures(result.failed, result.gone)
        facts = {"scanned": time.time(), "unreadable": len(result.unreadable)}
        context.manifest.note(facts | ({"captured": time.time()} if result.written else {}))
        merge_pending(context)
    for ticket in abandoned:  # their work is done now
        ticket.unlink(missing_ok=True)
    return result


def _capture_all(
    context: Context,
    result: Synced,
    ended: Collection[str] | None,
    progress: Progress,
    only: Collection[str] = (),
) -> set[str]:
    """Returns the sessions that changed under our hands."""
    changes, result.unreadable = ChangeDetector(context), []
    sessions = list(find_sessions(context.dirs.claude, result.unreadable))
    held = context.manifest.held(changes.claude)
    behind = changes.waiting(sessions, held)
    waiting = [each for each in behind if ended is None or each.live.id in ended or not each.can_wait]
    waiting = [each for each in waiting if not only or each.live.id in only]
    live = result.live = {each.id for each in sessions}
    safe, changing = live - {each.live.id for each in behind}, set[str]()
    if waiting:
        from archive.capture.sessions import capture  # a run with nothing to do is spared the imports

        captured = capture(context, changes, waiting, progress)
        result.written += captured.written
        result.size += captured.size
        result.passed_over += captured.passed_over
        result.failed |= captured.failed
        safe |= {each.live.id for each in waiting} - captured.failed.keys()
        changing = captured.changing
    context.manifest.release(changes.claude, held.keys() - live)
    context.manifest.set_failures({}, safe)
    return changing
