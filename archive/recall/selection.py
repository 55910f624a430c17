"""From what the user typed, ids and selectors, to sessions."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from archive.claude.transcript.summary import Summary
from archive.context import Context
from archive.errors import ArchiveError
from archive.snapshots.unpack import summary_of
from archive.store.catalog import REPAIR, Described
from archive.store.folder import TRASH
from archive.store.meta import Meta
from archive.store.names import Snapshot
from archive.system.dirs import is_within


@dataclass(frozen=True)
class Session:
    id: str
    heads: list[Described]  # fullest first

    @property
    def meta(self) -> Meta:
        return self.heads[0].meta

    @cached_property
    def summary(self) -> Summary:
        return summary_of(self.meta)

    @property
    def ended(self) -> int:
        return self.meta.ended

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
        return any(each is not None for each in (self.project, self.since, self.until, self.branch, self.file))

    def __bool__(self) -> bool:
        return bool(self.ids) or self.everything or self.has_filter

    @cached_property
    def _projects(self) -> set[str]:
        """Claude Code records the real path, but a link may have been made, or have changed, since."""
        typed = os.path.expanduser(self.project or "")
        return {os.path.abspath(typed), os.path.realpath(typed)}

    def admits(self, session: Session) -> bool:
        """A session counts as within two dates if any part of it was."""
        return (
            (self.since is None or session.ended >= int(self.since))
            and (self.until is None or session.started <= self.until)
            and (self.project is None or any(is_within(session.summary.project, each) for each in self._projects))
            and (self.branch is None or self.branch in session.summary.branches)
            and (self.file is None or _touched(session.summary, self.file))
        )


def _touched(summary: Summary, file: str) -> bool:
    ending = "/" + os.path.normpath(os.path.expanduser(file)).lstrip("/")
    return any(f"/{path}".endswith(ending) for path in (*summary.read, *summary.changed))


def resolve(context: Context, typed: str, known: Collection[str]) -> str:
    """The one session among `known` whose id begins as `typed` does."""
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
        raise ArchiveError(f"{typed!r} is ambiguous: it begins {len(found)} ids ({some}).", "Type more of the id.")
    if lost := matching(each.session for each in context.catalog.missing):
        raise ArchiveError(f"The snapshot of session {lost[0]} is missing from the archive.", REPAIR)
    if forgotten := matching(context.catalog.marks.forgotten):
        raise ArchiveError(f"Session {forgotten[0]} was forgotten.", "That cannot be undone.")
    if pruned := matching(each.session for each in context.folder.snapshots(TRASH)):
        raise ArchiveError(f"Session {pruned[0]} was pruned.", "`archive prune --undo` brings back the last prune.")
    raise ArchiveError(f"No archived session has the id {typed!r}.", "Find it with `archive list` or `archive search`.")


def select(context: Context, selection: Selection) -> tuple[list[Session], dict[Snapshot, ArchiveError]]:
    """The sessions, newest first, and the snapshots that cannot be read. An empty selection takes all."""
    catalog = context.catalog
    ids = dict.fromkeys(resolve(context, typed, catalog.sessions) for typed in selection.ids) or catalog.sessions
    context.unlock()
    described, unreadable = catalog.describe_sessions(ids)
    sessions = [Session(session, heads) for session, heads in described.items()]
    if selection.has_filter:
        sessions = list(filter(selection.admits, sessions))
    return sorted(sessions, key=lambda each: (each.ended, each.id), reverse=True), unreadable


def select_ids(context: Context, selection: Selection, also: Collection[str] = ()) -> list[str]:
    """Needs the identity only for selectors. An id may name a session that is `also` known."""
    if selection.has_filter:
        return [session.id for session in select(context, selection)[0]]
    known = {*context.catalog.sessions, *also}
    return list(dict.fromkeys(resolve(context, typed, known) for typed in selection.ids) or context.catalog.sessions)
