"""Keeps the index in step with the archive, and builds it again when it is missing, outdated or damaged."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.progress import Progress, no_progress
from archive.recall.index import files
from archive.recall.index.database import DamagedIndexError, UnavailableIndexError
from archive.recall.index.entries import Listing, stamp_of
from archive.recall.index.tables import Tables
from archive.system import durable

Result = TypeVar("Result")


class Index:
    """The index of one archive. Its first use needs the private key, and may ask for a passphrase."""

    def __init__(self, context: Context, progress: Progress = no_progress) -> None:
        self._context, self._progress = context, progress
        self._tables: Tables | None = None
        self._wanted: Collection[str] = ()
        self.failures: dict[str, Exception] = {}  # why sessions could not be indexed, or only in part

    def current(self, sessions: Collection[str]) -> list[Listing]:
        """Those of the sessions whose entries are up to date. This never writes, and never waits for the lock."""
        self._wanted = sessions
        with suppress(DamagedIndexError):
            listings = tables.listings() if (tables := self._open()) else {}
            return [listings[each] for each in sessions if self._is_current(each, listings)]
        return []

    def update(self, sessions: Collection[str]) -> dict[str, Listing]:
        """Index those of the sessions that are new or have changed. Returns all sessions that the index has."""
        self._wanted = sessions
        try:
            listings = tables.listings() if (tables := self._open()) else {}
            if not tables or self._outdated(listings) or self._removed(listings):
                listings = self._catch_up(start_again=False).listings()
        except DamagedIndexError:
            listings = self._catch_up(start_again=True).listings()
        return {session: listing for session, listing in listings.items() if listing.stamp}

    def read(self, query: Callable[[Tables], Result]) -> Result:
        """Run a query. Any query may be the first to meet a damaged page; it then runs again on a new index.

        Sessions have other numbers in a new index, so no number may be kept from one query to the next.
        """
        with suppress(DamagedIndexError):
            if tables := self._open():
                return _in_one_transaction(tables, query)
        return _in_one_transaction(self._catch_up(start_again=True), query)

    def _open(self) -> Tables | None:
        with self._disk_errors():
            self._tables = self._tables or files.open_existing(self._context)
        return self._tables

    def _is_current(self, session: str, listings: dict[str, Listing]) -> bool:
        return session in listings and listings[session].stamp == stamp_of(self._context.catalog.heads(session))

    def _outdated(self, listings: dict[str, Listing]) -> list[str]:
        return [each for each in self._wanted if not self._is_current(each, listings)]

    def _removed(self, listings: dict[str, Listing]) -> list[int]:
        return [listings[each].number for each in listings.keys() - self._context.catalog.sessions.keys()]

    def _catch_up(self, *, start_again: bool) -> Tables:
        from archive.recall.index.filling import fill  # the reader is slow to import, and seldom needed
        from archive.recall.index.writing import writing

        context = self._context
        context.access.unlock()  # before the lock is taken, because it may wait for the user
        context.open_own_rules()
        with self._disk_errors(), files.index_lock(context):
            # Another process may have changed the archive, or replaced the index, while this one waited.
            context.close_catalog()
            if self._tables:
                self._tables.database.close()
                self._tables = None
            self._tables = tables = (None if start_again else files.open_existing(context)) or files.create(context)
            listings = tables.listings()
            with writing(tables.database) as writer:
                writer.erase(self._removed(listings))
                self.failures = fill(context, writer, self._outdated(listings), self._progress)
        self._progress(1, 1)
        return tables

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableIndexError(files.index_folder(self._context), explain(error).rstrip(".")) from error


def _in_one_transaction(tables: Tables, query: Callable[[Tables], Result]) -> Result:
    tables.database.run("BEGIN")
    try:
        return query(tables)
    finally:
        tables.database.roll_back()


def update_index(context: Context, progress: Progress = no_progress) -> None:
    """Index all that is new, unless the key is locked. What fails here is tried again by the next reading command."""
    if context.access.can_read():
        try:
            Index(context, progress).update(context.catalog.sessions)
        except ArchiveError as error:
            context.log("indexing failed", error=type(error).__name__)


def remove_from_index(context: Context, sessions: Collection[str]) -> None:
    """Leave no word of these sessions in any index on this machine. Call this after their snapshots have changed.

    An index that cannot be opened without asking the user is deleted as a whole.
    """
    from archive.recall.index.writing import writing

    files.delete_other_indexes(context)
    with files.index_lock(context):
        try:
            if context.access.can_read() and (tables := files.open_existing(context)):
                listings = tables.listings()
                with writing(tables.database) as writer:
                    writer.erase([listings[each].number for each in sessions if each in listings])
                return
        except (ArchiveError, OSError):
            pass
        durable.remove(files.index_folder(context))
