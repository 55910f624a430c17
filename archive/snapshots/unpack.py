"""From snapshots back to a session's files. A snapshot is untrusted input until it is read to its end."""

from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from archive.claude.files import layout
from archive.claude.transcript.summary import Summary
from archive.content import Content, Files
from archive.context import Context
from archive.errors import DamagedError
from archive.store.catalog import Described, recency
from archive.store.folder import KEPT
from archive.store.meta import FileEntry, Meta
from archive.store.names import Snapshot
from archive.store.spool import Spool

if TYPE_CHECKING:
    from archive.snapshots.pack import Redacted

_decode_summary = msgspec.json.Decoder(Summary).decode


def summary_of(meta: Meta) -> Summary:
    try:
        return _decode_summary(meta.summary)
    except (ValueError, RecursionError):
        return Summary()


def folder_of(meta: Meta) -> str:
    return layout.folder_of(meta.files[0].path)


def check_paths(meta: Meta) -> None:
    if not layout.is_session([entry.path for entry in meta.files], meta.id):
        raise DamagedError("It holds a path outside its session.")


def stream_files(
    context: Context, snapshot: Snapshot, shelf: str = KEPT
) -> Generator[tuple[str, Iterator[bytes]], None, None]:
    with context.catalog.open(snapshot, shelf) as (meta, reader):
        check_paths(meta)
        yield from reader.files(meta)
        if reader.next_session():
            raise DamagedError("It holds another session.")


def load(context: Context, snapshot: Snapshot, spool: Spool, shelf: str = KEPT) -> Files:
    return {path: spool.keep(chunks) for path, chunks in stream_files(context, snapshot, shelf)}


def choose(heads: Sequence[Described]) -> list[tuple[Described, FileEntry]]:
    """The first snapshot's transcript; each other file that only grows at its fullest, and the rest at their newest."""
    chosen: dict[str, tuple[Described, FileEntry]] = {}
    for head in sorted(heads, key=recency):
        for entry in head.meta.files[1:]:
            _, rival = chosen.get(layout.file_key(entry.path), (head, entry))
            if _fullness(entry) >= _fullness(rival):
                chosen[layout.file_key(entry.path)] = head, entry
    return [(heads[0], heads[0].meta.files[0]), *chosen.values()]


def _fullness(entry: FileEntry) -> tuple[int, int]:
    by_size = layout.only_grows(entry.path) and not layout.is_records(entry.path)
    return entry.records, entry.size if by_size else bool(entry.size)


def gather(heads: Sequence[Described], loaded: dict[Snapshot, Files]) -> Files:
    """The chosen files, as they lie beside the first snapshot's transcript."""
    folder = folder_of(heads[0].meta)
    return {layout.in_folder(entry.path, folder): loaded[head.snapshot][entry.path] for head, entry in choose(heads)}


def is_current(context: Context, heads: Sequence[Described]) -> bool:
    """Whether one snapshot has it all, and has been through today's rules."""
    return heads[0].meta.rules == context.rules and all(head is heads[0] for head, _ in choose(heads))


def redact_anew(context: Context, heads: Sequence[Described]) -> "Redacted":
    from archive.snapshots import pack  # redaction and the reader are slow to import, and seldom needed here

    spool, sources = Spool(context.dirs.state), dict.fromkeys(head.snapshot for head, _ in choose(heads))
    loaded = {snapshot: load(context, snapshot, spool) for snapshot in sources}
    return pack.redact_again(context, gather(heads, loaded), loaded.values(), {})


def assemble(context: Context, heads: Sequence[Described]) -> tuple[Meta, Files]:
    """A session as it leaves the archive: whole, and through today's rules."""
    snapshot, meta = heads[0]
    if is_current(context, heads):
        return meta, load(context, snapshot, Spool(context.dirs.state))
    from archive.claude.transcript.passages import index
    from archive.snapshots import pack

    redacted = redact_anew(context, heads)
    summary = summary_of(meta) if redacted.entries == meta.files else index(redacted.files, lambda _: None)
    return pack.describe(context, meta.id, redacted, summary, pack.Origin.of(meta)), redacted.files


def transcript_of(files: Files) -> Content:
    return next(iter(files.values()))
