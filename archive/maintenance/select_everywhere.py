"""Select sessions for `forget` and `redact`, which must also reach those that `list` does not show."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from archive.claude.files.live import scan
from archive.claude.files.reading import first_cwd, read_session
from archive.claude.files.repository import find_repository
from archive.claude.transcript.summary import Summary
from archive.content import Files
from archive.context import Context
from archive.errors import ArchiveError
from archive.recall.repositories import Place
from archive.recall.selection import Selection, select, select_ids
from archive.snapshots.unpack import load
from archive.store.folder import DAMAGED, TRASH
from archive.store.names import Snapshot
from archive.store.spool import Spool


class _Unlisted(NamedTuple):
    id: str
    ended: float
    place: Place
    read: Callable[[], Files]


def select_everywhere(context: Context, selection: Selection, *, live: bool) -> tuple[list[str], dict[str, Exception]]:
    """The ids in the archive, in the trash and, with `live`, in Claude Code's folder.

    Also returns why other sessions could not be tested against the selectors.
    """
    catalog, folder = context.catalog, context.folder
    unlisted = {each.session for each in (*catalog.missing, *folder.snapshots(TRASH), *folder.snapshots(DAMAGED))}
    unlisted |= {each.original.session for each in folder.duplicates()}
    unlisted |= {each.id for each in scan(context.dirs.claude).sessions} if live else set()
    named = select_ids(context, Selection(selection.ids, memory=True), unlisted)
    named = named if selection.ids else [*named, *sorted(unlisted - {*named} - catalog.marks.forgotten)]
    if not selection.has_filter:
        return named, {}
    context.access.unlock()
    listed, failures = select(context, replace(selection, ids=()))
    chosen = {each.id for each in listed}
    rest = set(named) - catalog.sessions.keys()
    for each in (*_in_trash(context, rest, failures), *(_live(context, rest) if live else ())):
        try:
            if selection.admits(_summary(each, selection), each.ended, each.place):
                chosen.add(each.id)
        except (ArchiveError, OSError) as error:
            failures[each.id] = error
    return [each for each in named if each in chosen], failures


def _summary(session: _Unlisted, selection: Selection) -> Summary:
    if not selection.needs_summary:
        return Summary(project=session.place.project)
    from archive.claude.transcript.passages import index

    return index(session.read(), lambda _: None)


def _in_trash(context: Context, sessions: set[str], failures: dict[str, Exception]) -> Iterator[_Unlisted]:
    trashed = (each for each in context.folder.snapshots(TRASH) if each.session in sessions)
    described, unreadable = context.catalog.describe(trashed, TRASH)
    failures |= {snapshot.session: error for snapshot, error in unreadable.items()}
    for snapshot, meta in (each for found in described.values() for each in found):
        place = Place(meta.project, meta.checkout, meta.repository)
        yield _Unlisted(meta.id, meta.ended, place, partial(_load_from_trash, context, snapshot))


def _load_from_trash(context: Context, snapshot: Snapshot) -> Files:
    return load(context, snapshot, Spool(context.dirs.state), TRASH)


def _live(context: Context, sessions: set[str]) -> Iterator[_Unlisted]:
    for live in scan(context.dirs.claude, sessions).sessions:
        project = first_cwd(live)
        yield _Unlisted(
            live.id, live.modified, Place(project, *find_repository(project)), partial(read_session, live, [])
        )
