"""The index on disk: an encrypted SQLite database, whose key is derived from the private key and a random salt."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from blake3 import blake3

from archive.context import Context
from archive.recall.index.database import DamagedIndexError, Database, UnavailableIndexError
from archive.recall.index.tables import SCHEMA, Tables
from archive.system import durable
from archive.system.lock import lock

Result = TypeVar("Result")

_FOLDER, _SALT_FILE, _SALT_SIZE = "index", "salt", 32
_WAITING = "Waiting for another process that is updating the search index."

# A change to any of this code may change what is derived from a snapshot.
_DERIVING_CODE = ("claude/transcript", "recall/index")


def index_folder(context: Context) -> Path:
    return context.archive_state / _FOLDER


@contextmanager
def index_lock(context: Context) -> Iterator[None]:
    """Held by whoever changes the index. Reading needs no lock, and this is not the archive's write lock."""
    with lock(index_folder(context).with_suffix(".lock"), waiting_message=_WAITING):
        yield


def open_existing(context: Context) -> Tables | None:
    """The index, unless there is none that was made by this version of the code under today's redaction rules."""
    folder = index_folder(context)
    with suppress(FileNotFoundError):
        key = _key(context, (folder / _SALT_FILE).read_bytes())
        if (file := folder / _database_name(context, key)).exists():
            return Tables(Database(file, key))
    return None


def peek(context: Context, query: Callable[[Tables], Result]) -> Result | None:
    """The result of a query, or None if there is no usable index. Unlike `Index.read`, this repairs nothing."""
    with suppress(DamagedIndexError, UnavailableIndexError, OSError):
        if tables := open_existing(context):
            with closing(tables.database):
                return query(tables)
    return None


def create(context: Context) -> Tables:
    """Replace whatever is there with an empty index under a new key. The caller holds `index_lock`."""
    folder, key = index_folder(context), _key(context, salt := os.urandom(_SALT_SIZE))
    durable.remove(folder)
    durable.make_folder(folder)
    durable.create(file := folder / _database_name(context, key), [])
    tables = Tables(Database(file, key))
    tables.database.run(f"BEGIN; {SCHEMA} COMMIT")
    # The salt is written last, so that no other process opens a database that has no tables yet.
    durable.write_file(folder / _SALT_FILE, salt)
    return tables


def delete_index(context: Context) -> None:
    """Delete this archive's index. The next command that reads builds a new one."""
    _delete(index_folder(context))


def delete_other_indexes(context: Context) -> None:
    """Delete the indexes of all other archives that were ever opened on this machine."""
    for folder in context.archive_state.parent.glob(f"*/{_FOLDER}"):
        if folder != index_folder(context):
            _delete(folder)


def _delete(folder: Path) -> None:
    if folder.exists():
        with lock(folder.with_suffix(".lock"), waiting_message=_WAITING):
            (folder / _SALT_FILE).unlink(missing_ok=True)
            durable.remove(folder)


def _key(context: Context, salt: bytes) -> bytes:
    """Unlike a key that is encrypted to the public key, this cannot be planted, and needs no slow import."""
    secret = b"".join(each.scalar for each in context.keys.identities)
    return blake3(secret + salt, derive_key_context="claude-code-archive search index").digest()


def _database_name(context: Context, key: bytes) -> str:
    """Other code, other rules or another key give another name, so nothing is ever read from an outdated index."""
    return blake3(key + _code_digest() + context.rules.encode()).hexdigest(8) + ".db"


@cache
def _code_digest() -> bytes:
    package = Path(__file__).parents[2]
    sources = sorted(source for folder in _DERIVING_CODE for source in (package / folder).glob("*.py"))
    return blake3(b"\0".join(source.read_bytes() for source in sources)).digest()
