"""What earlier searches of Claude Code's files found, so that only changed files are searched again.

It holds nothing but keyed digests, and can be deleted at any time.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from archive.context import Context
from archive.recall.secrets.file_groups import FileGroup
from archive.store.capture_record import Plaintext
from archive.system.durable import remove_leftovers, write_file


class _Entry(msgspec.Struct, array_like=True):
    stamp: bytes
    plaintext: Plaintext = Plaintext()
    lacks: bytes = b""  # a digest of secrets that were found elsewhere, and of which the files hold none


class LastScan(NamedTuple):
    plaintext: Plaintext
    is_current: bool  # neither the files nor the rules have changed since


class ScanCache:
    def __init__(self, context: Context) -> None:
        self._file, self._context = context.archive_state / "plaintext", context
        self._entries: dict[bytes, _Entry] = {}
        with suppress(OSError, ValueError):
            self._entries = msgspec.msgpack.decode(self._file.read_bytes(), type=dict[bytes, _Entry])
        self._is_changed = False

    def __contains__(self, group: FileGroup) -> bool:
        return self._key(group) in self._entries

    def last_scan(self, group: FileGroup) -> LastScan:
        """By capture or by an earlier search, whichever describes the files better."""
        changes, record, entry = group.changes, group.record, self._entries.get(self._key(group))
        scans = []
        if record and group.session and record.plaintext.rules:
            scans.append(
                (record.stamp == changes.stamp(changes.with_plans(group.session, record.slugs)), record.plaintext)
            )
        if entry and entry.plaintext.rules:
            scans.append((entry.stamp == changes.stamp(group.files), entry.plaintext))
        rules = self._context.rules
        same, plaintext = max(
            reversed(scans), key=lambda each: (each[0], each[1].rules == rules), default=(False, Plaintext())
        )
        return LastScan(plaintext, same and plaintext.rules == rules)

    def note_scan(self, group: FileGroup, plaintext: Plaintext) -> None:
        if self.last_scan(group) != (plaintext, True):
            self._current_entry(group).plaintext = plaintext

    def lacks(self, group: FileGroup, secrets: bytes) -> bool:
        entry = self._entries.get(self._key(group))
        return entry is not None and entry.lacks == secrets and entry.stamp == group.changes.stamp(group.files)

    def note_lack(self, group: FileGroup, secrets: bytes) -> None:
        self._current_entry(group).lacks = secrets

    def drop(self, groups: Iterable[FileGroup]) -> None:
        self._drop(self._entries.keys() & map(self._key, groups))

    def keep_only(self, groups: Iterable[FileGroup]) -> None:
        self._drop(self._entries.keys() - map(self._key, groups))

    def save(self) -> None:
        remove_leftovers(self._file.parent)
        if self._is_changed:
            with suppress(OSError):  # a full disk must not keep anyone from reading
                write_file(self._file, msgspec.msgpack.encode(self._entries))

    def _drop(self, keys: set[bytes]) -> None:
        for key in keys:
            del self._entries[key]
            self._is_changed = True

    def _key(self, group: FileGroup) -> bytes:
        return self._context.keys.digest(group.path)

    def _current_entry(self, group: FileGroup) -> _Entry:
        key, stamp, self._is_changed = self._key(group), group.changes.stamp(group.files), True
        if key not in self._entries or self._entries[key].stamp != stamp:
            self._entries[key] = _Entry(stamp)
        return self._entries[key]
