"""How long sessions live: pruning, the trash, pins and forgetting."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from archive.context import Context
from archive.maintenance.clock_guard import steady_time
from archive.snapshots.verify import stored_size
from archive.store import marks
from archive.store.folder import DAMAGED, TRASH, Staged
from archive.store.names import Snapshot
from archive.units import DAY, HOUR

TRASH_DAYS = 7


class Candidate(NamedTuple):
    ended: int
    session: str
    size: int  # superseded snapshots are on their way out, and do not count
    newest: Snapshot
    pinned: bool


def candidates(context: Context, sessions: Iterable[str]) -> list[Candidate]:
    catalog = context.catalog
    return [
        Candidate(
            ended=catalog.sessions[session][-1].ended,
            session=session,
            size=sum(stored_size(context, head) for head in catalog.heads(session)),
            newest=catalog.sessions[session][-1],
            pinned=session in catalog.marks.pinned,
        )
        for session in sessions
    ]


def choose(sessions: Iterable[Candidate], before: float | None, max_size: int | None) -> list[Candidate]:
    """Those that ended `before`, and then the oldest until the rest fit. With no rule, none."""
    oldest_first, chosen = sorted(sessions), []
    size = sum(each.size for each in oldest_first)
    for each in oldest_first:
        too_old, too_large = (before is not None and each.ended < before, max_size is not None and size > max_size)
        if (too_old or too_large) and not each.pinned:
            chosen.append(each)
            size -= each.size
    return chosen


def prune(context: Context, chosen: Sequence[Candidate]) -> list[Candidate]:
    """Move sessions to the trash, but for any that grew or was pinned since it was chosen. Needs the write lock."""
    catalog = context.catalog
    newest = {session: snapshots[-1] for session, snapshots in catalog.sessions.items()}
    chosen = [
        each for each in chosen if newest.get(each.session) == each.newest and each.session not in catalog.marks.pinned
    ]
    snapshots = [snapshot for each in chosen for snapshot in catalog.sessions[each.session]]
    records = {snapshot.name: catalog.rows[snapshot.name].records or 0 for snapshot in snapshots}
    if context.can_read():
        described, _ = catalog.describe(each for each in snapshots if not records[each.name])
        records |= {snapshot.name: meta.records for found in described.values() for snapshot, meta in found}
    # A clock that is behind must not shorten the week, and the time is also what tells one prune from the next.
    now = int(max(time.time(), steady_time(context, time.time())))
    now = max([now, *(each.time + 1 for each in _trash(context).values() if each.time < now + HOUR)])
    context.folder.mark([catalog.marks.prune(each, records[each.name], now) for each in snapshots])
    context.settle()
    return chosen


def _trash(context: Context) -> dict[Snapshot, marks.Pruning]:
    pruned = context.catalog.marks.pruned
    return {each: pruned[each.hash] for each in context.folder.snapshots(TRASH) if each.hash in pruned}


def last_prune(context: Context) -> list[Snapshot]:
    trash = _trash(context)
    last = max((pruning.time for pruning in trash.values()), default=0)
    return [snapshot for snapshot, pruning in trash.items() if pruning.time == last]


def undo_prune(context: Context) -> list[Snapshot]:
    with context.writing():
        snapshots = last_prune(context)
        context.folder.mark(context.catalog.marks.unprune({snapshot.session for snapshot in snapshots}))
        context.settle()
    return snapshots


def replace_in_trash(context: Context, old: Snapshot, new: Staged) -> None:
    """The new one is marked as pruned before it appears, or it would bring the session back. Settle afterwards."""
    found = context.catalog.marks
    pruning = found.pruned[old.hash]
    context.folder.mark([found.prune(new.snapshot, pruning.records, pruning.time)])
    context.folder.publish([new])
    context.folder.mark([marks.replaced(old, new.snapshot)])
    context.folder.delete([old], TRASH)


def empty_trash(context: Context, now: float) -> list[Snapshot]:
    due = [snapshot for snapshot, pruning in _trash(context).items() if pruning.time <= now - TRASH_DAYS * DAY]
    context.folder.delete(due, TRASH)
    sessions = {snapshot.session for snapshot in due} - context.catalog.sessions.keys()
    context.folder.delete([each for each in context.folder.snapshots(DAMAGED) if each.session in sessions], DAMAGED)
    return due


def pin(context: Context, sessions: Iterable[str], pinned: bool) -> None:
    with context.writing():
        found = context.catalog.marks
        if pinned:
            context.folder.mark([found.pin(each) for each in sessions if each not in found.pinned])
        else:
            context.folder.mark([name for each in sessions if each in found.pinned for name in found.unpin(each)])
        context.refresh()


def forget(context: Context, sessions: Sequence[str]) -> None:
    """The mark comes first: should we be killed, it keeps scans off and has the next run finish."""
    with context.writing():
        context.folder.mark([marks.forgotten(session) for session in sessions])
        context.settle()
        context.manifest.set_failures({}, sessions)
    context.log("forgot", sessions=sessions)
