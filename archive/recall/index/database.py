"""The connection to the encrypted database, and what its errors mean."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import apsw

from archive.errors import ArchiveError, DamagedError
from archive.system.dirs import pretty

Result = TypeVar("Result")
Value = int | str | bytes

TOKENIZER = "porter ascii"  # the index is given terms that are split and folded already, so this only stems them
_BUSY_TIMEOUT = 60_000  # milliseconds; a transaction takes about a second at most

# These mean that the disk or another process is in the way. Any other error means that the file is damaged.
_OBSTACLES = (
    apsw.BusyError, apsw.CantOpenError, apsw.FullError, apsw.IOError, apsw.PermissionsError, apsw.ReadOnlyError,
)  # fmt: skip


class DamagedIndexError(DamagedError):
    """The index has to be built again. The user sees this only if the new one is damaged too."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"The search index in {pretty(folder)} is damaged.", "Delete that folder, and check the disk.")


class UnavailableIndexError(ArchiveError):
    """The index cannot be read or written at the moment, for example because the disk is full."""

    def __init__(self, folder: Path, why: str) -> None:
        cause = f"The search index in {pretty(folder)} cannot be used: {why}."
        super().__init__(cause, "Check that the disk has free space and that you can write to that folder.")


class Database:
    def __init__(self, file: Path, key: bytes) -> None:
        self.folder = file.parent
        self._connection = self._guarded(lambda: apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READWRITE))
        self._connection.set_busy_timeout(_BUSY_TIMEOUT)
        # The cipher also covers the journal, and temporary tables stay in memory.
        self.run(f"PRAGMA cipher = 'chacha20'; PRAGMA key = 'raw:{key.hex()}'")
        self.run("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; PRAGMA cache_size = -8000")

    def run(self, sql: str, *values: Value) -> list[Any]:
        return self._guarded(lambda: self._connection.execute(sql, values).fetchall())

    def run_for_each(self, sql: str, rows: Iterable[Sequence[Value]]) -> None:
        self._guarded(lambda: self._connection.executemany(sql, rows))

    def roll_back(self) -> None:
        """Ends the open transaction, if there is one."""
        if self._connection.in_transaction:
            with suppress(apsw.Error):
                self._connection.execute("ROLLBACK")

    def close(self) -> None:
        self._connection.close(force=True)

    def _guarded(self, action: Callable[[], Result]) -> Result:
        try:
            return action()
        except _OBSTACLES as error:
            raise UnavailableIndexError(self.folder, str(error)) from error
        except apsw.Error as error:
            raise DamagedIndexError(self.folder) from error


def stemmer() -> Callable[[str], str]:
    """Gives a term as the full-text table stores it."""
    name, *arguments = TOKENIZER.split()
    tokenize = apsw.Connection(":memory:").fts5_tokenizer(name, arguments)

    def stem(term: str) -> str:
        tokens: Any = tokenize(term.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
        return str(tokens[0][2]) if tokens else term

    return stem
