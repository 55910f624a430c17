"""From a session's files to a snapshot: redact, measure, index, write. All that is archived comes this way."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from blake3 import blake3

from archive.claude.files import layout
from archive.claude.transcript.compare import count_records, lines_agree
from archive.claude.transcript.passages import index
from archive.claude.transcript.summary import Summary
from archive.content import Content, Files, blocks, lines
from archive.context import Context
from archive.redact.markers import MARKER, kinds_in, same_but_for_markers
from archive.store import stream
from archive.store.catalog import Described
from archive.store.folder import Staged
from archive.store.meta import FORMAT, FileEntry, Meta
from archive.store.names import Snapshot

if TYPE_CHECKING:
    from archive.redact.redactor import Redaction

LATEST = 2**37 - 1  # a timestamp beyond this, in the year 6325, has no name


@dataclass(frozen=True)
class _Applied:
    redaction: "Redaction"
    path: str
    content: Content

    def __iter__(self) -> Iterator[bytes]:
        return self.redaction.apply(self.path, self.content)


class Redacted(NamedTuple):
    files: Files
    entries: list[FileEntry]
    markers: Counter[str]
    changed: set[str]  # the roles of the files that lost something just now


class Origin(NamedTuple):
    claude_dir: str
    modified: float  # dates a session whose records have no time
    captured: float = 0  # now, unless the files come from an older snapshot

    @classmethod
    def of(cls, meta: Meta) -> "Origin":
        return cls(meta.claude_dir, meta.ended, meta.captured)


class Packed(NamedTuple):
    """A snapshot that holds the files: a new one that waits for `commit`, or one that was there."""

    snapshot: Snapshot
    meta: Meta
    staged: Staged | None = None
    text: Path | None = None


def scan(context: Context, *versions: Files) -> "Redaction":
    """Learn a session's secrets from all of its files, for a value found in one goes from all."""
    redaction = context.redactor.session()
    for files in versions:
        for path, content in files.items():
            redaction.scan(path, content)
    return redaction


def redact(redaction: "Redaction", files: Files) -> Redacted:
    result = Redacted({}, [], Counter(), set())
    clean: dict[str, Content] = {}
    for path, content in files.items():
        applied: Content = _Applied(redaction, path, content)
        if isinstance(content, list):
            applied = list(applied)
        entry = _measure(path, applied, result.markers)
        if redaction.changed(path):
            result.changed.add(layout.file_key(path))
            if layout.is_history(path):
                entry = msgspec.structs.replace(entry, path=layout.file_key(path) + layout.REDACTED)
        else:
            applied = content
        if entry.path not in clean:
            clean[entry.path] = applied
            result.entries.append(entry)
    return result._replace(files=clean)


def redact_again(context: Context, files: Files, sources: Iterable[Files], live: Files) -> Redacted:
    """Redact files that were drawn from the snapshots `sources`.

    The file that gave a password away may be gone, so what any of them hid must stay hidden. And
    what the `live` files give away must go from a side file that was swept before they did.
    """
    redaction = scan(context, files, {f"live/{path}": content for path, content in live.items()})
    by_role = {layout.file_key(path): content for path, content in files.items()}
    for source in sources:
        for path, content in source.items():
            chosen = by_role.get(layout.file_key(path), content)
            if chosen is not content and lines_agree(path, content, chosen):
                for hidden, plain in zip(lines(content), lines(chosen), strict=False):
                    if hidden != plain and MARKER.search(hidden) and same_but_for_markers(hidden, plain):
                        redaction.recall(hidden, plain)
    return redact(redaction, files)


def _measure(path: str, content: Content, markers: Counter[str]) -> FileEntry:
    digest, size, records = blake3(), 0, 0
    has_records = layout.is_records(path)
    for block in blocks(content) if has_records else content:
        digest.update(block)
        size += len(block)
        if has_records:
            records += count_records(block)
        markers.update(kinds_in(block))
    return FileEntry(path, size, digest.hexdigest(), records)


def describe(context: Context, session: str, redacted: Redacted, summary: Summary, origin: Origin) -> Meta:
    ended = summary.ended if summary.ended and 0 < summary.ended < LATEST else origin.modified
    return Meta(
        format=FORMAT,
        id=session,
        ended=int(min(max(ended, 0), LATEST)),
        captured=origin.captured or time.time(),
        claude_dir=origin.claude_dir.encode(errors="replace").decode(),
        rules=context.rules,
        redacted=dict(redacted.markers),
        files=redacted.entries,
        summary=msgspec.Raw(msgspec.json.encode(summary)),
    )


class Packer:
    """Opens all that packing needs, so that `pack` can run in a forked process."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._recipients = context.recipients
        context.redactor, context.rules  # noqa: B018
        self._sealing = context.manifest.writing_seal

    def pack(self, session: str, redacted: Redacted, origin: Origin, known: Iterable[Described] = ()) -> Packed:
        """Write nothing if one of the `known` snapshots has all of these files as they are."""
        context = self._context
        for snapshot, meta in known:
            if _hashes(redacted.entries) <= _hashes(meta.files) and context.folder.is_whole(snapshot):
                return Packed(snapshot, meta)
        text = context.texts.temporary_name()
        with context.texts.write(text, session, self._sealing) as emit:
            summary = index(redacted.files, lambda passage: emit(passage[:4]))
        meta = describe(context, session, redacted, summary, origin)
        encrypted = stream.write([(meta, redacted.files)], self._recipients, meta.size)
        staged = context.folder.stage(session, meta.ended, encrypted)
        return Packed(staged.snapshot, meta, staged, text)


def _hashes(entries: Iterable[FileEntry]) -> set[tuple[str, str]]:
    return {(layout.file_key(entry.path), entry.blake3) for entry in entries}


def commit(context: Context, batch: Sequence[Packed], marks: Sequence[str] = ()) -> None:
    """The snapshots reach the disk, then the marks that rely on them, and only then does the manifest know."""
    context.folder.publish([packed.staged for packed in batch if packed.staged])
    context.folder.mark(marks)
    new = [packed for packed in batch if packed.staged]
    context.manifest.describe({packed.snapshot.name: packed.meta for packed in new}, time.time())
    for packed in new:
        if packed.text:
            context.texts.adopt(packed.text, packed.snapshot)
    if new or marks:
        context.refresh()
