"""Adds sessions to the index, reading them in parallel and within a bounded amount of memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from archive.content import IN_MEMORY
from archive.context import Context
from archive.errors import ArchiveError
from archive.progress import Progress
from archive.recall.index.blocks import Block, Rows
from archive.recall.index.database import DamagedIndexError, UnavailableIndexError
from archive.recall.index.derive import derive
from archive.recall.index.entries import Entry, is_large
from archive.recall.index.writing import IndexWriter
from archive.store.catalog import Described
from archive.system.log import trace
from archive.system.parallel import in_parallel

_COMPRESSION = 8  # roughly how much larger a session is than its snapshot
_ROUND = 8 * IN_MEMORY  # bytes of sessions whose results may be waiting for the writer at one time


class _Prepared(NamedTuple):
    heads: list[Described]
    unreadable: list[ArchiveError]  # why other heads cannot be read
    entry: Entry | None  # None if the session's text may not fit in memory
    blocks: list[tuple[Block, Rows]]


def fill(context: Context, writer: IndexWriter, sessions: Sequence[str], progress: Progress) -> dict[str, Exception]:
    """Returns why some sessions could not be indexed, or only in part."""
    sizes = {each: _COMPRESSION * sum(map(context.folder.size, context.catalog.heads(each))) for each in sessions}
    failures: dict[str, Exception] = {}
    done, total = 0, sum(sizes.values())
    if total > IN_MEMORY:
        progress(0, total)
    for some in _rounds(sizes):
        for session, outcome in in_parallel(partial(_prepare, context), some, sizes.__getitem__):
            if error := outcome if isinstance(outcome, Exception) else _store(context, writer, session, outcome):
                failures[session] = error
                if not isinstance(error, ArchiveError):
                    context.log("indexing failed", session=session, trace=getattr(error, "__notes__", trace(error)))
            progress(done := done + sizes[session], total)
    return failures


def _prepare(context: Context, session: str) -> _Prepared:
    """Does all that can be done in another process."""
    described, unreadable = context.catalog.describe_sessions([session])
    prepared = _Prepared(described.get(session, []), list(unreadable.values()), None, [])
    if not prepared.heads or is_large(prepared.heads):
        return prepared

    def keep(block: Block, rows: Rows) -> None:
        prepared.blocks.append((block, Rows(rows.ids, list(rows.terms))))

    return prepared._replace(entry=derive(context, prepared.heads, keep))


def _store(context: Context, writer: IndexWriter, session: str, prepared: _Prepared) -> Exception | None:
    if prepared.heads:
        number = writer.begin_session(session)
        for block, rows in prepared.blocks:
            writer.put_block(number, block, rows)
        put_block, put_chunk = partial(writer.put_block, number), partial(writer.put_chunk, number)
        try:
            entry = prepared.entry or derive(context, prepared.heads, put_block, put_chunk)
        except (DamagedIndexError, UnavailableIndexError):
            raise
        except Exception as error:
            return error
        writer.finish_session(number, entry)
    return next(iter(prepared.unreadable), None)


def _rounds(sizes: dict[str, int]) -> Iterator[list[str]]:
    sessions, total = [], 0
    for session, size in sizes.items():
        sessions.append(session)
        if (total := total + size) >= _ROUND:
            yield sessions
            sessions, total = [], 0
    yield sessions
