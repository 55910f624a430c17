"""Choose which sessions to prune, and move them to the trash."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from archive.context import Context
from archive.maintenance.clock_guard import steady_time
from archive.memory_ids import is_memory
from archive.snapshots.deletion import apply_marks
from archive.snapshots.memory_versions import newest_of_each_series
from archive.snapshots.trash_contents import trash_contents
from archive.snapshots.writer import Writer
from archive.store.names import Snapshot
from archive.units import HOUR


class Candidate(NamedTuple):
    ended: int
    session: str
    size: int  # superseded snapshots will soon be deleted, and do not count
    newest: Snapshot
    pinned: bool  # by the user, or because it is the newest version of some memory


def candidates(context: Context, sessions: Iterable[str]) -> list[Candidate]:
    catalog, newest_memory = context.catalog, newest_of_each_series(context)
    return [
        Candidate(
            ended=catalog.sessions[session][-1].ended,
            session=session,
            size=sum(map(context.folder.size, catalog.heads(session))),
            newest=catalog.sessions[session][-1],
            pinned=session in catalog.marks.pinned or session in newest_memory,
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
    now = max([now, *(int(each.since) + 1 for each in trash_contents(context) if each.since < now + HOUR)])
    writer.mark([catalog.marks.prune(each, records[each.name], now) for each in snapshots])
    apply_marks(writer)
    with context.manifest.updating_activity() as activity:
        activity.withheld_prune = activity.withheld_from_elsewhere = 0  # the next daily run looks again
    return chosen


def prune_by_settings(writer: Writer, now: float) -> list[str]:
    """Apply `keep` and `max_size`, and return the sessions that were pruned.

    Nobody is watching, and the clock or the setting may be wrong. So the newest session always stays, and a prune
    of more than half of the sessions waits until the user runs it. So does the first prune of sessions that
    another machine captured. Until then those take up no room, or a large forged one could push ours out.
    """
    context, manifest = writer.context, writer.context.manifest
    keep, max_size = context.settings.keep, context.settings.max_size
    everything = sorted(candidates(context, writer.catalog.sessions)) if keep or max_size else []
    is_confirmed = manifest.activity().may_prune_from_elsewhere
    theirs = manifest.from_elsewhere.read() if everything and not is_confirmed else set()
    conversations = [each for each in everything if not is_memory(each.session)]

    def chosen_from(some: Iterable[Candidate]) -> list[Candidate]:
        return choose(some, now - keep if keep else None, max_size)

    wanted, allowed = chosen_from(everything), chosen_from(each for each in everything if each.session not in theirs)
    number = sum(not is_memory(each.session) for each in wanted)
    is_most = number > max(len(conversations) / 2, 1)
    wanted, allowed = ([each for each in some if [each] != conversations[-1:]] for some in (wanted, allowed))
    pruned = prune(writer, allowed) if allowed and not is_most else []
    with manifest.updating_activity() as activity:
        activity.withheld_prune = number * is_most
        activity.withheld_from_elsewhere = 0 if is_most else len(wanted) - len(allowed)
    return [each.session for each in pruned]


def allow_pruning_from_elsewhere(context: Context) -> None:
    with context.manifest.updating_activity() as activity:
        activity.may_prune_from_elsewhere = 1


def withheld_prune(context: Context) -> tuple[str, str] | None:
    """If an automatic prune is waiting for confirmation, what to tell the user: a cause and a remedy."""
    activity = context.manifest.activity()
    if not (context.settings.keep or context.settings.max_size):
        return None
    if number := activity.withheld_prune:
        return (
            f"The settings would prune {number:,} sessions, which is most of the archive, so none was pruned.",
            "Check the clock and config.toml. To see them and go ahead, run `archive prune`.",
        )
    if activity.withheld_from_elsewhere:
        return (
            "The settings would prune sessions that another machine archived. They stay until you confirm that once.",
            "Run `archive prune` to see them and confirm. A prune applies to every machine.",
        )
    return None
