"""Find damage, and delete superseded snapshots only once their successors are found whole."""

import errno
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from archive.context import Context
from archive.errors import DamagedError, WrongKeyError, explain
from archive.progress import Progress, no_progress
from archive.snapshots.unpack import stream_files
from archive.store.folder import DAMAGED, KEPT, matches_name
from archive.store.names import Snapshot
from archive.system.parallel import in_parallel


@dataclass
class Verdicts:
    whole: list[Snapshot] = field(default_factory=list)
    foreign: list[Snapshot] = field(default_factory=list)  # whole by name, but for another key
    faults: dict[Snapshot, str] = field(default_factory=dict)
    size: int = 0


def stored_size(context: Context, snapshot: Snapshot) -> int:
    try:
        return os.stat(f"{context.folder.root}/{snapshot.name}").st_size
    except FileNotFoundError:
        return 0


def verify(context: Context, snapshots: Sequence[Snapshot], progress: Progress = no_progress) -> Verdicts:
    """Check each name against its bytes and, if the identity is at hand, read to the authenticated end."""
    deep, sizes = context.can_read(), {snapshot: stored_size(context, snapshot) for snapshot in snapshots}
    context.catalog  # noqa: B018 (opened before the fork)

    def check(snapshot: Snapshot) -> None:
        if not context.folder.is_whole(snapshot):
            raise DamagedError("Its bytes do not match its name.")
        for _ in stream_files(context, snapshot) if deep else ():
            pass

    result, total = Verdicts(), sum(sizes.values())
    damaged = {}
    for snapshot, error in in_parallel(check, snapshots, lambda snapshot: 8 * sizes[snapshot]):
        if isinstance(error, WrongKeyError):
            result.foreign.append(snapshot)
        elif error:
            result.faults[snapshot] = error.cause if isinstance(error, DamagedError) else explain(error)
            if isinstance(error, DamagedError) or getattr(error, "errno", None) == errno.EIO:
                damaged[snapshot.name] = False
        else:
            result.whole.append(snapshot)
        result.size += sizes[snapshot]
        progress(result.size, total)
    verdicts = {snapshot.name: True for snapshot in result.whole + result.foreign} | damaged
    context.manifest.set_verified(verdicts, time.time())
    if any(
        context.catalog.rows[name].damaged == whole for name, whole in verdicts.items() if name in context.catalog.rows
    ):
        context.refresh()
    return result


def reinstate(context: Context) -> None:
    """Take back what was set aside as damaged and now matches its name: a failed read may have been passing."""
    folder, catalog = context.folder, context.catalog
    needed = [each for each in folder.snapshots(DAMAGED) if not catalog.holds(each)]
    if whole := [each for each in needed if matches_name(folder.path(each, DAMAGED), each)]:
        folder.move(whole, DAMAGED, KEPT)
        context.refresh()


def retire(context: Context, snapshots: Sequence[Snapshot], settled: float = 0) -> list[Snapshot]:
    """Delete those of the snapshots that have a successor which is whole, and was written `settled` seconds ago.

    A session with no head was pruned, and what is left of it is an old copy that somebody put back.
    """
    if not snapshots:
        return []
    catalog, folder = context.catalog, context.folder

    def is_settled(snapshot: Snapshot) -> bool:
        return not settled or folder.path(snapshot).stat().st_mtime <= time.time() - settled

    heirs = {}
    for old in filter(catalog.is_superseded, snapshots):
        successors = set(catalog.marks.successors(old.hash))
        heirs[old] = [
            new for new in catalog.sessions.get(old.session, ()) if new.hash in successors and is_settled(new)
        ]
    # Where a successor is superseded in its turn, the last of the line answers for all.
    last = {new for found in heirs.values() for new in found if not heirs.get(new)}
    whole = set(verify(context, sorted(last)).whole)
    retired = [old for old, found in heirs.items() if not whole.isdisjoint(found) or not catalog.heads(old.session)]
    folder.delete(retired)
    context.texts.delete(old.hash for old in retired)
    context.refresh()
    return retired
