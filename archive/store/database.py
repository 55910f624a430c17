"""The manifest's SQLite file. If it turns out to be damaged, it starts again empty, so that capture can go on."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from archive.errors import ArchiveError
from archive.system.dirs import pretty
from archive.system.durable import make_folder

Result = TypeVar("Result")
Step = tuple[str, Iterable[Sequence[object]]]  # a statement and its rows

# These say that the disk or another process is in the way, and not that the file is damaged.
_OBSTACLES = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_NOMEM")


class Database:
    def __init__(self, file: Path, schema: str, version: int) -> None:
        """A file of another `version` counts as damaged."""
        self._file, self._schema, self._version = file, schema, version
        self._connection: sqlite3.Connection | None = None

    def query(self, sql: str, *values: object) -> list[Any]:
        return self._run(lambda connection: connection.execute(sql, values).fetchall())

    def change(self, *steps: Step) -> None:
        """Run each statement once for each of its rows, all in one transaction."""
        work = [(sql, listed) for sql, rows in steps if (listed := list(rows))]

        def transact(connection: sqlite3.Connection) -> None:
            with connection:
                for sql, rows in work:
                    connection.executemany(sql, rows)

        if work:
            self._run(transact)

    def try_change(self, *steps: Step) -> None:
        """For what only saves time later: a full disk must not keep anyone from reading, or from making room."""
        with suppress(ArchiveError):
            self.change(*steps)

    def reset_if_damaged(self) -> None:
        """Damage that is found only halfway through a run would discard what the run has recorded."""
        if self.query("PRAGMA quick_check(1)") != [("ok",)]:
            self.reset()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def reset(self) -> None:
        self.close()
        for file in (Path(f"{self._file}-journal"), self._file):
            file.unlink(missing_ok=True)

    def _run(self, action: Callable[[sqlite3.Connection], Result], *, again: bool = True) -> Result:
        try:
            return action(self._connection or self._connect())
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not again or getattr(error, "sqlite_errorname", "").startswith(_OBSTACLES):
                cause = f"The manifest, {pretty(self._file)}, cannot be used: {error}."
                raise ArchiveError(cause, "Check that its disk has free space and is writable.") from error
            self.reset()
            return self._run(action, again=False)

    def _connect(self) -> sqlite3.Connection:
        make_folder(self._file.parent)
        if not self._file.exists():
            os.close(os.open(self._file, os.O_CREAT, 0o600))
        self._connection = connection = sqlite3.connect(self._file, timeout=60, isolation_level="IMMEDIATE")
        connection.execute("PRAGMA secure_delete = ON")  # what is forgotten must not linger in free pages
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found == 0:
            connection.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = {self._version}; COMMIT")
        elif found != self._version:
            raise sqlite3.DatabaseError("it belongs to another version")
        return connection
