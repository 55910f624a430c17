"""Merge the snapshots of a session where one only continues another.

A session has several when Claude Code deleted side files between two captures, when the manifest was lost,
or when two machines archived it.
"""

from collections.abc import Callable, Sequence

from archive.claude.files import layout
from archive.claude.files.live import LiveSession, scan
from archive.claude.files.reading import read_files
from archive.claude.transcript.compare import Relation, compare
from archive.content import Files
from archive.context import Context
from archive.errors import DamagedError
from archive.memory_ids import is_memory
from archive.progress import Progress, no_progress
from archive.redact.markers import same_but_for_markers
from archive.snapshots import pack
from archive.snapshots.deletion import delete_superseded
from archive.snapshots.redacting import redact_stored
from archive.snapshots.unpack import belongs_in, choose, folder_of, gather, load, transcript_of
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.catalog import Catalog, Described
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.log import trace


def unmerged(context: Context) -> list[str]:
    """The sessions with several snapshots that have not yet been tried together."""
    catalog = context.catalog
    split = [each for each, found in catalog.sessions.items() if len(found) > 1 and len(catalog.heads(each)) > 1]
    split = [each for each in split if not is_memory(each)]
    attempts = context.manifest.merge_attempts() if split else {}
    return [each for each in split if attempts.get(each) != head_hashes(catalog, each)]


def head_hashes(catalog: Catalog, session: str) -> str:
    return " ".join(head.hash for head in catalog.heads(session))


def merge_pending(writer: Writer, progress: Progress = no_progress) -> None:
    """This needs the private key, and does nothing while that is locked."""
    if (sessions := unmerged(writer.context)) and writer.context.access.can_read():
        _merge(writer, sessions, progress)


def _merge(writer: Writer, sessions: Sequence[str], progress: Progress) -> None:
    """A snapshot that lacks a marker of the merged one holds a secret, so it is deleted now, with older copies."""
    context, packer = writer.context, pack.Packer(writer)
    described, _ = writer.catalog.describe_sessions(sessions)
    merged: list[pack.Packed] = []
    replaced: list[str] = []
    leaky: set[str] = set()
    live = {each.id: each for each in scan(context.dirs.claude, described).sessions}
    tried = set(sessions)
    done, total = 0, sum(head.meta.size for heads in described.values() for head in heads)
    for session, heads in described.items():
        progress(done, total)
        done += sum(head.meta.size for head in heads)
        try:
            spool = Spool(context.dirs.state)
            loaded = {head.snapshot: load(context, head.snapshot, spool) for head in heads}
            for group in _groups(heads, loaded):
                if len(group) > 1:
                    merged.append(packed := _join(packer, group, loaded, live.get(session)))
                    replaced += [marks.replaced(old, packed.snapshot) for old, _ in group if old != packed.snapshot]
                    leaky |= {session for _, meta in group if meta.redacted != packed.meta.redacted}
        except Exception as error:  # nothing is lost if the snapshots stay apart, and the next run tries again
            context.log("merge failed", session=session, trace=trace(error))
            tried.remove(session)
            if isinstance(error, DamagedError):
                verify(context, [head.snapshot for head in heads])
    pack.commit(writer, merged, replaced)
    apart = [session for session in tried if len(writer.catalog.heads(session)) > 1]
    context.manifest.record_merge_attempts({session: head_hashes(writer.catalog, session) for session in apart})
    delete_superseded(writer, [each for each in writer.catalog.present if each.session in leaky])


def _groups(heads: Sequence[Described], loaded: dict[Snapshot, Files]) -> list[list[Described]]:
    """Each group can become one snapshot with nothing lost. Its most complete transcript comes first."""
    groups: list[list[Described]] = []
    for head in heads:
        for group in groups:
            # Anyone can write an unsigned snapshot, and lines of nothing but markers would match any other.
            same = same_but_for_markers if all(each.meta.is_signed for each in (head, *group)) else bytes.__eq__
            ahead = compare(transcript_of(loaded[head.snapshot]), transcript_of(loaded[group[0].snapshot]), same)
            trial = [head, *group] if ahead is Relation.AHEAD else [*group, head]
            if ahead is not Relation.DIVERGED and _keeps_signed_files(trial) and _loses_nothing(trial, loaded, same):
                group[:] = trial
                break
        else:
            groups.append([head])
    return groups


def _keeps_signed_files(group: list[Described]) -> bool:
    """Whether no file of a signed snapshot would give way to a different one from an unsigned snapshot."""
    unsigned = {layout.file_key(entry.path): entry.blake3 for head, entry in choose(group) if not head.meta.is_signed}
    signed = (entry for head in group if head.meta.is_signed for entry in head.meta.files if entry.size)
    return all(unsigned.get(layout.file_key(entry.path), entry.blake3) == entry.blake3 for entry in signed)


def _loses_nothing(group: list[Described], loaded: dict[Snapshot, Files], same: Callable[[bytes, bytes], bool]) -> bool:
    """Whether merging keeps every side file. File history stays with the folder that /rewind would write it to."""
    joined = {layout.file_key(path): content for path, content in gather(group, loaded).items()}
    first = {layout.file_key(path) for path in loaded[group[0].snapshot]}
    for head in group:
        for path, content in list(loaded[head.snapshot].items())[1:]:
            key = layout.file_key(path)
            if layout.is_history(path) and key not in first and not belongs_in(head.meta, folder_of(group[0].meta)):
                return False
            if layout.only_grows(path) and not layout.is_rescued(path) and joined[key] is not content:
                relation = compare(joined[key], content, same)
                if relation in (Relation.BEHIND, Relation.DIVERGED):
                    return False
    return True


def _join(
    packer: pack.Packer, group: list[Described], loaded: dict[Snapshot, Files], live: LiveSession | None
) -> pack.Packed:
    origins = [pack.Origin.of(head.meta) for head in group]
    origin = origins[0]._replace(
        captured=max(each.captured for each in origins),
        repository=next((each.repository for each in origins if each.repository.main), origins[0].repository),
        secrets=[secret for each in origins for secret in each.secrets],
    )
    sources = [loaded[head.snapshot] for head in group]
    # The live files can reveal a secret only if some snapshot has a marker.
    plain = read_files(live.files, []) if live and any(head.meta.redacted for head in group) else {}
    redacted = redact_stored(packer.redactor, gather(group, loaded), sources, plain)
    return packer.pack(group[0].meta.id, redacted, origin, group)
