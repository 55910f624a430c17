"""Choose which sessions to prune, and move them to the trash."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from archive.context import Context
from archive.maintenance.clock_guard import steady_time
from archive.maintenance.trash import trash_contents
from archive.snapshots.deletion import apply_marks
from archive.snapshots.writer import Writer
from archive.store.names import Snapshot
from archive.units import DAY, HOUR


class Candidate(NamedTuple):
    ended: int
    session: str
    size: int  # superseded snapshots will soon be deleted, and do not count
    newest: Snapshot
    pinned: bool


def candidates(context: Context, sessions: Iterable[str]) -> list[Candidate]:
    catalog = context.catalog
    return [
        Candidate(
            ended=catalog.sessions[session][-1].ended,
            session=session,
            size=sum(map(context.folder.size, catalog.heads(session))),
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


def prune(writer: Writer, chosen: Sequence[Candidate]) -> list[Candidate]:
    """Move sessions to the trash, except any that has grown or been pinned since it was chosen."""
    context, catalog = writer.context, writer.catalog
    newest = {session: snapshots[-1] for session, snapshots in catalog.sessions.items()}
    chosen = [
        each for each in chosen if newest.get(each.session) == each.newest and each.session not in catalog.marks.pinned
    ]
    snapshots = [snapshot for each in chosen for snapshot in catalog.sessions[each.session]]
    records = {snapshot.name: catalog.rows[snapshot.name].records or 0 for snapshot in snapshots}
    if context.access.can_read():
        described, _ = catalog.describe(each for each in snapshots if not records[each.name])
        records |= {snapshot.name: meta.records for found in described.values() for snapshot, meta in found}
    # A clock that is behind must not shorten the week in the trash. The time also tells one prune from the next.
    now = int(max(time.time(), steady_time(context, time.time())))
    now = max([now, *(each.time + 1 for each in trash_contents(context).values() if each.time < now + HOUR)])
    writer.mark([catalog.marks.prune(each, records[each.name], now) for each in snapshots])
    apply_marks(writer)
    with context.manifest.updating_activity() as activity:
        activity.withheld_prune = 0  # the next daily run looks again
    return chosen


def prune_by_settings(writer: Writer, now: float) -> list[str]:
    """Apply `keep` and `max_size`, and return the sessions that were pruned.

    Nobody is watching, and the clock or the setting may be wrong. So the newest session always stays, and
    a prune of more than half of the sessions waits until the user runs it.
    """
    context = writer.context
    keep, max_size = context.settings.keep, context.settings.max_size
    sessions = sorted(candidates(context, writer.catalog.sessions)) if keep or max_size else []
    chosen = choose(sessions, now - keep if keep else None, max_size)
    is_withheld = len(chosen) > max(len(sessions) / 2, 1)
    with context.manifest.updating_activity() as activity:
        activity.withheld_prune = len(chosen) * is_withheld
    chosen = [each for each in chosen if each != sessions[-1] and not is_withheld]
    return [each.session for each in prune(writer, chosen)] if chosen else []


def withheld_prune(context: Context) -> tuple[str, str] | None:
    """If an automatic prune is waiting for confirmation, what to tell the user: a cause and a remedy."""
    keep, max_size = context.settings.keep, context.settings.max_size
    if not (number := context.manifest.activity().withheld_prune) or not (keep or max_size):
        return None
    age = (
        f" --older-than {keep // DAY}d" if keep and not keep % DAY else f" --older-than {keep // HOUR}h" if keep else ""
    )
    size = f" --max-size {max_size}b" if max_size else ""
    return (
        f"The settings would prune {number:,} sessions, which is most of the archive, so none was pruned.",
        f"Check the clock and config.toml. To go ahead, run `archive prune{age}{size}`.",
    )
