"""The tables of the index, and the queries that read them."""

from collections.abc import Iterable
from functools import lru_cache

import msgspec

from archive.claude.transcript.summary import Summary
from archive.recall.index.blocks import TRAIT_BITS, Block, StoredPassage, pieces_of
from archive.recall.index.database import TOKENIZER, DamagedIndexError, Database
from archive.recall.index.entries import Details, Listing
from archive.recall.repositories import Place
from archive.store.catalog import Described

# A row of `terms` is numbered by its session, then its piece, then its traits. A block has its first row's address.
# A chunk of `turns` is numbered by its session, then its position.
SESSION_SHIFT = 40

SCHEMA = f"""
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE NOT NULL, stamp TEXT, origin TEXT,
    started INTEGER, ended INTEGER, pieces INTEGER, project TEXT, checkout TEXT, repository TEXT, started_in TEXT
);
CREATE TABLE details (number INTEGER PRIMARY KEY, heads BLOB, summary BLOB);
CREATE TABLE usage (number INTEGER PRIMARY KEY, replies BLOB);
CREATE TABLE worktrees (number INTEGER, checkout TEXT, repository TEXT, PRIMARY KEY (number, checkout)) WITHOUT ROWID;
CREATE TABLE blocks (address INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE turns (address INTEGER PRIMARY KEY, numbers TEXT, data BLOB);
CREATE VIRTUAL TABLE terms USING fts5 (text, content='', contentless_delete=1, detail=none, tokenize='{TOKENIZER}');
INSERT INTO terms (terms, rank) VALUES ('hashsize', 6000000), ('automerge', 12), ('crisismerge', 32);
"""
BLOCKS_AT_ONCE = 64

_decode_heads = msgspec.json.Decoder(list[Described]).decode
_decode_numbers = msgspec.json.Decoder(list[int]).decode
_decode_summary = msgspec.json.Decoder(Summary).decode


def address_of(number: int, piece: int = 0) -> int:
    return (number << SESSION_SHIFT) + (piece << TRAIT_BITS)


class Tables:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._run = database.run

    def listings(self) -> dict[str, Listing]:
        return {row[1]: Listing._make(row) for row in self._run("SELECT * FROM sessions")}

    def worktrees(self) -> list[Place]:
        """The worktrees that any session made or listed."""
        return [Place(*row) for row in self._run("SELECT DISTINCT checkout, checkout, repository FROM worktrees")]

    def details(self, sessions: Iterable[str]) -> dict[str, Details]:
        rows = self._run(
            "SELECT id, heads, summary FROM sessions JOIN details USING (number)"
            " WHERE id IN (SELECT value FROM json_each(?))",
            msgspec.json.encode(list(sessions)).decode(),
        )
        return {session: Details(_decode_heads(heads), _decode_summary(summary)) for session, heads, summary in rows}

    def usage(self, session: str) -> list[bytes]:
        rows = self._run("SELECT replies FROM sessions JOIN usage USING (number) WHERE id = ?", session)
        return [replies for (replies,) in rows]

    def blocks(self, session: str, first_piece: int) -> list[Block]:
        """The next few blocks of a session, from that piece on."""
        rows = self._run(
            f"SELECT address, data FROM sessions JOIN blocks ON address >= (number << {SESSION_SHIFT}) + ?"
            f" AND address < (number + 1) << {SESSION_SHIFT} WHERE id = ? ORDER BY address LIMIT {BLOCKS_AT_ONCE}",
            address_of(0, first_piece),
            session,
        )
        return [Block(_piece_of(address), data) for address, data in rows]

    def chunks_with(self, session: str, stamp: str, part: range | None) -> list[int]:
        """The positions of the chunks that hold those turns. There are none unless the entry has that stamp."""
        rows = self._run(
            f"SELECT address - (number << {SESSION_SHIFT}), numbers FROM sessions JOIN turns"
            f" ON address >= number << {SESSION_SHIFT} AND address < (number + 1) << {SESSION_SHIFT}"
            " WHERE id = ? AND stamp = ? ORDER BY address",
            session, stamp,
        )  # fmt: skip
        wanted = set(part or ())
        return [position for position, numbers in rows if not part or not wanted.isdisjoint(_decode_numbers(numbers))]

    def chunk(self, session: str, stamp: str, position: int) -> bytes | None:
        rows = self._run(
            f"SELECT data FROM sessions JOIN turns ON address = (number << {SESSION_SHIFT}) + ?"
            " WHERE id = ? AND stamp = ?",
            position, session, stamp,
        )  # fmt: skip
        return rows[0][0] if rows else None

    def rows_with(self, terms: Iterable[str], sessions: range, *, as_prefix: bool = False) -> list[int]:
        """The rows, in order, that hold any of the terms. Each term is quoted, so none is read as query syntax."""
        expression = " OR ".join('"{}"{}'.format(term.replace('"', '""'), "*" * as_prefix) for term in terms)
        ((rows,),) = self._run(
            "SELECT json_group_array(rowid) FROM terms WHERE terms MATCH ? AND rowid >= ? AND rowid < ?",
            expression, address_of(sessions.start), address_of(sessions.stop),
        )  # fmt: skip
        return msgspec.json.decode(rows, type=list[int])

    def piece(self, row: int) -> tuple[StoredPassage, int]:
        """The passage that a row belongs to, and which of its pieces the row is."""
        for address, data in self._run("SELECT * FROM blocks WHERE address <= ? ORDER BY address DESC LIMIT 1", row):
            if (number := _piece_of(row - address)) < len(pieces := _unpacked(data)):
                return pieces[number]
        raise DamagedIndexError(self.database.folder)


def _piece_of(address: int) -> int:
    return (address & ((1 << SESSION_SHIFT) - 1)) >> TRAIT_BITS


@lru_cache(maxsize=4)
def _unpacked(data: bytes) -> list[tuple[StoredPassage, int]]:
    return list(pieces_of(Block(0, data)))
