"""The inside of a snapshot or a bundle: tar, in zstd, in age. Each session is `meta.json`, then its files."""

import tarfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import IO, BinaryIO, cast

import msgspec
import zstandard
from blake3 import blake3

from archive.content import CHUNK, Content, Files, read_ahead
from archive.errors import DamagedError
from archive.store import age
from archive.store.meta import FileEntry, Meta, parse_meta
from archive.system.parallel import cores

META = "meta.json"
LARGEST_META = 64 << 20
_WORTH_THREADS, _JOB = 128 << 20, 8 << 20
_LARGEST_HEADER = 1 << 20  # bounds what tarfile reads for a long name, and the padding after the end


def write(
    sessions: Iterable[tuple[Meta, Files]], recipients: Sequence[age.Recipient | age.Passphrase], size: int
) -> Iterator[bytes]:
    """`size` is roughly how much is coming, which tunes the compression."""
    return age.encrypt(_compress(_tar(sessions), size), recipients)


def _tar(sessions: Iterable[tuple[Meta, Files]]) -> Iterator[bytes]:
    for meta, files in sessions:
        data = msgspec.json.encode(meta)
        yield from _member(META, len(data), meta.ended, [data])
        for entry in meta.files:
            yield from _member(entry.path, entry.size, meta.ended, files[entry.path])
    yield bytes(2 * tarfile.BLOCKSIZE)


def _member(path: str, size: int, modified: int, content: Content) -> Iterator[bytes]:
    member = tarfile.TarInfo(path)
    member.size, member.mtime, member.mode = size, modified, 0o600
    try:
        header = member.tobuf(tarfile.USTAR_FORMAT, "utf-8")
    except ValueError:  # too long or too large; pax has no limits, but takes three times the room and the time
        header = member.tobuf(tarfile.PAX_FORMAT, "utf-8")
    yield header
    written = 0
    for chunk in content:
        written += len(chunk)
        yield chunk
    if written != size:
        raise DamagedError("A file changed its size between two passes.")
    yield bytes(-size % tarfile.BLOCKSIZE)


@cache
def _compressor(window_log: int, threads: int) -> zstandard.ZstdCompressor:
    # One text is stored in many records, far apart, so a wide window saves more than a high level.
    parameters = zstandard.ZstdCompressionParameters.from_level(
        1,
        source_size=1 << window_log,
        window_log=window_log,
        hash_log=16,  # a larger table would not fit the processor's cache
        min_match=7 if window_log > 18 else 6,
        threads=threads,
        job_size=_JOB,
    )
    return zstandard.ZstdCompressor(compression_params=parameters)


def _compress(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    window_log = min(max(size.bit_length(), 14), 23)
    # A compressor with threads is not cached, because its threads would not survive a fork.
    is_large = size > _WORTH_THREADS and cores() > 1
    frame = (_compressor.__wrapped__(window_log, 2) if is_large else _compressor(window_log, 0)).compressobj()
    yield from filter(None, map(frame.compress, chunks))
    yield frame.flush()


class _Decrypted:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)

    def read(self, _size: int) -> bytes:
        return next(self._chunks, b"")


class _Headers:
    """The tar as tarfile sees it: forward only, and a little at a time."""

    def __init__(self, tar: zstandard.ZstdDecompressionReader) -> None:
        self._tar, self.tell, self.seek = tar, tar.tell, tar.seek

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_HEADER:
            raise DamagedError("It has an oversized header.")
        return self._tar.read(size)


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zstandard.ZstdError, ValueError, RecursionError) as error:
        raise DamagedError("It is not a tar file in zstd.") from error


class SnapshotReader:
    """Reads untrusted input in order: `next_session`, all of its `files`, and again until None.

    Nothing that was read is to be trusted until `next_session` has returned None.
    """

    def __init__(
        self, source: BinaryIO, identities: Sequence[age.Identity | age.Passphrase], signing_keys: Sequence[bytes] = ()
    ) -> None:
        self._signing_keys = signing_keys
        decrypted = cast(IO[bytes], _Decrypted(age.decrypt(source, identities)))
        self._data = zstandard.ZstdDecompressor().stream_reader(decrypted, read_across_frames=True)
        with _well_formed():
            self._tar = tarfile.TarFile(fileobj=cast(IO[bytes], _Headers(self._data)), encoding="utf-8")

    def next_session(self) -> Meta | None:
        with _well_formed():
            member = self._tar.next()
            if member is None:
                rest = self._data.read(_LARGEST_HEADER)
                if not 0 < len(rest) == rest.count(0) < _LARGEST_HEADER:
                    raise DamagedError("It does not end as a tar file does.")
                return None
            if member.name != META or not self._is_plain(member) or member.size > LARGEST_META:
                raise DamagedError("It holds a file that its meta.json does not list.")
            return parse_meta(self._data.read(member.size), self._signing_keys)

    def files(self, meta: Meta) -> Iterator[tuple[str, Iterator[bytes]]]:
        for entry in meta.files:
            with _well_formed():
                member = self._tar.next()
            if not member or not self._is_plain(member) or (member.name, member.size) != (entry.path, entry.size):
                raise DamagedError("It holds a link, or a file that its meta.json does not list.")
            chunks = read_ahead(self._chunks(entry))
            yield entry.path, chunks
            for _ in chunks:  # what the caller left unread is checked all the same
                pass

    @staticmethod
    def _is_plain(member: tarfile.TarInfo) -> bool:
        return member.type == tarfile.REGTYPE and not member.issparse() and member.size >= 0

    def _chunks(self, entry: FileEntry) -> Iterator[bytes]:
        digest = blake3()
        for offset in range(0, entry.size, CHUNK):
            wanted = min(CHUNK, entry.size - offset)
            with _well_formed():
                chunk = self._data.read(wanted)
            if len(chunk) < wanted:
                raise DamagedError("It is cut short.")
            digest.update(chunk)
            yield chunk
        if digest.hexdigest() != entry.blake3:
            raise DamagedError("A file in it does not match its hash.")
