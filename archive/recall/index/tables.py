"""The tables of the index, and all SQL that reads or changes them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import apsw
import msgspec

from archive.claude.transcript.summary import Summary
from archive.errors import ArchiveError, DamagedError
from archive.recall.index.blocks import Block
from archive.recall.repositories import Place
from archive.store.catalog import Described
from archive.store.names import Snapshot
from archive.system.dirs import pretty

_SCHEMA = """
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE NOT NULL,
    stamp TEXT,  -- NULL while the session is being indexed
    ended INTEGER, project TEXT, checkout TEXT, repository TEXT
);
CREATE TABLE details (number INTEGER PRIMARY KEY, heads BLOB, summary BLOB);
CREATE TABLE blocks (address INTEGER PRIMARY KEY, data BLOB);
"""
_SESSION_SHIFT = 40  # an address is the session's number, followed by this many bits for a place within it
_BUSY_TIMEOUT = 60_000  # milliseconds; a transaction takes about a second at most
_COMMIT_SIZE = 4 << 20  # of compressed text
_BLOCKS_AT_ONCE = 64

# These mean that the disk or another process is in the way. Any other error means that the file is damaged.
_OBSTACLES = (
    apsw.BusyError, apsw.CantOpenError, apsw.FullError, apsw.IOError, apsw.PermissionsError, apsw.ReadOnlyError,
)  # fmt: skip

_decode_heads = msgspec.json.Decoder(list[Described]).decode
_decode_summary = msgspec.json.Decoder(Summary).decode


class DamagedIndexError(DamagedError):
    """The index has to be built again."""


class UnavailableIndexError(ArchiveError):
    """The index cannot be read or written at the moment, for example because the disk is full."""

    def __init__(self, folder: Path, why: str) -> None:
        cause = f"The search index in {pretty(folder)} cannot be used: {why}."
        super().__init__(cause, "Check that the disk has free space and that you can write to that folder.")


class Listing(NamedTuple):
    """The few facts about a session that are quick to read for all sessions at once."""

    number: int
    id: str
    stamp: str | None  # says which snapshots the entry was derived from
    ended: int
    project: str
    checkout: str
    repository: str

    @property
    def place(self) -> Place:
        return Place(self.project, self.checkout, self.repository)


class Details(NamedTuple):
    heads: list[Described]  # the most complete first
    summary: Summary


class Entry(NamedTuple):
    """All that is derived from a session, apart from its blocks."""

    stamp: str
    place: Place
    details: Details
    blocks: int

    @property
    def ended(self) -> int:
        return max(head.meta.ended for head in self.details.heads)


def stamp_of(heads: Iterable[Snapshot]) -> str:
    return " ".join(sorted(head.hash for head in heads))


class Tables:
    def __init__(self, file: Path, key: bytes) -> None:
        self._file = file
        self._uncommitted = 0
        with self._translating_errors():
            self._connection = apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READWRITE)
            self._connection.set_busy_timeout(_BUSY_TIMEOUT)
            # The cipher also covers the journal, and temporary tables stay in memory.
            self._connection.execute(f"PRAGMA cipher = 'chacha20'; PRAGMA key = 'raw:{key.hex()}'").fetchall()
            self._connection.execute("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON").fetchall()

    def close(self) -> None:
        self._connection.close(force=True)

    def create(self) -> None:
        with self.changing():
            self._run(_SCHEMA)

    def listings(self) -> dict[str, Listing]:
        return {row[1]: Listing(*row) for row in self._run("SELECT * FROM sessions")}

    def details(self, sessions: Iterable[str]) -> dict[str, Details]:
        rows = self._run(
            "SELECT id, heads, summary FROM sessions JOIN details USING (number)"
            " WHERE id IN (SELECT value FROM json_each(?))",
            _as_json(sessions),
        )
        return {session: Details(_decode_heads(heads), _decode_summary(summary)) for session, heads, summary in rows}

    def blocks(self, session: str, start: int) -> list[Block]:
        """The next few blocks of a session, from the one numbered `start`."""
        rows = self._run(
            f"SELECT address - (number << {_SESSION_SHIFT}), data FROM sessions JOIN blocks"
            f" ON address >= (number << {_SESSION_SHIFT}) + ? AND address < (number + 1) << {_SESSION_SHIFT}"
            f" WHERE id = ? ORDER BY address LIMIT {_BLOCKS_AT_ONCE}",
            start,
            session,
        )
        return [Block(*row) for row in rows]

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Groups changes into transactions. Long work commits now and then, so that readers get their turn."""
        self._run("PRAGMA cache_size = -32000; BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            if self._connection.in_transaction:
                with suppress(apsw.Error):
                    self._connection.execute("ROLLBACK")

    def begin_session(self, session: str) -> int:
        """Marks the session as incomplete until `finish_session`, and returns its number."""
        ((number,),) = self._run(
            "INSERT INTO sessions VALUES (NULL, ?, NULL, 0, '', '', '')"
            " ON CONFLICT (id) DO UPDATE SET stamp = NULL RETURNING number",
            session,
        )
        return int(number)

    def put_block(self, number: int, block: Block) -> None:
        """A block that is stored already is left alone. One that differs replaces all from there on."""
        address = (number << _SESSION_SHIFT) + block.number
        stored = self._run("SELECT data FROM blocks WHERE address = ?", address)
        if stored == [(block.data,)]:
            return
        if stored:
            self._truncate(number, block.number)
        self._run("INSERT INTO blocks VALUES (?, ?)", address, block.data)
        self._uncommitted += len(block.data)
        if self._uncommitted >= _COMMIT_SIZE:
            self._run("COMMIT; BEGIN IMMEDIATE")
            self._uncommitted = 0

    def finish_session(self, number: int, entry: Entry) -> None:
        self._truncate(number, entry.blocks)
        self._run("REPLACE INTO details VALUES (?, ?, ?)", number, *map(msgspec.json.encode, entry.details))
        self._run(
            "UPDATE sessions SET stamp = ?, ended = ?, project = ?, checkout = ?, repository = ? WHERE number = ?",
            entry.stamp, entry.ended, *entry.place, number,
        )  # fmt: skip

    def erase(self, numbers: Sequence[int]) -> None:
        """Removes sessions so that not a word of them is left, even for someone who has the key."""
        for number in numbers:
            self._truncate(number, 0)
            self._run("DELETE FROM details WHERE number = ?; DELETE FROM sessions WHERE number = ?", number, number)

    def _truncate(self, number: int, start: int) -> None:
        first, end = (number << _SESSION_SHIFT) + start, (number + 1) << _SESSION_SHIFT
        self._run("DELETE FROM blocks WHERE address >= ? AND address < ?", first, end)

    def _run(self, sql: str, *values: int | float | str | bytes) -> list[Any]:
        with self._translating_errors():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except _OBSTACLES as error:
            raise UnavailableIndexError(self._file.parent, str(error)) from error
        except apsw.Error as error:
            folder = pretty(self._file.parent)
            raise DamagedIndexError(f"The search index in {folder} is damaged.", "Delete that folder.") from error


def _as_json(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()
