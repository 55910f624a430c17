"""Turns what the user typed, ids and selectors, into sessions."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from archive.claude.transcript.summary import Summary
from archive.context import Context
from archive.errors import ArchiveError
from archive.progress import Progress, no_progress
from archive.recall.index import Index
from archive.recall.index.tables import Listing, UnavailableIndexError
from archive.recall.repositories import Place, Repositories
from archive.store.catalog import REPAIR, Described
from archive.store.folder import TRASH
from archive.store.meta import Meta
from archive.system.dirs import is_within


@dataclass(frozen=True)
class Session:
    id: str
    heads: list[Described]  # the most complete first
    summary: Summary
    place: Place = Place("")  # noqa: RUF009 (a tuple cannot be changed)

    @property
    def meta(self) -> Meta:
        return self.heads[0].meta

    @property
    def repository(self) -> str:
        """The main working tree of the session's repository, or its own folder if no repository is known."""
        return self.place.repository or self.summary.project

    @property
    def checkout(self) -> str:
        """The top of the working tree that the session ran in, or its own folder if that is not known."""
        return self.place.checkout or self.summary.project

    @property
    def ended(self) -> int:
        return max(head.meta.ended for head in self.heads)

    @property
    def started(self) -> float:
        return min(max(self.summary.started or self.ended, 0), self.ended)


@dataclass(frozen=True)
class Selection:
    ids: Sequence[str] = ()
    everything: bool = False
    project: str | None = None
    since: float | None = None
    until: float | None = None
    branch: str | None = None
    file: str | None = None

    @property
    def has_filter(self) -> bool:
        return self.project is not None or self.since is not None or self.needs_summary

    @property
    def needs_summary(self) -> bool:
        return any(each is not None for each in (self.until, self.branch, self.file))

    def __bool__(self) -> bool:
        return bool(self.ids) or self.everything or self.has_filter

    def admits(self, summary: Summary, ended: float, place: Place | None = None) -> bool:
        """Whether the selectors, ids aside, match a session. It need not be archived.

        A session counts as within two dates if any part of it was.
        """
        place = Repositories().complete(place or Place(summary.project))
        return (
            (self.since is None or ended >= int(self.since))
            and (self.until is None or min(summary.started or ended, ended) <= self.until)
            and self.admits_place(place)
            and (self.branch is None or self.branch in summary.branches)
            and (self.file is None or _touched(summary, place, self.file))
        )

    def admits_place(self, place: Place) -> bool:
        folders = {place.project, place.in_main_checkout(place.project)}
        return self.project is None or any(is_within(folder, each) for folder in folders for each in self._projects)

    @cached_property
    def _projects(self) -> set[str]:
        """Claude Code records the real path, but a link may have been made or changed since."""
        typed = os.path.expanduser(self.project or "")
        return {os.path.abspath(typed), os.path.realpath(typed)}


def _touched(summary: Summary, place: Place, file: str) -> bool:
    ending = "/" + os.path.normpath(os.path.expanduser(file)).lstrip("/")
    paths = (*summary.read, *summary.changed)
    return any(f"/{each}".endswith(ending) for path in paths for each in (path, place.in_main_checkout(path)))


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
    if forgotten := matching(context.catalog.marks.forgotten):
        raise ArchiveError(f"Session {forgotten[0]} was forgotten.", "That cannot be undone.")
    if pruned := matching(each.session for each in context.folder.snapshots(TRASH)):
        raise ArchiveError(f"Session {pruned[0]} was pruned.", "`archive prune --undo` brings back the last prune.")
    raise ArchiveError(f"No archived session has the id {typed!r}.", "Find it with `archive list` or `archive search`.")


class Matches:
    """The sessions that a selection admits, once the index is up to date for them. Details are loaded on request."""

    def __init__(self, context: Context, selection: Selection, index: Index) -> None:
        self.index = index
        candidates = _candidates(context, selection)
        listings = index.update(candidates)
        self._repositories = Repositories(each.place for each in listings.values())
        found = [listings[each] for each in candidates if each in listings]
        if selection.project is not None:
            places = {each.place for each in found}
            admitted = {each for each in places if selection.admits_place(self._repositories.complete(each))}
            found = [each for each in found if each.place in admitted]
        if selection.needs_summary:
            kept = {each.id for each in self.load(found) if selection.admits(each.summary, each.ended, each.place)}
            found = [each for each in found if each.id in kept]
        self.listings = sorted(found, key=lambda each: (each.ended, each.id), reverse=True)

    def load(self, listings: Sequence[Listing]) -> list[Session]:
        return _load(self.index, listings, self._repositories)


def select(
    context: Context, selection: Selection, progress: Progress = no_progress
) -> tuple[list[Session], dict[str, Exception]]:
    """The sessions, newest first, and why others cannot be read. An empty selection takes all sessions."""
    candidates, index = _candidates(context, selection), Index(context, progress)
    sessions: list[Session] = []
    # A full disk must not stop anyone from reading, or from choosing what to remove.
    with suppress(UnavailableIndexError):
        if not selection.ids:
            matches = Matches(context, selection, index)
            return matches.load(matches.listings), index.failures
        # Reading a few sessions is quicker than indexing them, or than waiting for a process that does.
        if current := index.current(candidates):
            sessions = _load(index, list(current.values()), Repositories())
    indexed = {each.id for each in sessions}
    others, failures = _without_index(context, [each for each in candidates if each not in indexed])
    sessions = [each for each in sessions + others if selection.admits(each.summary, each.ended, each.place)]
    return sorted(sessions, key=lambda each: (each.ended, each.id), reverse=True), failures


def select_ids(context: Context, selection: Selection, also: Collection[str] = ()) -> list[str]:
    """Only selectors need the private key and the index. An id may name a session that is `also` known."""
    if selection.has_filter:
        return [session.id for session in select(context, selection)[0]]
    known = {*context.catalog.sessions, *also}
    return list(dict.fromkeys(resolve(context, typed, known) for typed in selection.ids) or context.catalog.sessions)


def _candidates(context: Context, selection: Selection) -> list[str]:
    """The sessions that may match, as far as the names of their snapshots tell."""
    catalog = context.catalog
    ids = dict.fromkeys(resolve(context, typed, catalog.sessions) for typed in selection.ids) or catalog.sessions
    if selection.since is None:
        return list(ids)
    return [each for each in ids if any(head.ended >= int(selection.since) for head in catalog.heads(each))]


def _load(index: Index, listings: Sequence[Listing], repositories: Repositories) -> list[Session]:
    details = index.read(lambda tables: tables.details(each.id for each in listings))
    places = {place: repositories.complete(place) for place in {each.place for each in listings}}
    return [
        Session(each.id, details[each.id].heads, details[each.id].summary, places[each.place])
        for each in listings
        if each.id in details
    ]


def _without_index(context: Context, ids: Sequence[str]) -> tuple[list[Session], dict[str, Exception]]:
    if not ids:
        return [], {}
    from archive.recall.index.derive import derive

    described, unreadable = context.catalog.describe_sessions(ids)
    sessions, failures = [], dict[str, Exception]({each.session: error for each, error in unreadable.items()})
    for session, heads in described.items():
        try:
            entry = derive(context, heads)
            sessions.append(Session(session, heads, entry.details.summary, Repositories().complete(entry.place)))
        except ArchiveError as error:
            failures[session] = error
    return sessions, failures
