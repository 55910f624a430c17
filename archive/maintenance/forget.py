"""Remove sessions permanently, from every place where this machine can see a copy."""

import time
from collections.abc import Sequence
from contextlib import suppress

from archive.capture.changes import change_detectors
from archive.capture.rescue import prompts_to_forget
from archive.claude.files.layout import UUID
from archive.claude.files.reading import ChangedError, chunks
from archive.context import Context
from archive.errors import LockedError
from archive.maintenance.arrivals import watch_forgotten
from archive.maintenance.copy_in import recover_copies
from archive.memory_ids import Cutoff, MemoryId, is_memory
from archive.recall.index import remove_from_index
from archive.snapshots.deletion import apply_marks, delete_other_copies
from archive.snapshots.join_parents import find_parents, may_be_part
from archive.snapshots.memory_versions import by_series
from archive.snapshots.write_lock import writing
from archive.snapshots.writer import Writer
from archive.store.folder import DAMAGED, KEPT, TRASH


def prepare_to_forget(context: Context) -> None:
    """Bring within reach the copies that cannot be selected as they are. This may ask for the key."""
    folder = context.folder
    stored = {each.session for shelf in (KEPT, TRASH) for each in folder.snapshots(shelf)}
    if any(may_be_part(each) or _is_renamed(each) for each in stored):
        with suppress(LockedError):  # they are forgotten once the key is unlocked
            context.access.unlock()
    if any(folder.duplicates()):
        with writing(context) as writer:
            recover_copies(writer)


def with_copies(context: Context, sessions: Sequence[str]) -> list[str]:
    """Adds the user's own copies of these sessions' transcripts, such as `<id>-backup.jsonl`, live or archived."""
    from archive.claude.transcript.records import first_value

    originals: dict[str, str | None] = {}
    for shelf in (KEPT, TRASH) if context.access.can_read() else ():
        parents = find_parents(context, context.folder.snapshots(shelf), shelf, _is_renamed)
        originals |= {copy.session: original for copy, original in parents.items()}
    for live in (each for changes in change_detectors(context) for each in changes.scan().sessions):
        if live.transcript and _is_renamed(live.id):
            with suppress(OSError, ChangedError):
                originals.setdefault(live.id, first_value(chunks(live.transcript), "sessionId"))
    return list(dict.fromkeys([*sessions, *(copy for copy, original in originals.items() if original in sessions)]))


def _is_renamed(session: str) -> bool:
    """Whether the id comes from a file name that Claude Code did not choose. A fork has an ordinary id."""
    return not (is_memory(session) or session.startswith("agent-")) and (
        may_be_part(session) or not UUID.fullmatch(session)
    )


def already_forgotten(context: Context, sessions: Sequence[str]) -> set[str]:
    """Those of which no copy is left here. What another machine forgot stays in the trash for a week."""
    folder = context.folder
    copies = *context.catalog.listed, *folder.snapshots(TRASH), *folder.snapshots(DAMAGED)
    left = {each.session for each in copies} | {each.original.session for each in folder.duplicates()}
    return (set(sessions) & context.catalog.marks.forgotten) - left


def live_paths(context: Context, sessions: Sequence[str]) -> list[str]:
    """The files that Claude Code still has of these sessions, with the transcripts first."""
    found = (each for changes in change_detectors(context) for each in changes.scan(set(sessions)).sessions)
    files = sorted((file is not live.transcript, file.path) for live in found for file in live.files.values())
    return list(dict.fromkeys(path for _, path in files))


def forget(writer: Writer, sessions: Sequence[str]) -> None:
    """The marks come first. If we are killed, they keep the sessions from being captured, and the next run finishes."""
    context, forgotten = writer.context, set(sessions)
    for shelf in (KEPT, TRASH) if context.access.can_read() else ():
        parents = find_parents(context, context.folder.snapshots(shelf), shelf)
        forgotten |= {part.session for part, parent in parents.items() if parent in forgotten}
    live_memory = {str(MemoryId(series, 0)) for series in by_series(forgotten)}
    ids = *_cutoffs(writer, forgotten), *prompts_to_forget(context, forgotten), *sorted(forgotten - live_memory)
    writer.mark([writer.catalog.marks.forget(each) for each in ids])
    delete_other_copies(writer, forgotten)
    apply_marks(writer)
    remove_from_index(context, sorted(forgotten))
    watch_forgotten(context)
    context.manifest.set_failures({}, forgotten)
    context.log("forgot", sessions=sorted(forgotten))


def _cutoffs(writer: Writer, forgotten: set[str]) -> list[str]:
    """The live files of forgotten memory stay, and would be archived again as a new version.

    Version 0 stands for them. So does the newest version, on whichever machine they are.
    """
    now, kept = int(time.time() * 1000) + 1, by_series(writer.catalog.sessions)
    return [
        str(Cutoff(series, now))
        for series, versions in by_series(forgotten).items()
        if not versions[0].number or versions[-1] >= kept.get(series, versions)[-1]
    ]
