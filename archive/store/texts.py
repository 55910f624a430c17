"""Search text: the manifest's sealed copy of what a person saw, one file for each snapshot.

A file is a key's id and then sealed blocks, each after its length. An empty block ends it.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import msgspec

from archive.errors import DamagedError
from archive.store.folder import names_in
from archive.store.manifest import KEY_ID_SIZE, Manifest
from archive.store.names import Snapshot
from archive.store.seal import Seal
from archive.system import durable

BLOCK = 1 << 20

Said = tuple[str, str, str, str]  # role, timestamp, agent, text
Encoded = tuple[str, str, str, bytes]

decode_block = msgspec.msgpack.Decoder(list[Encoded]).decode


class Texts:
    def __init__(self, state: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = state / "text", manifest

    def temporary_name(self) -> Path:
        return durable.temporary_name(self._folder)

    @contextmanager
    def write(self, path: Path, session: str, sealing: tuple[bytes, Seal]) -> Iterator[Callable[[Said], None]]:
        """Yields a function that takes the passages. The file needs no sync: damage is found and mended."""
        key, seal = sealing
        waiting: list[Encoded] = []
        size, numbers = 0, count()

        def put(block: bytes) -> None:
            sealed = seal.close(block, f"{session} {next(numbers)}")
            file.write(len(sealed).to_bytes(4) + sealed)

        def emit(passage: Said) -> None:
            nonlocal size
            text = passage[3].encode()
            waiting.append((passage[0], passage[1], passage[2], text))
            if (size := size + len(text)) >= BLOCK:
                put(msgspec.msgpack.encode(waiting))
                waiting.clear()
                size = 0

        durable.make_folder(self._folder)
        with durable.removed_on_failure(path), open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(key)
            yield emit
            put(msgspec.msgpack.encode(waiting))
            put(b"")

    def path(self, snapshot: Snapshot) -> Path:
        return self._folder / snapshot.hash

    def adopt(self, file: Path, snapshot: Snapshot) -> None:
        with suppress(FileNotFoundError):  # the next search makes it again
            file.replace(self.path(snapshot))

    def present(self) -> set[str]:
        return set(names_in(self._folder))

    def blocks(self, snapshot: Snapshot) -> Iterator[bytes]:
        """For `decode_block`; the texts stand in a block as plain UTF-8. Raises DamagedError, also if absent."""
        try:
            with open(f"{self._folder}/{snapshot.hash}", "rb") as file:
                seal, size = self._manifest.seal(file.read(KEY_ID_SIZE)), os.fstat(file.fileno()).st_size
                for number in count():
                    sealed = file.read(min(int.from_bytes(file.read(4)), size))
                    if not (block := seal.open(sealed, f"{snapshot.session} {number}")):
                        return
                    yield block
        except FileNotFoundError:
            raise DamagedError("Its search text is missing.") from None

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)

    def keep_only(self, hashes: set[str]) -> None:
        self.delete(self.present() - hashes)
