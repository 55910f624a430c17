"""Reads one session's snapshots, under today's redaction rules, and derives what the index holds about it."""

from collections.abc import Callable, Sequence

from archive.claude.transcript import passages
from archive.context import Context
from archive.recall.index.blocks import Block, BlockWriter, StoredPassage
from archive.recall.index.tables import Details, Entry, stamp_of
from archive.recall.repositories import Place
from archive.snapshots.unpack import assemble
from archive.store.catalog import Described


def derive(context: Context, heads: Sequence[Described], emit: Callable[[Block], None] | None = None) -> Entry:
    """`emit` receives the session's text, if that is wanted."""
    meta, files = assemble(context, heads)
    writer = BlockWriter(emit) if emit else None

    def store(passage: passages.Passage) -> None:
        if writer:
            writer.add(StoredPassage(passage.role, passage.timestamp, passage.agent, 0, passage.text.encode()))

    summary = passages.index(files, store)
    if writer:
        writer.flush()
    return Entry(
        stamp=stamp_of(head.snapshot for head in heads),
        place=Place(summary.project, meta.checkout, meta.repository),
        details=Details(list(heads), summary),
        blocks=writer.count if writer else 0,
    )
