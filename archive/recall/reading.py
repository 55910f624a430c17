"""Gives a session's turns: from the index if that has them, and otherwise from the snapshots."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from archive.claude.transcript.reader import TurnSource, turn_source, within
from archive.claude.transcript.turns import Turn
from archive.context import Context
from archive.recall.index.entries import is_large, stamp_of
from archive.recall.index.files import peek
from archive.recall.index.stored_turns import turns_in
from archive.recall.index.tables import Tables
from archive.recall.selection import Session
from archive.snapshots.unpack import assemble


def turns_of(context: Context, session: Session) -> TurnSource:
    """This never changes the index, and holds no lock on it while the caller is busy, as with a pager."""
    stamp = stamp_of(head.snapshot for head in session.heads)

    @cache
    def from_snapshots() -> TurnSource:
        return turn_source(assemble(context, session.heads)[1])

    def from_index(part: range | None) -> Iterator[Turn]:
        positions = peek(context, lambda tables: tables.chunks_with(session.id, stamp, part))
        if not positions:
            yield from from_snapshots()(part)
            return
        done = 0
        for position in positions:
            data = peek(context, partial(Tables.chunk, session=session.id, stamp=stamp, position=position))
            if not data:  # the index is damaged, or another process has changed it
                yield from islice(from_snapshots()(part), done, None)
                return
            yield from (turns := list(within(turns_in(data), part)))
            done += len(turns)

    return from_index if is_large(session.heads) else from_snapshots()
