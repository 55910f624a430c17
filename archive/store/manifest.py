"""The manifest: what this machine remembers of the archive. All of it can be found out again.

Ids, times and sizes are in the clear. All else is sealed under a key that only the identity unwraps.
"""

import io
import os
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from archive.errors import ArchiveError, DamagedError, WrongKeyError
from archive.store import age
from archive.store.database import Database
from archive.store.keys import Keys
from archive.store.meta import Meta
from archive.store.names import Snapshot
from archive.store.seal import KEY_SIZE, Seal

KEY_ID_SIZE = 8

_FILE = "manifest.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS snapshots (name TEXT PRIMARY KEY, verified REAL, damaged INTEGER, records INTEGER)
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS metas (name TEXT PRIMARY KEY, key BLOB, sealed BLOB);
CREATE TABLE IF NOT EXISTS keys (id BLOB PRIMARY KEY, wrapped BLOB);
CREATE TABLE IF NOT EXISTS held (claude BLOB, session TEXT, folder BLOB, held BLOB,
    PRIMARY KEY (claude, session, folder)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures (session TEXT PRIMARY KEY, message TEXT);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value)
"""


class Row(NamedTuple):
    verified: float  # when it was last written or found whole; 0 for never
    damaged: bool
    records: int | None  # unknown until its meta.json has been read


class Span(NamedTuple):
    offset: int
    length: int
    kind: str


class CapturedFile(msgspec.Struct, frozen=True, array_like=True):
    length: int
    digest: bytes
    must_extend: bool  # any change but growth would lose records, or a secret that gave others away
    hidden: list[Span] = []  # where secrets stand that another file may have given away


class CaptureRecord(msgspec.Struct, frozen=True, array_like=True):
    """Live files whose bytes are in a snapshot. All that is bytes here is a keyed digest."""

    snapshot: Snapshot  # with no name, it is a pruned one, for whose sake these files were not archived
    whole: bool  # the snapshot holds nothing but these files
    time: float
    stamp: bytes  # of the files' names, sizes and times
    slugs: list[bytes]
    files: dict[bytes, CapturedFile]  # by role
    others: list[Snapshot] = []  # those that some of the files were restored from


class Manifest:
    def __init__(self, state: Path, keys: Keys, archive: Path) -> None:
        version = zlib.crc32(os.fsencode(f"{_SCHEMA}{archive}")) % 2**31 or 1
        self.database = Database(state / _FILE, _SCHEMA, version)
        self._keys = keys
        self._seals: dict[bytes, Seal] = {}

    def rows(self) -> dict[str, Row]:
        found = self.database.query("SELECT name, verified + 0, damaged, records + 0 FROM snapshots")
        return {name: Row(verified or 0, bool(damaged), records) for name, verified, damaged, records in found}

    def add(self, names: Iterable[str]) -> None:
        self.database.try_change(("INSERT OR IGNORE INTO snapshots VALUES (?, 0, 0, NULL)", zip(names)))

    def drop(self, names: list[str]) -> None:
        self.database.try_change(
            *((f"DELETE FROM {table} WHERE name = ?", zip(names)) for table in ("snapshots", "metas"))
        )

    def set_verified(self, verdicts: Mapping[str, bool], time: float) -> None:
        rows = ((time, not whole, name) for name, whole in verdicts.items())
        self.database.try_change(("UPDATE snapshots SET verified = ?, damaged = ? WHERE name = ?", rows))

    def describe(self, metas: Mapping[str, Meta], verified: float = 0) -> None:
        if not metas:
            return
        key, seal = self.writing_seal
        self.database.change(
            (
                "INSERT INTO snapshots VALUES (?1, ?2, 0, ?3) ON CONFLICT (name) DO UPDATE SET records = ?3",
                ((name, verified, meta.records) for name, meta in metas.items()),
            ),
            (
                "REPLACE INTO metas VALUES (?, ?, ?)",
                ((name, key, seal.close(msgspec.json.encode(meta), name)) for name, meta in metas.items()),
            ),
        )

    def metas(self, names: list[str]) -> dict[str, Meta]:
        """Those that are known and can still be opened."""
        sql = "SELECT name, key, sealed FROM metas WHERE name IN (SELECT value FROM json_each(?))"
        decoder, found = msgspec.json.Decoder(Meta), {}
        for name, key, sealed in self.database.query(sql, msgspec.json.encode(names).decode()):
            with suppress(DamagedError):
                found[name] = decoder.decode(self.seal(key).open(sealed, name))
        return found

    @cached_property
    def _wrapped(self) -> dict[bytes, Any]:
        return dict(self.database.query("SELECT id, wrapped FROM keys ORDER BY rowid"))

    def seal(self, key: bytes) -> Seal:
        """Raises DamagedError if that key is lost."""
        if key not in self._seals:
            identities = self._keys.identities
            try:
                self._seals[key] = Seal(b"".join(age.decrypt(io.BytesIO(self._wrapped[key]), identities)))
            except (KeyError, TypeError, WrongKeyError):
                raise DamagedError("A key of the manifest is lost.") from None
        return self._seals[key]

    @cached_property
    def writing_seal(self) -> tuple[bytes, Seal]:
        """A key's id and its seal. Unwrapping is slow next to sealing, so the last key serves while it can."""
        if (last := next(reversed(self._wrapped), None)) and not self._keys.is_locked:
            with suppress(ArchiveError):
                return last, self.seal(last)
        key, secret = os.urandom(KEY_ID_SIZE), os.urandom(KEY_SIZE)
        wrapped = b"".join(age.encrypt([secret], self._keys.recipients[:1]))
        self.database.change(("INSERT INTO keys VALUES (?, ?)", [(key, wrapped)]))
        self._seals[key] = Seal(secret)
        return key, self._seals[key]

    def held(self, claude: bytes, sessions: Iterable[str] | None = None) -> dict[str, dict[bytes, CaptureRecord]]:
        """What is held of one Claude Code folder: by session, then by project folder."""
        sql, values = "SELECT session, folder, held FROM held WHERE claude = ?", list[object]([claude])
        if sessions is not None:
            sql += " AND session IN (SELECT value FROM json_each(?))"
            values.append(msgspec.json.encode(list(sessions)).decode())
        decoder, found = msgspec.msgpack.Decoder(CaptureRecord), dict[str, dict[bytes, CaptureRecord]]()
        for session, folder, data in self.database.query(sql, *values):
            try:
                held = decoder.decode(data)
            except (ValueError, TypeError):
                continue
            found.setdefault(session, {})[folder] = held
        return found

    def hold(self, claude: bytes, holdings: list[tuple[bytes, CaptureRecord]]) -> None:
        rows = [(claude, held.snapshot.session, folder, msgspec.msgpack.encode(held)) for folder, held in holdings]
        self.database.change(("REPLACE INTO held VALUES (?, ?, ?, ?)", rows))

    def release(self, claude: bytes, sessions: Iterable[str]) -> None:
        rows = ((claude, session) for session in sessions)
        self.database.change(("DELETE FROM held WHERE claude = ? AND session = ?", rows))

    def failures(self) -> dict[str, str]:
        return dict(self.database.query("SELECT session, message FROM failures"))

    def set_failures(self, failed: Mapping[str, str], mended: Iterable[str]) -> None:
        self.database.change(
            ("DELETE FROM failures WHERE session = ?", zip(self.failures().keys() & mended)),
            ("REPLACE INTO failures VALUES (?, ?)", failed.items()),
        )

    def number(self, fact: str) -> float:
        """0 if it is unknown."""
        found = self.database.query("SELECT value + 0 FROM facts WHERE name = ?", fact)
        return float(found[0][0] or 0) if found else 0

    def text(self, fact: str) -> str:
        found = self.database.query("SELECT value FROM facts WHERE name = ?", fact)
        return str(found[0][0]) if found else ""

    def note(self, facts: Mapping[str, float | str]) -> None:
        self.database.try_change(("REPLACE INTO facts VALUES (?, ?)", facts.items()))


def known_sessions(state: Path) -> list[str]:
    """Whichever archive the manifest belongs to, and without ever changing it."""
    try:
        with closing(sqlite3.connect(f"{(state / _FILE).as_uri()}?mode=ro", uri=True)) as connection:
            snapshots = (Snapshot.parse(name) for (name,) in connection.execute("SELECT name FROM snapshots"))
            return sorted({snapshot.session for snapshot in snapshots if snapshot})
    except sqlite3.Error:
        return []
