"""Reads one session's snapshots, under today's redaction rules, and derives what the index holds about it."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from archive.claude.files.repository import find_repository
from archive.claude.transcript import passages
from archive.claude.transcript.records import Record
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.usage import UsageCounter
from archive.context import Context
from archive.recall.index.blocks import TITLE, Block, BlockWriter, Rows, StoredPassage
from archive.recall.index.entries import Details, Entry, stamp_of
from archive.recall.index.own_commands import OwnCommands
from archive.recall.index.stored_turns import Chunk, ChunkWriter
from archive.recall.repositories import Place
from archive.snapshots.unpack import assemble
from archive.store.catalog import Described
from archive.store.meta import Meta

# A longer passage is stored as several, so that neither indexing nor searching needs much memory for it.
_LONGEST_TEXT, _OVERLAP = 1 << 20, 4096  # characters


def derive(
    context: Context,
    heads: Sequence[Described],
    emit: Callable[[Block, Rows], None],
    emit_turns: Callable[[Chunk], None] | None = None,
) -> Entry:
    """`emit` receives the session's text."""
    meta, files = assemble(context, heads)
    writer, own, usage = BlockWriter(emit), OwnCommands(), UsageCounter()
    turns = ChunkWriter(emit_turns) if emit_turns else None
    origin = ""

    def watch(batch: list[Record], _agent: str) -> None:
        nonlocal origin
        origin = origin or next((record.uuid for record in batch if record.message), "")
        usage.add_records(batch)

    def store(passage: passages.Passage) -> None:
        if not own.includes(passage):
            file = passage.call if passage.role == "memory" else ""
            for start in range(0, max(len(passage.text) - _OVERLAP, 1), _LONGEST_TEXT):
                text = passage.text[start : start + _LONGEST_TEXT + _OVERLAP].encode()
                writer.add(StoredPassage(passage.role, passage.timestamp, passage.agent, passage.turn, text, file))

    summary = _with_project(passages.index(files, store, watch, turns.add if turns else None), meta)
    if meta.kind == "session" and not " ".join(summary.first_prompt.split()).startswith(summary.title.rstrip("…")):
        writer.add(StoredPassage(TITLE, "", "", 1, summary.title.encode()))
    writer.flush()
    if turns:
        turns.flush()
    return Entry(
        stamp=stamp_of(head.snapshot for head in heads),
        origin=f"memory {meta.project}" if meta.kind == "memory" else origin or meta.id,
        place=place_of(meta, summary),
        details=Details(list(heads), summary),
        pieces=writer.pieces,
        usage=usage.packed(),
        chunks=turns.chunks if turns else 0,
    )


def summarize(context: Context, heads: Sequence[Described]) -> tuple[Summary, Place]:
    """For a session that is needed without the index."""
    meta, files = assemble(context, heads)
    summary = _with_project(passages.index(files, lambda _: None), meta)
    return summary, place_of(meta, summary)


def _with_project(summary: Summary, meta: Meta) -> Summary:
    """Memory has no records that name its project."""
    return summary if summary.project else replace(summary, project=meta.project)


def place_of(meta: Meta, summary: Summary) -> Place:
    """Format 1 did not record the repository, but the project's folder may still be there to tell."""
    project = summary.project
    checkout, repository = (meta.checkout, meta.repository) if meta.repository else find_repository(project)
    place = Place(project, started_in=next(iter(summary.folders), ""))
    return place._replace(checkout=checkout, repository=repository) if repository.isprintable() else place
