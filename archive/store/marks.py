"""Marks: decisions that travel with the archive. Each is an empty file whose name says everything.

A mark is never changed or removed. One that can be undone carries a round, and the highest round counts.

Anyone who can write to the archive or to its mirror can add a mark, with any time, round or hash. So only an
*accepted* mark can delete anything: one that this machine made, has checked, or has given a week to be undone.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Set
from typing import Literal, NamedTuple

from archive.store.capture_record import SkippedAsPruned
from archive.store.names import Snapshot

_MARK = re.compile(
    r"[\w-]+\.(forgotten|(un)?(pinned|forgotten)\.\d+|(un)?replaced(\.[0-9a-f]{16}){2}"
    r"|pruned\.[0-9a-f]{16}(\.\d+){3}|unpruned\.[0-9a-f]{16}\.\d+)",
    re.ASCII,
)
_LONGEST = 200  # so that the mark which undoes another one still fits in a file name


class Pruning(NamedTuple):
    session: str
    hash: str
    records: int  # a live transcript with no more than this has not grown since
    time: int  # shared by all that one prune took
    mark: str


class Removal(NamedTuple):
    """Why a snapshot is no longer part of the archive."""

    verb: Literal["forgotten", "pruned", "replaced"]
    unaccepted: list[str]  # the marks that this machine would have to accept before it may delete the snapshot
    pruning: Pruning | None = None


def replaced(old: Snapshot, new: Snapshot) -> str:
    return _replaced(old, new.hash)


def _replaced(old: Snapshot | SkippedAsPruned, new: str) -> str:
    return f"{old.session}.replaced.{old.hash}.{new}"


class Replacements:
    """Which snapshots replaced which, by hash."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        direct: dict[str, list[str]] = {}
        for old, new in pairs:
            direct.setdefault(old, []).append(new)
        self.direct: Mapping[str, list[str]] = direct

    def successors(self, old: str) -> Iterator[str]:
        """The snapshots that replaced this one, those that replaced them, and so on."""
        waiting, seen = [old], set()
        while waiting:
            for new in self.direct.get(waiting.pop(), ()):
                if new not in seen:
                    seen.add(new)
                    waiting.append(new)
                    yield new

    def among(self, old: str, hashes: Container[str]) -> Iterator[str]:
        """Its successors among `hashes`. Snapshots that name each other as their replacement do not count."""
        return (new for new in self.successors(old) if new in hashes and old not in self.successors(new))

    def is_superseded(self, snapshot: Snapshot, hashes: Container[str]) -> bool:
        return snapshot.hash in self.direct and any(self.among(snapshot.hash, hashes))


class Marks:
    def __init__(self, names: Iterable[str], accepted: Set[str] = frozenset()) -> None:
        self.names = {each for each in names if each in accepted or (len(each) <= _LONGEST and _MARK.fullmatch(each))}
        self.accepted = accepted
        checked: list[tuple[str, str]] = []
        unchecked: list[tuple[str, str]] = []
        rejected: set[tuple[str, str]] = set()
        # For each subject: the highest round of all, the highest that keeps it, and the marks that do not keep it.
        self._rounds: dict[tuple[str, ...], int] = {}
        kept: dict[tuple[str, ...], int] = {}
        removing: dict[tuple[str, ...], list[tuple[int, str]]] = defaultdict(list)
        subject: tuple[str, ...]
        for name in self.names:
            match name.split("."):
                case [_, "replaced", old, new]:
                    (checked if name in accepted else unchecked).append((old, new))
                    continue
                case [_, "unreplaced", old, new]:
                    rejected.add((old, new))
                    continue
                case [session, "pinned" | "unpinned" as verb, digits]:
                    subject, turn = ("pin", session), int(digits)
                case [session, "pruned" | "unpruned" as verb, old, digits, *_]:
                    subject, turn = ("prune", session, old), int(digits)
                case [session, verb, *rest]:
                    subject, turn = ("forget", session), int(rest[0]) if rest else 1
            self._rounds[subject] = max(turn, self._rounds.get(subject, 0))
            if verb in ("pinned", "unpruned", "unforgotten"):
                kept[subject] = max(turn, kept.get(subject, 0))
            else:
                removing[subject].append((turn, name))

        # If two machines decide in the same round, the one that keeps the session wins.
        self.undone: set[str] = set()
        standing: dict[tuple[str, ...], str] = {}
        for subject, found in removing.items():
            self.undone |= {name for turn, name in found if turn <= kept.get(subject, -1)}
            if rivals := [(name in accepted, turn, name) for turn, name in found if name not in self.undone]:
                standing[subject] = max(rivals)[-1]
        self.pinned = {subject[1] for subject in kept if subject[0] == "pin" and subject not in standing}
        self._forgets = {subject[1]: name for subject, name in standing.items() if subject[0] == "forget"}
        self.forgotten = set(self._forgets)
        self._prunings = [_pruning(name) for subject, name in standing.items() if subject[0] == "prune"]
        # A pin overrules a prune, because a machine may prune a session before another's pin has reached it.
        self.pruned = {(each.session, each.hash): each for each in self._prunings if each.session not in self.pinned}

        if rejected:
            checked, unchecked = ([each for each in some if each not in rejected] for some in (checked, unchecked))
        self.replacements = Replacements(checked)
        self.claimed = Replacements(checked + unchecked) if unchecked else self.replacements  # by any mark
        self.rejected_replacements = {new for _, new in rejected}

    def _next(self, *subject: str) -> int:
        return self._rounds.get(subject, 0) + 1

    def pin(self, session: str) -> str:
        return f"{session}.pinned.{self._next('pin', session)}"

    def unpin(self, session: str) -> list[str]:
        """Prunes that the pin overruled must not take effect now."""
        return [*self.unprune({session}), f"{session}.unpinned.{self._next('pin', session)}"]

    def prune(self, snapshot: Snapshot, records: int, time: int) -> str:
        turn = self._next("prune", snapshot.session, snapshot.hash)
        return f"{snapshot.session}.pruned.{snapshot.hash}.{turn}.{records}.{time}"

    def unprune(self, sessions: Container[str]) -> list[str]:
        """For all of their snapshots: one that is gone and stayed pruned would hide those that it replaced."""
        return [
            f"{each.session}.unpruned.{each.hash}.{self._next('prune', each.session, each.hash)}"
            for each in self._prunings
            if each.session in sessions
        ]

    def forget(self, session: str) -> str:
        """If another machine has forgotten the session, this is that machine's mark. Making it accepts it."""
        turn = self._next("forget", session)
        return self._forgets.get(session) or f"{session}.forgotten" + f".{turn}" * (turn > 1)

    def unforget(self, sessions: Collection[str]) -> list[str]:
        return [f"{each}.unforgotten.{self._next('forget', each)}" for each in self.forgotten.intersection(sessions)]

    def replaced_like(self, copy: Snapshot, old: Snapshot) -> list[str]:
        """Marks that make the same claims about a rewritten copy as there are about the original."""
        return [_replaced(copy, new) for new in self.claimed.direct.get(old.hash, ())]

    def unreplace(self, old: Snapshot) -> list[str]:
        return [f"{old.session}.unreplaced.{old.hash}.{new}" for new in self.claimed.direct.get(old.hash, ())]

    def unaccepted_forgets(self) -> dict[str, str]:
        """The session of each mark."""
        return {name: session for session, name in self._forgets.items() if name not in self.accepted}

    def removal(self, snapshot: Snapshot | SkippedAsPruned) -> Removal | None:
        """Whether it was forgotten or pruned. A prune also takes the older snapshots that the pruner no longer had."""
        session, old = snapshot.session, snapshot.hash
        if name := self._forgets.get(session):
            return Removal("forgotten", [name] * (name not in self.accepted))
        if (session, old) not in self.pruned and not (self.pruned and old in self.claimed.direct):
            return None
        checked, found = {old, *self.replacements.successors(old)}, []
        for new in (old, *self.claimed.successors(old)):
            if pruning := self.pruned.get((session, new)):
                unaccepted = [pruning.mark] * (pruning.mark not in self.accepted)
                found.append(Removal("pruned", unaccepted + [_replaced(snapshot, new)] * (new not in checked), pruning))
        return min(found, key=lambda each: bool(each.unaccepted), default=None)

    def is_removed(self, snapshot: Snapshot | SkippedAsPruned) -> bool:
        return self.removal(snapshot) is not None

    def is_given_up(self, snapshot: Snapshot) -> bool:
        """Whether it was forgotten or pruned, and this machine has accepted that."""
        return (removal := self.removal(snapshot)) is not None and not removal.unaccepted

    def claimed_replacement(self, snapshot: Snapshot, hashes: Container[str]) -> Removal | None:
        """Whether only unaccepted marks say that one of the snapshots `hashes` replaces it."""
        if snapshot.hash not in self.claimed.direct or self.replacements.is_superseded(snapshot, hashes):
            return None
        new = next(self.claimed.among(snapshot.hash, hashes), None)
        return Removal("replaced", [_replaced(snapshot, new)]) if new else None


def _pruning(name: str) -> Pruning:
    session, _, old, _, records, time = name.split(".")
    return Pruning(session, old, int(records), int(time), name)
