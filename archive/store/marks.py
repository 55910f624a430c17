"""Marks: decisions that travel with the archive. Each is an empty file whose name says it all.

A mark is never changed or removed. One that can be taken back carries a round, and the highest round counts.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from archive.store.capture_record import SkippedAsPruned
from archive.store.names import Snapshot

_MARK = re.compile(
    r"[\w-]+\.(forgotten|(un)?pinned\.\d+|replaced(\.[0-9a-f]{16}){2}"
    r"|pruned\.[0-9a-f]{16}(\.\d+){3}|unpruned\.[0-9a-f]{16}\.\d+)",
    re.ASCII,
)


class Pruning(NamedTuple):
    session: str
    records: int  # a live transcript with no more than this has not grown since
    time: int  # shared by all that one prune took


def replaced(old: Snapshot, new: Snapshot) -> str:
    return f"{old.session}.replaced.{old.hash}.{new.hash}"


def forgotten(session: str) -> str:
    return f"{session}.forgotten"


class Marks:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(filter(_MARK.fullmatch, names))
        self.forgotten: set[str] = set()
        self._replacements: dict[str, list[str]] = defaultdict(list)
        pins: list[tuple[int, bool, str]] = []
        prunes: list[tuple[int, bool, str, Pruning | None]] = []
        for name in self.names:
            match name.split("."):
                case [session, "forgotten"]:
                    self.forgotten.add(session)
                case [_, "replaced", old, new]:
                    self._replacements[old].append(new)
                case [session, "pinned" | "unpinned" as verb, turn]:
                    pins.append((int(turn), verb == "pinned", session))
                case [session, "pruned", old, turn, records, time]:
                    prunes.append((int(turn), False, old, Pruning(session, int(records), int(time))))
                case [_, "unpruned", old, turn]:
                    prunes.append((int(turn), True, old, None))
        # Should two machines decide in the same round, the one that keeps the session sorts last and wins.
        pins.sort()
        prunes.sort()
        self._rounds = defaultdict(int, {session: turn for turn, _, session in pins})
        self._rounds |= {old: turn for turn, _, old, _ in prunes}
        self.pinned = {session for session, on in {session: on for _, on, session in pins}.items() if on}
        last = {old: pruning for _, _, old, pruning in prunes}
        # A machine may prune what another has pinned, before the pin has reached it.
        self._overruled = {old: each for old, each in last.items() if each and each.session in self.pinned}
        self.pruned = {old: each for old, each in last.items() if each and old not in self._overruled}

    def pin(self, session: str) -> str:
        return f"{session}.pinned.{self._rounds[session] + 1}"

    def unpin(self, session: str) -> list[str]:
        """Prunes that the pin overruled must not take effect now."""
        return [*self.unprune({session}), f"{session}.unpinned.{self._rounds[session] + 1}"]

    def prune(self, snapshot: Snapshot, records: int, time: int) -> str:
        return f"{snapshot.session}.pruned.{snapshot.hash}.{self._rounds[snapshot.hash] + 1}.{records}.{time}"

    def unprune(self, sessions: Container[str]) -> list[str]:
        """For all of their snapshots: one that is gone and stayed pruned would hide those that it replaced."""
        pruned = {old: each.session for old, each in (self.pruned | self._overruled).items()}
        return [f"{each}.unpruned.{old}.{self._rounds[old] + 1}" for old, each in pruned.items() if each in sessions]

    def successors(self, old: str) -> Iterator[str]:
        """The hashes of the snapshots that replaced this one, of those that replaced them, and so on."""
        waiting, seen = [old], set()
        while waiting:
            for new in self._replacements.get(waiting.pop(), ()):
                if new not in seen:
                    seen.add(new)
                    waiting.append(new)
                    yield new

    def is_removed(self, snapshot: Snapshot | SkippedAsPruned) -> bool:
        """Whether the user gave it up."""
        return snapshot.session in self.forgotten or snapshot.hash in self.pruned

    def is_superseded(self, snapshot: Snapshot, at_hand: Container[str]) -> bool:
        """Whether all that it holds is in one of the snapshots `at_hand`, or in one that was pruned.

        Snapshots that name each other as their replacement supersede nothing.
        """
        return snapshot.hash in self._replacements and any(
            (new in at_hand or new in self.pruned) and snapshot.hash not in self.successors(new)
            for new in self.successors(snapshot.hash)
        )
