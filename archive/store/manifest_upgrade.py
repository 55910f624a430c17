"""Take over the manifest of version 1.0, which kept one file for whichever archive was used last."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from archive.store.capture_record import CaptureRecord, SkippedAsPruned
from archive.store.folder import TRASH, Folder
from archive.store.manifest import FILE, Manifest
from archive.store.marks import Marks
from archive.store.names import Snapshot
from archive.system import durable

_SCHEMA_CHECKSUM = 2220112337  # version 1.0 continued this CRC-32 over the archive's path, as its user_version
_RULES = "1.0"  # no fingerprint equals this
_ACTIVITY = {
    "captured": "last_capture",
    "scanned": "last_scan",
    "housekept": "last_maintenance",
    "steady": "steady_time",
    "mirrored": "last_mirror",
    "mirror failing": "mirror_failing_since",
    "mirror": "mirror_address",
}


def upgrade_manifest(state: Path, folder: Folder, manifest: Manifest) -> None:
    """Does nothing if there is no such manifest, or if it belongs to another archive."""
    if not (file := state / FILE).exists():
        return
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(file, timeout=60)) as old:
        snapshots = old.execute("SELECT name, verified, damaged, records FROM snapshots").fetchall()
        (version,) = old.execute("PRAGMA user_version").fetchone()
        is_same_place = version == (zlib.crc32(os.fsencode(folder.root), _SCHEMA_CHECKSUM) % 2**31 or 1)
        if not is_same_place and {row[0] for row in snapshots}.isdisjoint(each.name for each in folder.snapshots()):
            return
        captures = old.execute("SELECT claude, session, folder, held FROM held")
        facts = old.execute("SELECT name, value FROM facts")
        manifest.database.change(
            ("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?, ?, 1)", [(*row, _RULES) for row in snapshots]),
            manifest.accepted_marks.addition(list(_applied_marks(folder, {row[0] for row in snapshots}))),
            ("INSERT OR IGNORE INTO captures VALUES (?, ?, ?, ?)", [(*row[:3], _record(row[3])) for row in captures]),
            ("INSERT OR IGNORE INTO failures VALUES (?, ?)", old.execute("SELECT session, message FROM failures")),
            ("INSERT OR IGNORE INTO activity VALUES (?, ?)", [(_ACTIVITY[k], v) for k, v in facts if k in _ACTIVITY]),
        )
    # The search text of version 1.0 is deleted first, so that a crash cannot leave it behind.
    for path in (state / "text", Path(f"{file}-journal"), file):
        durable.remove(path)


def _applied_marks(folder: Folder, known: set[str]) -> Iterator[str]:
    """The marks that version 1.0 has already acted on. Any other may have only just arrived from elsewhere."""
    listed = folder.snapshots()
    sessions = {each.session for each in (*listed, *folder.snapshots(TRASH))}
    hashes, unknown = {each.hash for each in listed}, {each.hash for each in listed if each.name not in known}
    for name in Marks(folder.mark_names()).names:
        match name.split("."):
            case [session, "forgotten"] if session not in sessions:
                yield name
            case [_, "pruned", old, *_] if old not in hashes:
                yield name
            case [_, "replaced", _, new] if new not in unknown:
                yield name


def _record(data: bytes) -> bytes:
    """Version 1.0 wrote a snapshot with no name for files that were skipped because of a prune."""
    with suppress(ValueError, TypeError):
        record = msgspec.msgpack.decode(data, type=CaptureRecord)
        if isinstance(record.snapshot, Snapshot) and not record.snapshot.name:
            skipped = SkippedAsPruned(record.snapshot.session, record.snapshot.hash)
            return msgspec.msgpack.encode(replace(record, snapshot=skipped))
    return data
