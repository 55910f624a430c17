"""Finds many patterns at once. This is all that redaction uses of hyperscan."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import cast

import hyperscan
import msgspec
from blake3 import blake3

from archive.redact.engine.rule import Trigger, as_bytes
from archive.redact.engine.windows import Window
from archive.system import durable

LONGEST_MATCH = 1024
_SLICE = 256 << 10  # bounds the list of hits, however dense they are


class Matcher:
    """A set of triggers, compiled. One thread at a time may use it."""

    def __init__(self, triggers: Sequence[Trigger], cache: Path | None = None) -> None:
        """`cache` is a file that keeps the compiled triggers, in plaintext, for the next run."""
        self._database = (_cached(triggers, cache) if cache else _compiled(triggers)) if triggers else None

    def in_window(self, window: Window) -> Iterator[tuple[int, int]]:
        """Like `hits`, for the matches that end in the window's own part."""
        view = memoryview(window.data)
        return chain.from_iterable(
            self._in_slice(view, start, window.end) for start in range(window.start, window.end, _SLICE)
        )

    def _in_slice(self, view: memoryview, start: int, end: int) -> list[tuple[int, int]]:
        first = max(start - LONGEST_MATCH, 0)
        hits = self.hits(view[first : min(start + _SLICE, end)], first)
        return hits[bisect_left(hits, (start + 1,)) :]

    def hits(self, data: bytes | memoryview, offset: int = 0) -> list[tuple[int, int]]:
        """The end of each match and the number of its trigger, in order."""
        hits: list[tuple[int, int]] = []
        if self._database:
            # It takes any buffer, though its type says bytes.
            self._database.scan(
                cast(bytes, data), lambda number, _start, end, _flags, _context: hits.append((offset + end, number))
            )
        hits.sort()
        return hits


def _compiled(triggers: Sequence[Trigger]) -> hyperscan.Database:
    database, literal = hyperscan.Database(), not any(trigger.head or trigger.tail for trigger in triggers)
    database.compile(
        expressions=[as_bytes(t.literal if literal else _pattern(t)) for t in triggers],
        ids=list(range(len(triggers))),
        flags=[hyperscan.HS_FLAG_CASELESS * trigger.caseless for trigger in triggers],
        literal=literal,
    )
    return database


def _cached(triggers: Sequence[Trigger], file: Path) -> hyperscan.Database:
    key = blake3(msgspec.msgpack.encode(triggers)).digest()
    with suppress(OSError, hyperscan.error):  # it refuses what is damaged, or is from another version or processor
        if (cached := file.read_bytes()).startswith(key):
            database = hyperscan.loadb(cached[len(key) :], hyperscan.HS_MODE_BLOCK)
            database.scratch = hyperscan.Scratch(database)
            return database
    database = _compiled(triggers)
    with suppress(OSError):
        durable.write_file(file, key + hyperscan.dumpb(database))
    return database


def _pattern(trigger: Trigger) -> str:
    return trigger.head + re.escape(trigger.literal).replace("\0", r"\x00") + trigger.tail
