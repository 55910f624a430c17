"""From a session's redacted files to a snapshot. Everything that is archived passes through here."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from archive.claude.files import layout
from archive.claude.files.repository import Repository
from archive.errors import ArchiveError
from archive.snapshots.redacting import Redacted
from archive.snapshots.secret_list import MOST_LISTED, list_secrets, still_hidden
from archive.store.catalog import Described
from archive.store.folder_writer import Staged
from archive.store.meta import FORMAT, FileEntry, Meta, RemovedSecret, SnapshotKind, sign
from archive.store.names import Snapshot

if TYPE_CHECKING:
    from archive.snapshots.writer import Writer

LATEST = 2**37 - 1  # a time beyond this, in the year 6325, does not fit a snapshot's name


class Origin(NamedTuple):
    """What is known about a session's files apart from their content."""

    claude_dir: str
    modified: float  # dates a session whose records have no time
    captured: float = 0  # now, unless the files come from an older snapshot
    project: str = ""  # for a session whose records name none
    repository: Repository = Repository()
    kind: SnapshotKind = "session"
    may_sign: bool = True  # false for files of unknown authorship, which must not gain a MAC by being rewritten
    secrets: Sequence[RemovedSecret] = ()  # those that were removed from the files earlier
    host: str = ""
    from_sources: bool = False
    moves: Sequence[tuple[str, str]] = ()

    @classmethod
    def of(cls, meta: Meta) -> "Origin":
        repository, may_sign = Repository(meta.checkout, meta.repository), meta.is_signed
        return cls(
            meta.claude_dir, meta.ended, meta.captured, meta.project, repository, meta.kind, may_sign, meta.secrets
        )._replace(host=meta.host, from_sources=meta.from_sources, moves=meta.moves)


class Packed(NamedTuple):
    """A snapshot that holds the files: a new one that waits for `commit`, or one that was already there."""

    snapshot: Snapshot
    meta: Meta
    staged: Staged | None = None


def describe(session: str, redacted: Redacted, origin: Origin, rules: str) -> Meta:
    is_session = origin.kind == "session"  # a note that looks like records says nothing about its memory
    ended = redacted.ended if is_session and 0 < redacted.ended < LATEST else origin.modified
    project = (is_session and redacted.project) or origin.project
    # If a secret was removed from the project's path, the repository's path may hold it too.
    repository = Repository() if "[REDACTED:" in project else origin.repository
    return Meta(
        format=FORMAT,
        id=session,
        ended=int(min(max(ended, 0), LATEST)),
        captured=origin.captured or time.time(),
        claude_dir=_valid(origin.claude_dir),
        rules=rules,
        redacted=dict(sum((file.markers for file in redacted.files.values()), Counter[str]())),
        files=redacted.entries,
        kind=origin.kind,
        project=_valid(project),
        checkout=_valid(repository.checkout),
        repository=_valid(repository.main),
        host=_valid(origin.host),
        from_sources=origin.from_sources,
        moves=[(_valid(old), _valid(new)) for old, new in origin.moves],
    )


def _valid(path: str) -> str:
    return path.encode(errors="replace").decode()


class Packer:
    """Opens everything that packing needs, so that its methods can run in forked processes."""

    def __init__(self, writer: "Writer") -> None:
        from archive.store import container  # slow to import, and most runs pack nothing

        context, self._write = writer.context, container.write
        self.redactor = context.redactor
        self._writer, self._catalog, self._folder, self._rules = writer, writer.catalog, context.folder, context.rules
        self._recipients, self._signing_key = context.access.recipients(), context.access.signing_key()
        self._can_read, self._keys = context.access.can_read(), context.keys

    def readable_heads(self, session: str) -> Iterator[Described]:
        """The session's snapshots as they were when this packer was made, as far as they can be read."""
        for head in self._catalog.heads(session) if self._can_read else ():
            if head.hash in self._catalog.sound:
                with suppress(ArchiveError):
                    yield Described(head, self._catalog.read_meta(head))

    def pack(self, session: str, redacted: Redacted, origin: Origin, known: Iterable[Described] = ()) -> Packed:
        """Writes nothing if one of the `known` snapshots already has all of these files as they are."""
        inherited = {each.fingerprint for each in still_hidden(redacted, origin.secrets) if each.fingerprint}
        for snapshot, meta in known:
            lists_all = inherited <= {each.fingerprint for each in meta.secrets} or len(meta.secrets) >= MOST_LISTED
            if lists_all and _hashes(redacted.entries) <= _hashes(meta.files) and self._folder.is_whole(snapshot):
                return Packed(snapshot, meta)
        meta = describe(session, redacted, origin, self._rules)
        if meta.redacted:
            meta = replace(meta, secrets=list_secrets(self._keys, redacted, origin.secrets))
        if self._signing_key and origin.may_sign:
            meta = sign(meta, self._signing_key)
        encrypted = self._write([(meta, redacted.contents)], self._recipients, meta.size)
        staged = self._writer.stage(session, meta.ended, encrypted)
        return Packed(staged.snapshot, meta, staged)


def _hashes(entries: list[FileEntry]) -> set[tuple[str, str]]:
    """An empty transcript stands for none."""
    return {(layout.file_key(entry.path), entry.blake3) for entry in entries[not entries[0].size :]}


def commit(writer: "Writer", batch: Sequence[Packed], marks: Sequence[str] = ()) -> None:
    """The snapshots reach the disk first, then the marks that rely on them, and only then the manifest."""
    writer.publish([packed.staged for packed in batch if packed.staged])
    writer.mark(marks)
    writer.context.manifest.add({packed.snapshot.name: packed.meta for packed in batch if packed.staged}, time.time())
