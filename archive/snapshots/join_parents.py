"""Move to their parent session the files that format 1 archived as sessions of their own.

Those are subagents beside the transcript, whose id is `agent-…`, and transcripts that Claude Code set aside,
whose id was derived from the file's name.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from archive.claude.files import layout
from archive.context import Context
from archive.errors import ArchiveError
from archive.snapshots import pack, redacting
from archive.snapshots.deletion import apply_marks, delete_superseded
from archive.snapshots.merge import head_hashes
from archive.snapshots.unpack import folder_of, load, open_checked, transcript_of
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.folder import KEPT, TRASH, Shelf
from archive.store.names import Snapshot
from archive.store.spool import Spool

_MAY_BE_PART = re.compile(r"agent-.*|[0-9a-f]{8}-[0-9a-f]{4}-5[0-9a-f]{3}-.*")  # a derived UUID has version 5
_ATTEMPT = "join "  # tells our entries in the manifest from those of an ordinary merge


def may_be_part(session: str) -> bool:
    return bool(_MAY_BE_PART.fullmatch(session))


def find_parents(
    context: Context,
    snapshots: Iterable[Snapshot],
    shelf: Shelf = KEPT,
    is_candidate: Callable[[str], bool] = may_be_part,
) -> dict[Snapshot, str]:
    """For those of the snapshots that are part of another session, that session's id. Needs the private key."""
    from archive.claude.transcript.records import first_value

    parents = {}
    for snapshot in snapshots:
        if is_candidate(snapshot.session):
            with suppress(ArchiveError), open_checked(context, snapshot, shelf) as (_, files):
                parent = first_value(next(files)[1], "sessionId")
                if parent and parent != snapshot.session and layout.UUID.fullmatch(parent):
                    parents[snapshot] = parent
    return parents


def unjoined(context: Context) -> dict[str, str]:
    """The sessions that may be part of another and have not been examined, with the hashes of their snapshots."""
    candidates = list(filter(may_be_part, context.catalog.sessions))
    attempts = context.manifest.merge_attempts() if candidates else {}
    hashes = {each: head_hashes(context.catalog, each) for each in candidates}
    return {each: heads for each, heads in hashes.items() if attempts.get(_ATTEMPT + each) != heads}


def join_parents(writer: Writer, live: set[str]) -> None:
    """`live` are the ids of the live sessions: a copy that the user renamed stays a session of its own."""
    context, catalog = writer.context, writer.catalog
    if not (untried := unjoined(context)) or not context.access.can_read():
        return
    pruned = catalog.pruned_sessions
    trashed = {each.session for each in context.folder.snapshots(TRASH)}
    packer, joined, new_marks = pack.Packer(writer), {}, []
    heads = (head for each in untried.keys() - live for head in catalog.heads(each))
    for snapshot, parent in find_parents(context, heads).items():
        if parent in catalog.marks.forgotten:
            if parent not in trashed:  # until then, it can be undone
                new_marks.append(catalog.marks.forget(snapshot.session))
        elif parent in catalog.sessions or (snapshot.session.startswith("agent-") and parent not in pruned):
            with suppress(ArchiveError):  # a damaged snapshot stays as it is
                joined[snapshot] = _as_side_file(context, packer, snapshot, parent)
                new_marks += [catalog.marks.pin(parent)] * (snapshot.session in catalog.marks.pinned)
    pack.commit(writer, list(joined.values()), new_marks)
    whole = verify(context, list({each.snapshot for each in joined.values()})).whole
    writer.mark([marks.replaced(old, new.snapshot) for old, new in joined.items() if new.snapshot in whole])
    delete_superseded(writer, [each for session in untried.keys() - live for each in catalog.sessions[session]])
    apply_marks(writer)
    context.manifest.record_merge_attempts({_ATTEMPT + each: heads for each, heads in untried.items()})


def _as_side_file(context: Context, packer: pack.Packer, snapshot: Snapshot, parent: str) -> pack.Packed:
    """A snapshot of the parent with no transcript, which the next merge joins with the parent's others."""
    meta, stored = context.catalog.read_meta(snapshot), load(context, snapshot, Spool(context.dirs.state))
    known = list(packer.readable_heads(parent))
    for head in known:
        if {entry.blake3 for entry in meta.files} <= {entry.blake3 for entry in head.meta.files}:
            return pack.Packed(*head)
    folder, own = folder_of(meta), snapshot.session
    name = own if own.startswith("agent-") else f"{parent}.orphaned-{snapshot.hash}"
    files = {layout.transcript_path(folder, parent): [], layout.transcript_path(folder, name): transcript_of(stored)}
    files |= {path.replace(f"/{own}/", f"/{parent}/"): content for path, content in list(stored.items())[1:]}
    return packer.pack(parent, redacting.redact(redacting.scan(packer.redactor, files), files), pack.Origin.of(meta))
