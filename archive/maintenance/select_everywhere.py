"""Select sessions for `forget` and `redact`, which must also reach those that `list` does not show."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from archive.capture.changes import ChangeDetector, change_detectors
from archive.capture.rescue import readable_history
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import LiveSession
from archive.claude.files.reading import first_cwd, read_session
from archive.claude.files.repository import find_repository
from archive.claude.transcript.summary import Summary
from archive.content import Files
from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.select_memory import select_memory
from archive.memory_ids import is_memory
from archive.recall.repositories import Place
from archive.recall.selection import Selection, Session, select, select_ids
from archive.snapshots.unpack import folder_of, load
from archive.store.catalog import REPAIR
from archive.store.folder import DAMAGED, TRASH
from archive.store.names import Snapshot
from archive.store.spool import Spool

_Folders = list[tuple[ChangeDetector, list[LiveSession]]]


class _Unlisted(NamedTuple):
    id: str
    ended: float
    place: Callable[[], Place]
    read: Callable[[], Files]


def select_everywhere(
    context: Context, selection: Selection, *, live: bool, forgotten: bool = False
) -> tuple[list[str], dict[str, Exception]]:
    """The ids in the archive, in the trash and, with `live`, in Claude Code's folders and their history.

    With `forgotten`, forgotten sessions count too while they are live.
    Memory is selected by id, with everything, or with its project. Also returns why other sessions could not be
    tested against the selectors.
    """
    catalog, folder = context.catalog, context.folder
    trashed = {each.session for each in folder.snapshots(TRASH)}
    gone = catalog.marks.forgotten - trashed  # what another machine forgot is still in the trash
    stored = trashed | {each.session for each in (*catalog.missing, *folder.snapshots(DAMAGED))}
    stored |= {each.original.session for each in folder.duplicates()}
    folders = [(changes, changes.scan().sessions) for changes in change_detectors(context)] if live else []
    unarchived = [each for changes, sessions in folders for each in (*_live(sessions), *_in_history(changes))]
    unlisted = stored | {each.id for each in unarchived}
    if selection.ids:
        named = select_ids(context, Selection(selection.ids), unlisted)
    else:
        others = unlisted - catalog.sessions.keys() - (set() if forgotten else gone)
        named = [*catalog.conversations, *sorted(each for each in others if not is_memory(each))]

    failures, project_folders = dict[str, Exception](), set[str]()
    if selection.has_filter:
        context.access.unlock()
        listed, failures = select(context, replace(selection, ids=()))
        chosen, project_folders = {each.id for each in listed}, {folder_of(each.meta) for each in listed}
        rest = set(named) - catalog.sessions.keys()
        for each in (*_in_trash(context, rest, failures), *(each for each in unarchived if each.id in rest)):
            try:
                if selection.admits(_summary(each, selection), each.ended, each.place()):
                    chosen.add(each.id)
            except (ArchiveError, OSError) as error:
                failures[each.id] = error
        chosen |= _grown_into(selection, folders, set(named) - rest - chosen, failures)
        if not replace(selection, project=None).has_filter:
            chosen |= _filed_under(context, selection, listed, folders)
        for snapshot in catalog.missing:  # the mirror or a repair may bring it back
            if snapshot.session in rest - chosen - {each.id for each in unarchived}:
                cause = "Its snapshot is missing, so the selectors cannot be tested on it."
                failures[snapshot.session] = ArchiveError(cause, f"{REPAIR} Or name the session by its id.")
        named = [each for each in named if each in chosen]
    if selection.ids or replace(selection, project=None).has_filter:
        return named, failures
    known = (stored - gone) | catalog.sessions.keys()
    memory, unreadable = select_memory(context, selection, known, folders, project_folders)
    return named + memory, failures | unreadable


def _grown_into(
    selection: Selection, folders: _Folders, archived: set[str], failures: dict[str, Exception]
) -> set[str]:
    """Those of the `archived` sessions that match by what they have gained since their last capture."""
    matching = set()
    for changes, sessions in folders:
        for each in changes.pending([live for live in sessions if live.id in archived], changes.records(archived)):
            try:
                summary = _summarize(read_session(each.live, []))
                if selection.admits(summary, summary.ended or 0, _place(summary.project)):
                    matching.add(each.live.id)
            except (ArchiveError, OSError) as error:
                failures[each.live.id] = error
    return matching


def _filed_under(context: Context, selection: Selection, listed: list[Session], folders: _Folders) -> set[str]:
    """The sessions in the project's folder whose records do not tell: side files alone, or a session that was moved.

    Many paths share one folder name, so the name decides only where the session's own project does not explain it.
    """
    names = set(map(folder_name, [*selection.project_paths, *(each.meta.project for each in listed)]))
    archived = select(context, Selection(everything=True))[0]
    filed = [(each.id, folder_of(each.meta), each.meta.project) for each in archived]
    live = (each for _, sessions in folders for each in sessions if each.folder in names)
    filed += ((each.id, each.folder, first_cwd(each)) for each in live)
    return {session for session, folder, project in filed if folder in names and folder != folder_name(project)}


def _summary(session: _Unlisted, selection: Selection) -> Summary:
    if not selection.needs_summary:
        return Summary(project=session.place().project)
    return _summarize(session.read())


def _summarize(files: Files) -> Summary:
    from archive.claude.transcript.passages import index

    return index(files, lambda _: None)


def _in_trash(context: Context, sessions: set[str], failures: dict[str, Exception]) -> Iterator[_Unlisted]:
    trashed = (each for each in context.folder.snapshots(TRASH) if each.session in sessions)
    described, unreadable = context.catalog.describe(trashed, TRASH)
    failures |= {snapshot.session: error for snapshot, error in unreadable.items()}
    for snapshot, meta in (each for found in described.values() for each in found):
        place = partial(Place, meta.project, meta.checkout, meta.repository)
        yield _Unlisted(meta.id, meta.ended, place, partial(_load_from_trash, context, snapshot))


def _load_from_trash(context: Context, snapshot: Snapshot) -> Files:
    return load(context, snapshot, Spool(context.dirs.state), TRASH)


def _place(project: str) -> Place:
    return Place(project, *find_repository(project))


def _started_in(live: LiveSession) -> Place:
    return _place(first_cwd(live))


def _live(sessions: list[LiveSession]) -> Iterator[_Unlisted]:
    for live in sessions:
        yield _Unlisted(live.id, live.modified, partial(_started_in, live), partial(read_session, live, []))


def _in_history(changes: ChangeDetector) -> Iterator[_Unlisted]:
    """Prompts that have not been rescued yet would bring a forgotten project back."""
    for session, prompts in readable_history(changes).items():
        if not all(each.is_slash_command for each in prompts):
            yield _Unlisted(session, prompts[-1].time, partial(_place, prompts[0].project or ""), dict)
