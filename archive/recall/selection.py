"""Turns what the user typed, ids and selectors, into sessions."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from heapq import nlargest

import msgspec
from msgspec.structs import replace

from archive.claude.files.folder_name import folder_name
from archive.claude.transcript.summary import Summary
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.progress import Progress, no_progress
from archive.recall.index import Index
from archive.recall.index.database import UnavailableIndexError
from archive.recall.index.entries import Details, Listing
from archive.recall.index.tables import Tables
from archive.recall.repositories import Place, Repositories
from archive.recall.selectors import Selection
from archive.store.catalog import REPAIR, Described
from archive.store.folder import TRASH
from archive.store.meta import Meta
from archive.store.moves import Moves

__all__ = ["Matches", "Selection", "Session", "moved_to", "resolve", "select", "select_ids"]


class Session(msgspec.Struct, frozen=True):
    id: str
    heads: list[Described]  # the most complete first
    summary: Summary
    place: Place
    moves: Moves

    @property
    def meta(self) -> Meta:
        return self.heads[0].meta

    @property
    def is_resumable(self) -> bool:
        """Whether it has a transcript, and not only prompts or side files."""
        return self.meta.files[0].size > 0 and self.summary.basis != "prompts"

    @property
    def repository(self) -> str:
        """The main working tree of the session's repository, or its own folder if no repository is known."""
        return self.place.repository or self.summary.project

    @property
    def project(self) -> str:
        """Its folder on this machine. That of a worktree is where the main working tree has moved to."""
        folders = self.summary.project, self.place.in_main_checkout(self.summary.project)
        return next((moved for each in folders if (moved := self.locate(each)) != each), self.summary.project)

    def locate(self, recorded: str) -> str:
        return self.moves.locate(recorded, self.ended) if self.moves else recorded

    @property
    def checkout(self) -> str:
        """The top of the working tree that the session ran in, or its own folder if that is not known."""
        return self.place.checkout or self.summary.project

    @property
    def ended(self) -> int:
        return Details(self.heads, self.summary).ended

    @property
    def started(self) -> float:
        return Details(self.heads, self.summary).started


def resolve(context: Context, typed: str, known: Collection[str]) -> str:
    """The one session among `known` whose id starts with `typed`."""
    if typed in known:
        return typed
    prefix = typed.strip().removesuffix(".jsonl").lower()

    def matching(sessions: Iterable[str]) -> list[str]:
        return sorted(each for each in sessions if prefix and each.lower().startswith(prefix))

    found = matching(known)
    found = [each for each in found if each.lower() == prefix] or found
    if len(found) == 1:
        return found[0]
    if found:
        some = ", ".join(found[:5]) + (", …" if len(found) > 5 else "")
        raise ArchiveError(f"{typed!r} is ambiguous: {len(found)} ids start with it ({some}).", "Type more of the id.")
    if lost := matching(each.session for each in context.catalog.missing):
        raise ArchiveError(f"The snapshot of session {lost[0]} is missing from the archive.", REPAIR)
    if trashed := matching(each.session for each in context.folder.snapshots(TRASH)):
        verb = "forgotten on another machine" if trashed[0] in context.catalog.marks.forgotten else "pruned"
        raise ArchiveError(f"Session {trashed[0]} was {verb}.", "`archive prune --undo` brings it back from the trash.")
    if forgotten := matching(context.catalog.marks.forgotten):
        raise ArchiveError(f"Session {forgotten[0]} was forgotten.", "That cannot be undone.")
    if re.fullmatch(r".+:[0-9]+(-[0-9]*)?", prefix):
        remedy = "Give the id alone. To export some turns, add --turns A-B."
        raise UsageError(f"{typed!r} names a turn, which only `archive show` can take.", remedy)
    remedy = "Find it with `archive list` or `archive search`."
    remedy += f" To show a turn, write ID:{prefix}." if prefix.isdigit() else ""
    raise ArchiveError(f"No archived session has the id {typed!r}.", remedy)


class Matches:
    """What a selection admits, once the index is up to date for it. Details are loaded only on request."""

    def __init__(self, context: Context, selection: Selection, index: Index) -> None:
        self.index, self.moves = index, context.moves
        candidates = _candidates(context, selection)
        self._indexed = index.update(candidates)
        found = [self._indexed[each] for each in candidates if each in self._indexed]
        if selection.project is not None or selection.needs_summary:
            selection = replace(selection, repositories=self.repositories)
            admitted = set(filter(selection.admits_place, {each.place for each in found}))
            projects = {each.id: each.project for each in found}
            moved = {each for path in selection.project_paths for each in moved_to(context, path, projects)}
            if self.moves and selection.is_widened:
                places = {each.id: Place(self.moves.locate(each.project, each.ended)) for each in found}
                admitted_now = set(filter(selection.admits_place, set(places.values())))
                moved |= {session for session, place in places.items() if place in admitted_now}
            found = [each for each in found if each.place in admitted or each.id in moved]
            selection = replace(selection, project=None)
        if selection.needs_summary:
            kept = {each.id for each in self.load(found) if selection.admits(each.summary, each.ended, each.place)}
            found = [each for each in found if each.id in kept]
        self.listings = sorted(found, key=lambda each: each.recency, reverse=True)

    @cached_property
    def repositories(self) -> Repositories:
        return _repositories(self.index, self._indexed.values())

    def load(self, listings: Sequence[Listing]) -> list[Session]:
        return _load(self.index, listings, self.repositories, self.moves)


def select(
    context: Context, selection: Selection, progress: Progress = no_progress, limit: int | None = None
) -> tuple[list[Session], dict[str, Exception]]:
    """The sessions, newest first, and why others cannot be read. An empty selection takes all sessions."""
    candidates, index = _candidates(context, selection), Index(context, progress)
    sessions: list[Session] = []
    # A full disk must not stop anyone from reading, or from choosing what to remove.
    with suppress(UnavailableIndexError):
        if not selection.ids:
            for part in _newest_first(context, candidates, limit):
                matches = Matches(context, replace(selection, ids=part), index)
                if not part or len(matches.listings) >= (limit or 0):
                    return matches.load(matches.listings[:limit]), index.failures
    # Reading a few sessions is quicker than indexing them, or than waiting for a process that does.
    with suppress(UnavailableIndexError):
        if current := index.current(candidates):
            selection = replace(selection, repositories=_repositories(index, current))
            sessions = _load(index, current, selection.repositories, context.moves)
    indexed = {each.id for each in sessions}
    others, failures = _without_index(context, [each for each in candidates if each not in indexed])
    sessions = [each for each in sessions + others if selection.admits(each.summary, each.ended, each.place)]
    return sorted(sessions, key=lambda each: (each.ended, each.id), reverse=True)[:limit], failures


def select_ids(
    context: Context, selection: Selection, also: Collection[str] = (), progress: Progress = no_progress
) -> list[str]:
    """Only selectors need the private key and the index. An id may name a session that is `also` known."""
    if selection.has_filter:
        return [session.id for session in select(context, selection, progress)[0]]
    known = {*context.catalog.sessions, *also}
    return list(dict.fromkeys(resolve(context, typed, known) for typed in selection.ids) or _all(context, selection))


def _all(context: Context, selection: Selection) -> Collection[str]:
    return context.catalog.sessions if selection.memory else context.catalog.conversations


def _candidates(context: Context, selection: Selection) -> list[str]:
    """The sessions that may match, as far as the names of their snapshots tell."""
    catalog = context.catalog
    ids = dict.fromkeys(resolve(context, typed, catalog.sessions) for typed in selection.ids) or _all(
        context, selection
    )
    if selection.since is None:
        return list(ids)
    return [each for each in ids if any(head.ended >= int(selection.since) for head in catalog.heads(each))]


def moved_to(context: Context, parent: str, projects: Mapping[str, str]) -> dict[str, str]:
    """The live sessions that `restore --to` has put in or below a folder, each with the project that it is in now.

    `projects` has the project that each session's records name. They name the new one only once the session goes on.
    """
    found = {}
    for folder in (context.dirs.claude / "projects").glob(f"{folder_name(parent)}*"):
        for session in (each.stem for each in folder.glob("*.jsonl")):
            if session in projects and folder_name(projects[session]) != folder.name:
                # A move keeps the end of the path. As a/b and a-b have the same folder name, the path must exist.
                parts = projects[session].split("/")
                for path in (parent, *(os.path.join(parent, *parts[start:]) for start in range(1, len(parts)))):
                    if folder_name(path) == folder.name and (path == parent or os.path.isdir(path)):
                        found[session] = path
    return found


def _newest_first(context: Context, candidates: Sequence[str], limit: int | None) -> Iterator[Sequence[str]]:
    """With a limit, the newest few may be enough. The last part is empty, which stands for all."""
    if limit and 2 * limit < len(candidates):
        # The names of snapshots sort by time.
        yield nlargest(2 * limit, candidates, key=lambda each: max(context.catalog.heads(each), default=()))
    yield ()


def _repositories(index: Index, listings: Iterable[Listing]) -> Repositories:
    return Repositories({each.place for each in listings}, index.read(Tables.worktrees))


def _load(index: Index, listings: Sequence[Listing], repositories: Repositories, moves: Moves) -> list[Session]:
    details = index.read(lambda tables: tables.details(each.id for each in listings))
    places = {place: repositories.complete(place) for place in {each.place for each in listings}}
    return [
        Session(each.id, details[each.id].heads, details[each.id].summary, places[each.place], moves)
        for each in listings
        if each.id in details
    ]


def _without_index(context: Context, ids: Sequence[str]) -> tuple[list[Session], dict[str, Exception]]:
    if not ids:
        return [], {}
    from archive.recall.index.derive import summarize

    described, unreadable = context.catalog.describe_sessions(ids)
    sessions, failures = [], dict[str, Exception]({each.session: error for each, error in unreadable.items()})
    for session, heads in described.items():
        try:
            summary, place = summarize(context, heads)
            worktrees = [Place(checkout, checkout, main) for checkout, main in summary.worktrees.items()]
            place = Repositories([place], worktrees).complete(place)
            sessions.append(Session(session, heads, summary, place, context.moves))
        except ArchiveError as error:
            failures[session] = error
    return sessions, failures
