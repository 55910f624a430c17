"""The index on disk: an encrypted SQLite database, and its random key, which is encrypted to the archive's key."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from blake3 import blake3

from archive.context import Context
from archive.errors import DamagedError, WrongKeyError
from archive.recall.index.database import Database
from archive.recall.index.tables import SCHEMA, Tables
from archive.store import age
from archive.system import durable
from archive.system.lock import lock

_FOLDER, _KEY_FILE, _KEY_SIZE = "index", "key.age", 32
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
    identities, folder = context.keys.identities, index_folder(context)
    with suppress(FileNotFoundError, DamagedError, WrongKeyError):
        key = b"".join(age.decrypt(io.BytesIO((folder / _KEY_FILE).read_bytes()), identities))
        if (file := folder / _database_name(context, key)).exists():
            return Tables(Database(file, key))
    return None


def create(context: Context) -> Tables:
    """Replace whatever is there with an empty index under a new key. The caller holds `index_lock`."""
    folder, key = index_folder(context), os.urandom(_KEY_SIZE)
    durable.remove(folder)
    durable.make_folder(folder)
    durable.create(file := folder / _database_name(context, key), [])
    tables = Tables(Database(file, key))
    tables.database.run(f"BEGIN; {SCHEMA} COMMIT")
    # The key is written last, so that no other process opens a database that has no tables yet.
    durable.write_file(folder / _KEY_FILE, age.encrypt([key], [context.keys.identities[0].recipient]))
    return tables


def delete_index(context: Context) -> None:
    """Delete this archive's index and its key. The next command that reads builds a new one."""
    _delete(index_folder(context))


def delete_other_indexes(context: Context) -> None:
    """Delete the indexes of all other archives that were ever opened on this machine."""
    for folder in context.archive_state.parent.glob(f"*/{_FOLDER}"):
        if folder != index_folder(context):
            _delete(folder)


def _delete(folder: Path) -> None:
    if folder.exists():
        with lock(folder.with_suffix(".lock"), waiting_message=_WAITING):
            (folder / _KEY_FILE).unlink(missing_ok=True)
            durable.remove(folder)


def _database_name(context: Context, key: bytes) -> str:
    """Other code or other rules give another name, so nothing is ever read from an outdated index."""
    return blake3(key + _code_digest() + context.rules.encode()).hexdigest(8) + ".db"


@cache
def _code_digest() -> bytes:
    package = Path(__file__).parents[2]
    sources = sorted(source for folder in _DERIVING_CODE for source in (package / folder).glob("*.py"))
    return blake3(b"\0".join(source.read_bytes() for source in sources)).digest()
