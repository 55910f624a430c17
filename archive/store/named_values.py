"""Secrets that the user named. Capture needs them without the private key, so the local key encrypts them."""

from pathlib import Path

import msgspec
from blake3 import blake3

from archive.errors import ArchiveError, DamagedError
from archive.store.keys import Keys
from archive.store.seal import Seal
from archive.system.dirs import pretty
from archive.system.durable import write_file


def _file(keys: Keys) -> Path:
    return keys.identity_file.with_name("values.sealed")


def _seal(keys: Keys) -> Seal:
    return Seal(blake3(keys.local, derive_key_context="claude-code-archive named values").digest())


def read_values(keys: Keys) -> list[str]:
    try:
        sealed = _file(keys).read_bytes()
        return msgspec.json.decode(_seal(keys).open(sealed, "values"), type=list[str])
    except FileNotFoundError:
        return []
    except DamagedError:
        raise ArchiveError(
            f"The secrets that you named, in {pretty(_file(keys))}, can no longer be read.",
            "Delete that file, and name each secret again with `archive redact --value - --yes`.",
        ) from None


def write_values(keys: Keys, values: list[str]) -> None:
    write_file(_file(keys), _seal(keys).close(msgspec.json.encode(values), "values"))
