"""Where projects are on this machine, after `--project OLD --to NEW`. Snapshots keep the paths that they recorded."""

import os
import time
from contextlib import suppress
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import msgspec
from blake3 import blake3

from archive.errors import DamagedError
from archive.store.keys import Keys
from archive.store.seal import Seal
from archive.system.dirs import is_within
from archive.system.durable import write_file


class Move(NamedTuple):
    """`--project OLD --to NEW`."""

    old: tuple[str, ...]  # as an absolute and as a real path; empty without --project
    new: Path  # a real path

    @classmethod
    def parse(cls, project: str | None, to: str) -> "Move":
        typed = os.path.expanduser(project or "")
        old = (os.path.abspath(typed), os.path.realpath(typed)) if project else ()
        return cls(old, Path(os.path.realpath(os.path.expanduser(to))))

    def has_arrived(self, folder: str) -> bool:
        """Whether it is in NEW and not in OLD. If one of those is inside the other, the inner one counts."""
        new = str(self.new)
        return is_within(folder, new) and all(is_within(new, old) for old in self.old if is_within(folder, old))

    def destination(self, *folders: str) -> Path:
        """Where the first of the folders that is in OLD belongs below NEW. If none is in OLD, NEW itself."""
        for folder in map(os.path.normpath, folders):
            for old in self.old:
                if is_within(folder, old):
                    below = Path(folder).parts[len(Path(old).parts) :]
                    with suppress(ValueError):  # a snapshot can hold a path that is not valid
                        return Path(os.path.realpath(folder if self.has_arrived(folder) else self.new.joinpath(*below)))
        return self.new


class _Remembered(NamedTuple):
    old: list[bytes]  # bytes, because a path need not be valid text
    new: bytes
    time: float

    @classmethod
    def now(cls, move: Move) -> "_Remembered":
        return cls(list(map(os.fsencode, move.old)), os.fsencode(move.new), time.time())

    @property
    def move(self) -> Move:
        return Move(tuple(map(os.fsdecode, self.old)), Path(os.fsdecode(self.new)))


class Moves:
    """The moves that this machine remembers, oldest first. The local key encrypts them, because they name projects."""

    def __init__(self, keys: Keys, config: Path) -> None:
        self._keys, self._file = keys, config / "moves.sealed"
        self._remembered: list[_Remembered] = []
        with suppress(FileNotFoundError, DamagedError):  # then the user only has to give the paths again
            sealed = self._file.read_bytes()
            self._remembered = msgspec.json.decode(self._seal().open(sealed, "moves"), type=list[_Remembered])
        self._follow = cache(self._follow_moves)

    def __bool__(self) -> bool:
        return bool(self._remembered)

    def remember(self, move: Move) -> None:
        self._save([*(each for each in self._remembered if each.move != move), _Remembered.now(move)])

    def suggest(self, move: Move) -> bool:
        """Remember a move that nobody asked for, unless it would override another. Returns whether it is new."""
        known = [each.move for each in self._remembered]
        if move in known:  # it now also holds for what has happened since
            self._save([_Remembered.now(move) if each.move == move else each for each in self._remembered])
        if is_new := not any(is_within(old, move.old[0]) for each in known for old in each.old):
            self.remember(move)
        return is_new

    def _save(self, remembered: list[_Remembered]) -> None:
        self._remembered = remembered
        write_file(self._file, self._seal().close(msgspec.json.encode(remembered), "moves"))
        self._follow.cache_clear()

    def leading_to(self, project: str) -> list[tuple[str, str]]:
        """The old and the new folder of each move into a folder that holds the project."""
        moves = (each.move for each in self._remembered)
        return [(move.old[-1], str(move.new)) for move in moves if move.has_arrived(project)]

    def locate(self, recorded: str, ended: float) -> str:
        """Where the folder is now that a session or a version of memory recorded, when it was last active at `ended`.

        An old folder that still exists here may still be in use, so it keeps what happened in it after the move.
        """
        if not self._remembered:
            return recorded
        return self._follow(recorded, tuple(each.time >= ended for each in self._remembered))

    def _follow_moves(self, recorded: str, are_later: tuple[bool, ...]) -> str:
        path, moves = recorded, (each.move for each in self._remembered)
        for move in compress(moves, are_later) if os.path.isdir(recorded) else moves:
            if any(is_within(os.path.normpath(folder), old) for folder in (path, recorded) for old in move.old):
                path = str(move.destination(recorded, path))
        return path

    def _seal(self) -> Seal:
        return Seal(blake3(self._keys.local, derive_key_context="claude-code-archive moves").digest())
