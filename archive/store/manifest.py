"""The manifest: what this machine remembers about one archive, and cannot learn from the archive itself.

It holds ids, times, counts and keyed digests, and no text of any session.
"""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import asdict

from archive.store.capture_record import CaptureRecord
from archive.store.database import Database, Step
from archive.store.meta import Meta
from archive.store.names import Snapshot

ARCHIVES = "archives"  # under the state folder, with a folder for each archive's id
FILE = "manifest.sqlite"

_VERSION = 2
_FORGETS = b"forgets"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS snapshots (
    name TEXT PRIMARY KEY, verified REAL, damaged INTEGER, records INTEGER, rules TEXT, vouched INTEGER)
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS lists (list TEXT, name TEXT, PRIMARY KEY (list, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS trash (name TEXT PRIMARY KEY, mark TEXT, since REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS captures (
    claude BLOB, session TEXT, folder BLOB, record BLOB, PRIMARY KEY (claude, session, folder)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS scans (name BLOB PRIMARY KEY, record BLOB);
CREATE TABLE IF NOT EXISTS failures (session TEXT PRIMARY KEY, message TEXT);
CREATE TABLE IF NOT EXISTS merge_attempts (session TEXT PRIMARY KEY, heads TEXT);
CREATE TABLE IF NOT EXISTS activity (name TEXT PRIMARY KEY, value)
"""

Scanned = TypeVar("Scanned")
CaptureRecords = dict[str, dict[bytes, CaptureRecord]]  # by session, then by the digest of the project folder


class SnapshotRow(NamedTuple):
    """A snapshot that should exist."""

    verified: float = 0  # when it was last written or found whole; 0 for never
    damaged: bool = False
    # These two are unknown until its meta.json has been read.
    records: int | None = None
    rules: str | None = None  # the latest rules that it is known to satisfy
    # It counts as signed: this machine had it under version 1.0, which made no MACs, or its key has been removed since.
    vouched: bool = False


class TrashRow(NamedTuple):
    """A snapshot that is in the trash because of a mark from elsewhere."""

    mark: str  # or "" for a replacement, which each later snapshot of the session continues
    since: float  # when this machine first saw it there


class Activity(msgspec.Struct):
    """When things last happened, in seconds since 1970 and 0 for never, and what they found."""

    last_capture: float = 0
    last_scan: float = 0
    unreadable_folders: int = 0
    last_maintenance: float = 0
    steady_time: float = 0  # see maintenance/clock_guard.py
    withheld_prune: int = 0  # how many sessions an automatic prune would take, once the user confirms it
    withheld_from_elsewhere: int = 0  # how many of those another machine captured
    may_prune_from_elsewhere: int = 0  # 1 once the user has confirmed that
    checked_key: str = ""  # a digest of the private key that was last found to fit the label
    last_warning: float = 0  # the last start of Claude Code at which a person could see a warning
    last_mirror: float = 0
    mirror_failing_since: float = 0
    mirror_failure: str = ""  # why, in words that name nothing; "" if there are no such words
    mirror_address: str = ""  # a digest
    mirror_keys: str = ""  # the public keys that this machine's label had at the last mirror run
    keys_removed_elsewhere: str = ""  # those of them that the mirror's label no longer had
    rclone: str = ""  # where the program was then


class NameList:
    """A set of names in the manifest. On a full disk, additions last only as long as this process."""

    def __init__(self, database: Database, title: str) -> None:
        self._database, self._title, self._added = database, title, set[str]()

    def read(self) -> set[str]:
        found = self._database.query("SELECT name FROM lists WHERE list = ?", self._title)
        return {name for (name,) in found} | self._added

    def addition(self, names: Collection[str]) -> Step:
        self._added.update(names)
        return "INSERT OR IGNORE INTO lists VALUES (?, ?)", [(self._title, name) for name in names]

    def add(self, names: Collection[str]) -> None:
        self._database.try_change(self.addition(names))

    def remove(self, names: Collection[str]) -> None:
        self._added.difference_update(names)
        rows = ((self._title, name) for name in names)
        self._database.try_change(("DELETE FROM lists WHERE list = ? AND name = ?", rows))


class Manifest:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / FILE, _SCHEMA, _VERSION)
        self.accepted_marks = NameList(self.database, "accepted marks")  # see store/marks.py
        self.from_elsewhere = NameList(self.database, "from elsewhere")  # sessions that another machine added to
        self.unscreened = NameList(self.database, "unscreened")  # sessions that await this machine's named values
        self.unindexed_forgets = NameList(self.database, "unindexed forgets")  # marks that the index has obeyed
        self.refused = NameList(self.database, "refused")  # files on the mirror that proved to be unusable

    def snapshots(self) -> dict[str, SnapshotRow]:
        sql = "SELECT name, verified + 0, damaged, records + 0, rules || '', vouched FROM snapshots"
        return {
            name: SnapshotRow(verified or 0, bool(damaged), records, rules, bool(vouched))
            for name, verified, damaged, records, rules, vouched in self.database.query(sql)
        }

    def expect(self, snapshots: Collection[Snapshot], *, from_elsewhere: bool) -> None:
        """Record snapshots that this machine has not just written."""
        sessions = {each.session for each in snapshots}
        self.database.try_change(
            ("INSERT OR IGNORE INTO snapshots (name) VALUES (?)", zip(each.name for each in snapshots)),
            self.unscreened.addition(sessions),
            self.from_elsewhere.addition(sessions if from_elsewhere else ()),
        )

    def drop(self, names: Iterable[str]) -> None:
        self.database.try_change(("DELETE FROM snapshots WHERE name = ?", zip(names)))

    def add(self, metas: Mapping[str, Meta], now: float) -> None:
        """Record snapshots that were just written."""
        rows = ((name, now, meta.records, meta.rules) for name, meta in metas.items())
        self.database.change(("REPLACE INTO snapshots VALUES (?, ?, 0, ?, ?, 0)", rows))

    def update(self, rows: Mapping[str, SnapshotRow]) -> None:
        values = ((name, *row) for name, row in rows.items())
        self.database.try_change(("REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", values))

    def trash(self) -> dict[str, TrashRow]:
        found = self.database.query("SELECT name, mark, since + 0 FROM trash WHERE since IS NOT NULL")
        return {name: TrashRow(*row) for name, *row in found}

    def set_trash(self, rows: Mapping[str, TrashRow]) -> None:
        before = self.trash()
        self.database.try_change(
            ("DELETE FROM trash WHERE name = ?", zip(before.keys() - rows)),
            ("REPLACE INTO trash VALUES (?, ?, ?)", ((name, *row) for name, row in rows.items() - before.items())),
        )

    def captures(self, claude: bytes, sessions: Iterable[str] | None = None) -> CaptureRecords:
        """What has been captured from the Claude Code folder with that digest."""
        sql, values = "SELECT session, folder, record FROM captures WHERE claude = ?", list[object]([claude])
        if sessions is not None:
            sql += " AND session IN (SELECT value FROM json_each(?))"
            values.append(msgspec.json.encode(list(sessions)).decode())
        decoder, found = msgspec.msgpack.Decoder(CaptureRecord), CaptureRecords()
        for session, folder, data in self.database.query(sql, *values):
            try:
                record = decoder.decode(data)
            except (ValueError, TypeError):
                continue
            found.setdefault(session, {})[folder] = record
        return found

    def record_captures(self, claude: bytes, records: Iterable[tuple[bytes, CaptureRecord]]) -> None:
        rows = ((claude, each.snapshot.session, folder, msgspec.msgpack.encode(each)) for folder, each in records)
        self.database.change(("REPLACE INTO captures VALUES (?, ?, ?, ?)", rows))

    def drop_captures(self, claude: bytes, sessions: Iterable[str]) -> None:
        rows = ((claude, session) for session in sessions)
        self.database.change(("DELETE FROM captures WHERE claude = ? AND session = ?", rows))

    def last_scan(self, name: bytes, shape: type[Scanned]) -> Scanned | None:
        """What was last seen of files that are not sessions, such as memory, under a digest that names them."""
        for (data,) in self.database.query("SELECT record FROM scans WHERE name = ?", name):
            with suppress(ValueError, TypeError):
                return msgspec.msgpack.decode(data, type=shape)
        return None

    def record_scan(self, name: bytes, record: object) -> None:
        self.database.change(("REPLACE INTO scans VALUES (?, ?)", [(name, msgspec.msgpack.encode(record))]))

    def note_forgets(self, unaccepted: Iterable[str]) -> None:
        """Those that are older than this manifest may well be this machine's own, so they get no time."""
        before = self.last_scan(_FORGETS, dict[str, float])
        after = {name: 0 if before is None else before.get(name, time.time()) for name in unaccepted}
        if after != before:
            self.database.try_change(("REPLACE INTO scans VALUES (?, ?)", [(_FORGETS, msgspec.msgpack.encode(after))]))

    def arrived_forgets(self) -> dict[str, float]:
        """When each `forgotten` mark from elsewhere was first seen."""
        return {name: seen for name, seen in (self.last_scan(_FORGETS, dict[str, float]) or {}).items() if seen}

    def failures(self) -> dict[str, str]:
        return dict(self.database.query("SELECT session, message FROM failures"))

    def set_failures(self, failed: Mapping[str, str], resolved: Iterable[str]) -> None:
        self.database.change(
            ("DELETE FROM failures WHERE session = ?", zip(self.failures().keys() & resolved)),
            ("REPLACE INTO failures VALUES (?, ?)", failed.items()),
        )

    def merge_attempts(self) -> dict[str, str]:
        """For each session, the snapshots that were last found impossible to merge."""
        return dict(self.database.query("SELECT session, heads FROM merge_attempts"))

    def record_merge_attempts(self, attempts: Mapping[str, str]) -> None:
        self.database.try_change(("REPLACE INTO merge_attempts VALUES (?, ?)", attempts.items()))

    def activity(self) -> Activity:
        try:
            return msgspec.convert(dict(self.database.query("SELECT name, value FROM activity")), Activity)
        except msgspec.ValidationError:
            return Activity()

    @contextmanager
    def updating_activity(self) -> Iterator[Activity]:
        """Saves only the fields that the caller changed, so that a capture and a mirror run can overlap."""
        yield (after := copy(before := self.activity()))
        self.database.try_change(
            ("REPLACE INTO activity VALUES (?, ?)", asdict(after).items() - asdict(before).items())
        )


def known_sessions(state: Path) -> list[str]:
    """The sessions of every archive that this machine knows, found without changing anything."""
    sessions = set()
    for file in state.glob(f"{ARCHIVES}/*/{FILE}"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as connection:
            snapshots = (Snapshot.parse(name) for (name,) in connection.execute("SELECT name FROM snapshots"))
            sessions |= {snapshot.session for snapshot in snapshots if snapshot}
    return sorted(sessions)
