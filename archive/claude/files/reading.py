"""Read live files so that every pass over one sees the same bytes, whatever happens to it meanwhile."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from blake3 import blake3

from archive.claude.files import layout
from archive.claude.files.live import LiveFile, LiveSession
from archive.content import CHUNK, IN_MEMORY, Content, read_ahead
from archive.errors import ArchiveError
from archive.system.limits import raise_open_file_limit

SPARE_FILES = 128
NEARBY = 128 << 10


class ChangedError(ArchiveError):
    def __init__(self, *_: object) -> None:
        super().__init__("Its files changed while they were being read.")


def _open(file: LiveFile) -> int:
    """Never blocks, even if a pipe has taken the file's place."""
    return os.open(file.path, os.O_RDONLY | os.O_NONBLOCK)


@contextmanager
def kept_open(files: Sequence[LiveFile]) -> Iterator[None]:
    """Keep as many of the files open as we may, the first ones first: an open file outlives its deletion."""
    limit = raise_open_file_limit()
    try:
        for file in files[: max(limit - SPARE_FILES, 0)]:
            with suppress(OSError):
                file.descriptor = _open(file)
        yield
    finally:
        for file in files:
            if file.descriptor is not None:
                os.close(file.descriptor)
                file.descriptor = None


def chunks(file: LiveFile, size: int = CHUNK) -> Iterator[bytes]:
    """The file up to the length that it had when it was found."""
    try:
        descriptor = _open(file) if file.descriptor is None else os.dup(file.descriptor)
    except FileNotFoundError:
        raise ChangedError from None
    try:
        if os.fstat(descriptor).st_ino != file.stat.st_ino:
            raise ChangedError
        offset = 0
        while wanted := min(size, file.stat.st_size - offset):
            if offset + wanted < file.stat.st_size:  # end after a line if one ends nearby, which avoids copying
                near = max(wanted - NEARBY, 0)
                wanted = near + (os.pread(descriptor, wanted - near, offset + near).rfind(b"\n") + 1 or wanted - near)
            chunk = os.pread(descriptor, wanted, offset)
            if len(chunk) < wanted:
                raise ChangedError
            offset += wanted
            yield chunk
    finally:
        os.close(descriptor)


class _Reread:
    """A file that is read again for each pass. Bytes that redaction did not scan must never be stored."""

    def __init__(self, file: LiveFile) -> None:
        self._file = file
        self._digests: dict[int, bytes] = {}

    def __iter__(self) -> Iterator[bytes]:
        return read_ahead(self._checked())

    def _checked(self) -> Iterator[bytes]:
        for number, chunk in enumerate(chunks(self._file)):
            digest = blake3(chunk).digest()
            if self._digests.setdefault(number, digest) != digest:
                raise ChangedError
            yield chunk


def read_files(files: Mapping[str, LiveFile], skipped: list[str]) -> dict[str, Content]:
    """The files' contents. A side file that we may not read is left out, and its name is added to `skipped`."""
    contents: dict[str, Content] = {}
    room = IN_MEMORY
    for name, file in files.items():
        try:
            if file.stat.st_size <= room:
                contents[name] = list(chunks(file))
                room -= file.stat.st_size
            else:
                next(chunks(file, 1))
                contents[name] = _Reread(file)
        except PermissionError:
            if layout.is_transcript(name):
                raise
            skipped.append(name)
    return contents


def read_session(live: LiveSession, skipped: list[str]) -> dict[str, Content]:
    """The session's files with the transcript first, which is empty if there is none."""
    return {layout.transcript_path(live.folder, live.id): [], **read_files(live.files, skipped)}


def first_cwd(live: LiveSession) -> str:
    """The folder that the session's first record names, or "" if that cannot be read."""
    from archive.claude.transcript.records import first_value

    for name, file in live.files.items():
        with suppress(OSError, ChangedError):
            if layout.is_records(name) and (folder := first_value(chunks(file, 4 << 10), "cwd")):
                return folder
    return ""
