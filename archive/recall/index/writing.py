"""All changes to the tables of the index."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import msgspec

from archive.recall.index.blocks import Block, Rows
from archive.recall.index.database import Database
from archive.recall.index.entries import Entry
from archive.recall.index.stored_turns import Chunk
from archive.recall.index.tables import address_of

_COMMIT_SIZE = 2 << 20  # of compressed text


class IndexWriter:
    """Long work commits now and then, so that readers get their turn and a kill loses little."""

    def __init__(self, database: Database) -> None:
        self._database, self._run = database, database.run
        self._uncommitted = 0
        self._rows: list[tuple[int, bytes]] = []  # the full-text table is quickest when it is filled in one go

    def begin_session(self, session: str) -> int:
        """Marks the session as incomplete until `finish_session`, and returns its number."""
        self._run("INSERT INTO sessions (id) VALUES (?) ON CONFLICT (id) DO UPDATE SET stamp = NULL", session)
        return int(self._run("SELECT number FROM sessions WHERE id = ?", session)[0][0])

    def put_block(self, number: int, block: Block, rows: Rows) -> None:
        """A block that is stored already is left alone. One that differs replaces all from there on."""
        address = address_of(number, block.first_piece)
        stored = self._run("SELECT data FROM blocks WHERE address = ?", address)
        if stored == [(block.data,)]:
            return
        if stored:
            self._truncate(number, block.first_piece)
        self._run("INSERT INTO blocks VALUES (?, ?)", address, block.data)
        terms = list(rows.terms)
        self._rows += zip(map(address_of(number).__add__, rows.ids), terms, strict=True)
        self._wrote(len(block.data) + sum(map(len, terms)) // 4)

    def put_chunk(self, number: int, chunk: Chunk) -> None:
        address = address_of(number) + chunk.position
        if self._run("SELECT data FROM turns WHERE address = ?", address) != [(chunk.data,)]:
            numbers = msgspec.json.encode(chunk.numbers).decode()
            self._run("REPLACE INTO turns VALUES (?, ?, ?)", address, numbers, chunk.data)
            self._wrote(len(chunk.data))

    def finish_session(self, number: int, entry: Entry) -> None:
        details = entry.details
        self._truncate(number, entry.pieces)
        self._truncate_turns(number, entry.chunks)
        self._run("REPLACE INTO details VALUES (?, ?, ?)", number, *map(msgspec.json.encode, details))
        self._run("REPLACE INTO usage VALUES (?, ?)", number, entry.usage)
        self._run("DELETE FROM worktrees WHERE number = ?", number)
        worktrees = [(number, *each) for each in details.summary.worktrees.items()]
        self._database.run_for_each("INSERT INTO worktrees VALUES (?, ?, ?)", worktrees)
        self._run(
            "UPDATE sessions SET (stamp, origin, started, ended, pieces, project, checkout, repository, started_in)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
            entry.stamp, entry.origin, int(details.started), details.ended, entry.pieces, *entry.place, number,
        )  # fmt: skip

    def erase(self, numbers: Collection[int]) -> None:
        """Removes sessions so that not a word of them is left, even for someone who has the key."""
        for number in numbers:
            self._truncate(number, 0)
            self._truncate_turns(number, 0)
            for table in ("details", "usage", "worktrees", "sessions"):
                self._run(f"DELETE FROM {table} WHERE number = ?", number)
        if numbers:  # until the full-text table is rewritten, its deleted rows are only marked
            self._run("INSERT INTO terms (terms) VALUES ('optimize')")

    def commit(self) -> None:
        self._database.run_for_each("INSERT INTO terms (rowid, text) VALUES (?, ?)", self._rows)
        self._run("COMMIT")
        self._rows, self._uncommitted = [], 0

    def _wrote(self, size: int) -> None:
        self._uncommitted += size
        if self._uncommitted >= _COMMIT_SIZE:
            self.commit()
            self._run("BEGIN IMMEDIATE")

    def _truncate_turns(self, number: int, position: int) -> None:
        span = address_of(number) + position, address_of(number + 1)
        self._run("DELETE FROM turns WHERE address >= ? AND address < ?", *span)

    def _truncate(self, number: int, first_piece: int) -> None:
        span = address_of(number, first_piece), address_of(number + 1)
        if self._run("SELECT 1 FROM blocks WHERE address >= ? AND address < ? LIMIT 1", *span):
            self._run("DELETE FROM blocks WHERE address >= ? AND address < ?", *span)
            self._run("DELETE FROM terms WHERE rowid >= ? AND rowid < ?", *span)


@contextmanager
def writing(database: Database) -> Iterator[IndexWriter]:
    """The caller holds the index's lock."""
    database.run("BEGIN IMMEDIATE")
    try:
        yield (writer := IndexWriter(database))
        writer.commit()
    finally:
        database.roll_back()
