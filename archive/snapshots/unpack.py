"""From snapshots back to a session's files. A snapshot is untrusted input until it has been read to its end."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from archive.claude.files import layout, memory_layout
from archive.content import IN_MEMORY, Content, Files, Repeatable
from archive.context import Context
from archive.errors import DamagedError
from archive.memory_ids import is_memory
from archive.store.catalog import Described, recency
from archive.store.folder import KEPT, Shelf
from archive.store.meta import FORMAT, FileEntry, Meta
from archive.store.names import Snapshot
from archive.store.spool import Spool

if TYPE_CHECKING:
    from archive.redact.redactor import Redactor
    from archive.snapshots.redacting import Redacted
    from archive.store.container import SnapshotReader

StreamedFile = tuple[str, Iterator[bytes]]


def folder_of(meta: Meta) -> str:
    return layout.folder_of(meta.files[0].path)


def belongs_in(meta: Meta, folder: str) -> bool:
    """Whether the snapshot was made in that project folder, as far as is known."""
    return folder_of(meta) in (folder, layout.UNKNOWN_FOLDER)


def transcript_of(files: Files) -> Content:
    return next(iter(files.values()))


def check_paths(meta: Meta) -> None:
    paths = [entry.path for entry in meta.files]
    if is_memory(meta.id) != (meta.kind == "memory"):
        raise DamagedError("Its id does not fit its kind.")
    if meta.kind == "memory":
        # Markers can make a file longer than it was.
        if not memory_layout.is_memory_version(paths) or meta.size > 4 * memory_layout.MOST_BYTES:
            raise DamagedError("It holds files that are not memory.")
    elif not layout.is_session(paths, meta.id):
        raise DamagedError("It holds a path outside its session.")


@contextmanager
def open_checked(
    context: Context, snapshot: Snapshot, shelf: Shelf = KEPT
) -> Iterator[tuple[Meta, Iterator[StreamedFile]]]:
    with context.catalog.open(snapshot, shelf) as (meta, reader):
        yield meta, checked_files(meta, reader)


def checked_files(meta: Meta, reader: "SnapshotReader") -> Iterator[StreamedFile]:
    check_paths(meta)
    return _to_the_end(meta, reader)


def _to_the_end(meta: Meta, reader: "SnapshotReader") -> Iterator[StreamedFile]:
    yield from reader.files(meta)
    if reader.next_session():
        raise DamagedError("It holds another session.")


def stream_files(context: Context, snapshot: Snapshot, shelf: Shelf = KEPT) -> Generator[StreamedFile, None, None]:
    with open_checked(context, snapshot, shelf) as (_, files):
        yield from files


def load(context: Context, snapshot: Snapshot, spool: Spool, shelf: Shelf = KEPT) -> Files:
    with open_checked(context, snapshot, shelf) as (_, files):
        return {path: spool.keep(chunks) for path, chunks in files}


def _load_to_read(context: Context, snapshot: Snapshot) -> Files:
    """A large transcript is checked now, and unpacked again for each pass. That is faster than a temporary file."""

    def transcript() -> Iterator[bytes]:
        with closing(stream_files(context, snapshot)) as again:
            yield from next(again)[1]

    with open_checked(context, snapshot) as (meta, files):
        spool = Spool(context.dirs.state, meta.size)
        large = {next(files)[0]: Repeatable(transcript)} if meta.files[0].size > IN_MEMORY else {}
        return {**large, **{path: spool.keep(chunks) for path, chunks in files}}


def choose(heads: Sequence[Described]) -> list[tuple[Described, FileEntry]]:
    """The first snapshot's transcript, the longest copy of each file that only grows, and the newest of the rest.

    A transcript takes the place of rescued prompts.
    """
    chosen: dict[str, tuple[Described, FileEntry]] = {}
    for head in sorted(heads, key=recency):
        for entry in head.meta.files[1:]:
            if heads[0].meta.records and layout.is_rescued(entry.path):
                continue
            _, rival = chosen.get(layout.file_key(entry.path), (head, entry))
            if _completeness(entry) >= _completeness(rival):
                chosen[layout.file_key(entry.path)] = head, entry
    return [(heads[0], heads[0].meta.files[0]), *chosen.values()]


def _completeness(entry: FileEntry) -> tuple[int, int]:
    # Of two copies of rescued prompts, the longer has more of the pastes.
    by_size = layout.is_rescued(entry.path) or (layout.only_grows(entry.path) and not layout.is_records(entry.path))
    return entry.records, entry.size if by_size else bool(entry.size)


def gather(heads: Sequence[Described], loaded: dict[Snapshot, Files]) -> Files:
    """The chosen files, placed beside the first snapshot's transcript."""
    folder = folder_of(heads[0].meta)
    return {layout.in_folder(entry.path, folder): loaded[head.snapshot][entry.path] for head, entry in choose(heads)}


def _other_versions(heads: Sequence[Described], loaded: dict[Snapshot, Files]) -> Files:
    """The records that `choose` leaves out: other transcripts, and other histories of a subagent."""
    first = heads[0].meta
    taken, others = {entry.blake3 for _, entry in choose(heads)}, {}
    for snapshot, meta in heads:
        for number, entry in enumerate(meta.files):
            if entry.records and entry.blake3 not in taken and not layout.is_rescued(entry.path):
                taken.add(entry.blake3)
                if layout.is_subagent(entry.path):
                    path = (
                        f"{layout.in_folder(entry.path, folder_of(first)).removesuffix('.jsonl')}-{snapshot.hash}.jsonl"
                    )
                else:
                    label = f"{snapshot.hash}-{number}" if number else snapshot.hash
                    path = layout.branch_path(folder_of(first), first.id, label)
                if not number or layout.is_subagent(entry.path) or layout.is_branch(entry.path):
                    others[path] = loaded[snapshot][entry.path]
    return others


def is_current(context: Context, heads: Sequence[Described]) -> bool:
    """Whether the session is one snapshot, and that has been through today's rules."""
    return len(heads) == 1 and heads[0].meta.rules == context.rules


def redact_heads(context: Context, redactor: "Redactor", heads: Sequence[Described], *, branches: bool) -> "Redacted":
    from archive.snapshots.redacting import redact_stored  # slow to import, and seldom needed

    spool = Spool(context.dirs.state)
    sources = heads if branches else [head for head, _ in choose(heads)]
    loaded = {snapshot: load(context, snapshot, spool) for snapshot in dict.fromkeys(each.snapshot for each in sources)}
    files = {**gather(heads, loaded), **(_other_versions(heads, loaded) if branches else {})}
    # Markers in one snapshot hide the same text in the others, so a forged one must not count beside a signed one.
    signed = [loaded[each.snapshot] for each in sources if each.meta.is_signed]
    return redact_stored(redactor, files, signed or loaded.values(), {})


def assemble(context: Context, heads: Sequence[Described]) -> tuple[Meta, Files]:
    """A session as it leaves the archive: with every branch, redacted by today's rules, and no list of secrets."""
    snapshot, meta = heads[0]
    if is_current(context, heads):
        return replace(meta, format=FORMAT, secrets=[], mac=""), _load_to_read(context, snapshot)
    from archive.snapshots import pack

    redacted = redact_heads(context, context.redactor, heads, branches=True)
    return pack.describe(meta.id, redacted, pack.Origin.of(meta), context.rules), redacted.contents
