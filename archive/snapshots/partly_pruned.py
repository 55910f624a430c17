"""Pruning takes whole sessions. This decides about one that has both pruned snapshots and others."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from archive.claude.files import layout
from archive.context import Context
from archive.errors import ArchiveError
from archive.store.marks import Pruning
from archive.store.names import Snapshot

if TYPE_CHECKING:
    from archive.snapshots.writer import Writer


def complete_prunes(writer: "Writer", trashed: Sequence[Snapshot]) -> None:
    """A session that was resumed gets back all that the trash has of it. Rescued prompts are pruned with the rest."""
    context, catalog = writer.context, writer.catalog
    prunings: dict[str, list[Pruning]] = defaultdict(list)
    for pruning in catalog.marks.pruned.values():
        if pruning.session in catalog.sessions:
            prunings[pruning.session].append(pruning)
    ended: dict[str, int] = {}  # of what was pruned, where that is still here
    for each in (*trashed, *catalog.listed) if prunings else ():
        if each.session in prunings and catalog.marks.is_removed(each):
            ended[each.session] = max(each.ended, ended.get(each.session, 0))

    resumed = set()
    for session, found in prunings.items():
        snapshots, last = catalog.sessions[session], max(found, key=lambda each: each.time)
        if all(_is_rescued_prompts(context, each) for each in snapshots):
            marks = [catalog.marks.prune(each, 0, last.time) for each in snapshots]
            (writer.mark if last.mark in catalog.marks.accepted else writer.copy_marks)(marks)
        elif session in ended and (
            context.access.can_read()
            or any(catalog.rows[each.name].records or each.ended > ended[session] for each in snapshots)
        ):
            resumed.add(session)
    writer.mark(catalog.marks.unprune(resumed))


def _is_rescued_prompts(context: Context, snapshot: Snapshot) -> bool:
    if not context.catalog.rows[snapshot.name].records and context.access.can_read():
        with suppress(ArchiveError):
            files = [each for each in context.catalog.read_meta(snapshot).files if each.size]
            return all(layout.is_rescued(each.path) for each in files)
    return False
