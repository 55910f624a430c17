"""Redact a session's files, and measure the result for meta.json."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import msgspec
from blake3 import blake3

from archive.claude.files import layout
from archive.claude.files.last_activity import LastActivity, last_activity
from archive.claude.transcript.compare import count_records, lines_agree
from archive.claude.transcript.records import first_value
from archive.content import Content, Files, Repeatable, Tapped, blocks, lines, read_ahead
from archive.redact.markers import MARKER, same_but_for_markers
from archive.redact.secrets import Secret
from archive.store.meta import FileEntry

if TYPE_CHECKING:
    from archive.redact.engine.shortlists import Shortlists
    from archive.redact.redactor import Redaction, Redactor


class RedactedFile(msgspec.Struct):
    content: Content
    size: int = 0
    digest: str = blake3().hexdigest()
    records: int = 0
    has_messages: bool = False
    markers: Counter[str] = msgspec.field(default_factory=Counter)
    was_changed: bool = False  # a secret was removed from it just now
    removed: dict[Secret, list[int]] = {}  # those secrets, with the numbers of their lines
    earlier_kinds: set[str] = set()  # of the markers that it already had
    shortlists: "Shortlists" = {}  # of the file as it was scanned
    first_folder: str = ""
    last: LastActivity = msgspec.field(default_factory=LastActivity)

    def entry(self, path: str) -> FileEntry:
        no_messages = bool(self.records) and not self.has_messages and layout.is_transcript(path)
        return FileEntry(path, self.size, self.digest, self.records, no_messages)


class Redacted(msgspec.Struct, frozen=True, dict=True):
    files: dict[str, RedactedFile]  # by the path under which each is stored, the transcript first

    @property
    def contents(self) -> Files:
        return {path: file.content for path, file in self.files.items()}

    @property
    def entries(self) -> list[FileEntry]:
        return [file.entry(path) for path, file in self.files.items()]

    @property
    def changed(self) -> set[str]:
        """The keys of the files that a secret was removed from just now."""
        return {layout.file_key(path) for path, file in self.files.items() if file.was_changed}

    @property
    def ended(self) -> float:
        """0 if no record has a time."""
        return max(file.last.time for file in self.files.values())

    @cached_property
    def project(self) -> str:
        file = next((each for each in self.files.values() if each.first_folder), None)
        if not file or file.last.folder in ("", file.first_folder):
            return file.first_folder if file else ""
        latest = [file.last.folder, *map(str, PurePosixPath(file.last.folder).parents)]
        return layout.project_of(next(iter(self.files)), [file.first_folder, *latest])


def measured(files: Files) -> Files:
    """The same files. A large one is measured while it is scanned, which is all it needs if nothing is found."""
    return {path: each if isinstance(each, list) else _Measured(path, each) for path, each in files.items()}


def scan(redactor: "Redactor", *versions: Files, earlier: Mapping[str, "Shortlists"] = {}) -> "Redaction":
    """Learn a session's secrets from all of its files, because a value found in one is removed from all."""
    redaction = redactor.session()
    for files in versions:
        for path, content in files.items():
            chunks = read_ahead(iter(content)) if isinstance(content, _Measured) else content
            redaction.scan(path, chunks, earlier.get(path, {}))
    return redaction


def redact(redaction: "Redaction", files: Files) -> Redacted:
    result: dict[str, RedactedFile] = {}
    changed: dict[str, RedactedFile] = {}
    for path, content in files.items():
        applied: Content = Repeatable(partial(redaction.apply, path, content))
        if isinstance(content, _Measured) and not redaction.may_change(path):
            file = content.result()
        else:
            file = _Measured(path, list(applied) if isinstance(content, list) else applied).result()
        file.was_changed, file.shortlists = redaction.changed(path), redaction.shortlists(path)
        if file.was_changed:
            changed[path] = file
        else:
            file.content, file.earlier_kinds = content, set(file.markers)
        is_renamed = file.was_changed and layout.is_history(path)
        result.setdefault(layout.file_key(path) + layout.REDACTED if is_renamed else path, file)
    for secret in redaction.secrets() if changed else ():
        for path in secret.removals.keys() & changed:
            changed[path].removed[secret] = list(secret.removals[path])
    for path, file in changed.items():
        _number_lines(file, files[path])
    return Redacted(result)


def _number_lines(file: RedactedFile, plain: Content) -> None:
    """Turn the offsets of the removed secrets into line numbers, because offsets would reveal their lengths."""
    offsets = sorted({offset for each in file.removed.values() for offset in each}, reverse=True)
    numbers, start, line = {}, 0, 0
    for block in plain:
        file.earlier_kinds.update(_marker_kinds(block))
        at = 0
        while offsets and offsets[-1] < start + len(block):
            line += block.count(b"\n", at, at := offsets[-1] - start)
            numbers[offsets.pop()] = line
        line += block.count(b"\n", at) if offsets else 0
        start += len(block)
    file.removed = {secret: sorted({numbers[offset] for offset in each}) for secret, each in file.removed.items()}


def redact_stored(redactor: "Redactor", files: Files, sources: Iterable[Files], live: Files) -> Redacted:
    """Redact files that were taken from the snapshots `sources`.

    The file that revealed a password may be gone, so whatever any of the sources hid must stay hidden. And
    what the `live` files reveal must be removed from a side file that Claude Code deleted before they did.
    """
    redaction = scan(redactor, files, {f"live/{path}": content for path, content in live.items()})
    by_key = {layout.file_key(path): content for path, content in files.items()}
    for source in sources:
        for path, content in source.items():
            chosen = by_key.get(layout.file_key(path), content)
            if chosen is not content and lines_agree(path, content, chosen):
                for hidden, plain in zip(lines(content), lines(chosen), strict=False):
                    if hidden != plain and MARKER.search(hidden) and same_but_for_markers(hidden, plain):
                        redaction.recall(hidden, plain)
    return redact(redaction, files)


class _Measured(Tapped[RedactedFile]):
    def __init__(self, path: str, content: Content) -> None:
        super().__init__(content, partial(_measuring, path))


def _measuring(path: str, content: Content) -> Generator[bytes, None, RedactedFile]:
    file, digest, has_records = RedactedFile(content), blake3(), layout.is_records(path)
    for block in blocks(content) if has_records else content:
        digest.update(block)
        file.size += len(block)
        file.markers.update(_marker_kinds(block))
        if has_records:
            file.records += count_records(block)
            file.has_messages = file.has_messages or b'"message"' in block or b'"uuid"' in block
            file.first_folder = file.first_folder or _first_folder(block)
            last = last_activity(block)
            file.last = LastActivity(max(file.last.time, last.time), last.folder or file.last.folder)
        yield block
    file.digest = digest.hexdigest()
    return file


def _first_folder(block: bytes) -> str:
    """Only lines that name a folder are parsed."""
    end = 0
    while (at := block.find(b'"cwd"', end)) >= 0:
        start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at) + 1 or len(block)
        if folder := first_value([block[start:end]], "cwd"):
            return folder
    return ""


def _marker_kinds(block: bytes) -> Iterator[str]:
    from archive.redact.count_markers import kinds_in  # a run with nothing to archive does not load hyperscan

    return kinds_in(block)
