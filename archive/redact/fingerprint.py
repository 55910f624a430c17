"""Tells whether bytes were redacted by today's built-in rules, without loading the rules."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from archive.system.dirs import cache_folder

_SIZE = 16  # bytes of a digest


def builtin_rules(folder: Path = Path(__file__).parent) -> bytes:
    """A digest of the code and data in the folder. Comments, docstrings and layout do not count.

    Parsing the code is slow, so the result is cached under a digest of the exact files.
    """
    files = sorted(_files(str(folder)))
    key, cache = _digest(files), cache_folder() / "rules-fingerprint"
    with suppress(OSError):
        cached = cache.read_bytes()
        if cached[:-_SIZE] == key:
            return cached[-_SIZE:]
    from archive.redact.canonical_code import canonical
    from archive.system import durable

    fingerprint = _digest((name, canonical(data) if name.endswith(".py") else data) for name, data in files)
    with suppress(OSError):
        durable.write_file(cache, key + fingerprint)
    return fingerprint


def _files(folder: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """The relative name and the content of each file, except what Python, editors and file managers leave behind."""
    for entry in os.scandir(folder):
        if entry.name.startswith(".") or entry.name.endswith(("__pycache__", ".pyc", "~")):
            continue
        if entry.is_dir():
            yield from _files(entry.path, f"{prefix}{entry.name}/")
        else:
            with open(entry.path, "rb", buffering=0) as file:
                yield prefix + entry.name, file.readall()


def _digest(files: Iterable[tuple[str, bytes]]) -> bytes:
    return blake3(b"".join(b"%b\0%d\0%b" % (os.fsencode(name), len(data), data) for name, data in files)).digest(_SIZE)
