"""Keeps the index in step with the archive, and builds it again when it is missing, outdated or damaged."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from archive.content import IN_MEMORY
from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.progress import Progress, no_progress
from archive.recall.index import files
from archive.recall.index.blocks import Block
from archive.recall.index.tables import DamagedIndexError, Entry, Listing, Tables, UnavailableIndexError, stamp_of
from archive.store.catalog import Described
from archive.system import durable

Result = TypeVar("Result")


class Index:
    """The index of one archive. Opening it unlocks the key, which may ask for a passphrase."""

    def __init__(self, context: Context, progress: Progress = no_progress) -> None:
        context.unlock()
        self._context, self._progress = context, progress
        self._tables: Tables | None = None
        self._wanted: Collection[str] = ()
        self.failures: dict[str, Exception] = {}  # why sessions could not be indexed, or only in part

    def current(self, sessions: Collection[str]) -> dict[str, Listing]:
        """Those of the sessions whose entries are up to date. This never writes, and never waits for a writer."""
        try:
            listings = tables.listings() if (tables := self._open()) else {}
        except DamagedIndexError:
            return {}
        return {each: listings[each] for each in sessions if self._is_current(each, listings)}

    def update(self, sessions: Collection[str]) -> dict[str, Listing]:
        """Index those of the sessions that are new or have changed. Returns all sessions that the index has."""
        self._wanted = sessions
        try:
            listings = tables.listings() if (tables := self._open()) else {}
            if not tables or self._outdated(listings) or listings.keys() - self._context.catalog.sessions.keys():
                listings = self._catch_up(start_again=False)
        except DamagedIndexError:
            listings = self._catch_up(start_again=True)
        return {session: listing for session, listing in listings.items() if listing.stamp}

    def read(self, query: Callable[[Tables], Result]) -> Result:
        """Run a query. Any query may be the first to meet a damaged page; it then runs again on a new index."""
        try:
            if tables := self._open():
                return query(tables)
        except DamagedIndexError:
            pass
        self._catch_up(start_again=True)
        assert self._tables
        return query(self._tables)

    def _open(self) -> Tables | None:
        with self._disk_errors():
            self._tables = self._tables or files.open_existing(self._context)
        return self._tables

    def _is_current(self, session: str, listings: dict[str, Listing]) -> bool:
        return session in listings and listings[session].stamp == stamp_of(self._context.catalog.heads(session))

    def _outdated(self, listings: dict[str, Listing]) -> list[str]:
        return [each for each in self._wanted if not self._is_current(each, listings)]

    def _catch_up(self, *, start_again: bool) -> dict[str, Listing]:
        context = self._context
        context.open_own_rules()
        with self._disk_errors(), files.index_lock(context, self._progress):
            if self._tables:  # another process may have replaced the index meanwhile
                self._tables.close()
                self._tables = None
            self._tables = tables = (None if start_again else files.open_existing(context)) or files.create(context)
            listings = tables.listings()
            with tables.changing():
                if removed := listings.keys() - context.catalog.sessions.keys():
                    tables.erase([listings[each].number for each in removed])
                self._add(tables, self._outdated(listings))
            self._progress(1, 1)
            return tables.listings()

    def _add(self, tables: Tables, sessions: Sequence[str]) -> None:
        from archive.recall.index.derive import derive
        from archive.system.parallel import in_parallel

        context = self._context
        described, unreadable = context.catalog.describe_sessions(sessions)
        self.failures |= {snapshot.session: error for snapshot, error in unreadable.items()}
        done, total = 0, sum(map(_size, described.values()))

        def derive_in_memory(session: str) -> tuple[Entry, list[Block]]:
            blocks: list[Block] = []
            return derive(context, described[session], blocks.append), blocks

        small = [session for session, heads in described.items() if _size(heads) <= IN_MEMORY]
        for session, outcome in in_parallel(derive_in_memory, small, lambda each: _size(described[each])):
            if isinstance(outcome, Exception):
                self._fail(session, outcome, getattr(outcome, "__notes__", []))
            else:
                number = tables.begin_session(session)
                for block in outcome[1]:
                    tables.put_block(number, block)
                tables.finish_session(number, outcome[0])
            self._progress(done := done + _size(described[session]), total)
        # The text of a large session would not fit in memory, so it is stored while it is read.
        for session in described.keys() - small:
            self._add_large(tables, session, described[session])
            self._progress(done := done + _size(described[session]), total)

    def _add_large(self, tables: Tables, session: str, heads: Sequence[Described]) -> None:
        from archive.recall.index.derive import derive
        from archive.system.log import trace

        number = tables.begin_session(session)
        try:
            entry = derive(self._context, heads, lambda block: tables.put_block(number, block))
        except (DamagedIndexError, UnavailableIndexError):
            raise
        except Exception as error:
            self._fail(session, error, trace(error))
        else:
            tables.finish_session(number, entry)

    def _fail(self, session: str, error: Exception, places: list[str]) -> None:
        self.failures[session] = error
        if not isinstance(error, ArchiveError):
            self._context.log("indexing failed", session=session, trace=places)

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableIndexError(files.index_folder(self._context), explain(error).rstrip(".")) from error


def _size(heads: Sequence[Described]) -> int:
    return sum(head.meta.size for head in heads)


def update_index(context: Context, progress: Progress = no_progress) -> None:
    """Index all that is new, unless the key is locked. What fails here is tried again by the next reading command."""
    if context.can_read():
        try:
            Index(context, progress).update(context.catalog.sessions)
        except ArchiveError as error:
            context.log("indexing failed", error=type(error).__name__)


def remove_from_index(context: Context, sessions: Collection[str]) -> None:
    """Leave no word of these sessions in any index on this machine. Call this after their snapshots have changed.

    An index that cannot be opened without asking the user is deleted as a whole.
    """
    files.delete_other_indexes(context)
    with files.index_lock(context):
        try:
            if context.can_read() and (tables := files.open_existing(context)):
                listings = tables.listings()
                with tables.changing():
                    tables.erase([listings[each].number for each in sessions if each in listings])
                return
        except (ArchiveError, OSError):
            pass
        durable.remove(files.index_folder(context))
