"""Join snapshots of one session where one only continues another.

They come about when side files were swept between two captures, when the manifest was lost, and
when two machines archived the same session.
"""

from collections.abc import Iterable, Sequence

from archive.claude.files import layout
from archive.claude.files.live import LiveSession, find_sessions
from archive.claude.files.reading import read_files
from archive.claude.transcript.compare import Relation, compare
from archive.content import Files
from archive.context import Context
from archive.errors import DamagedError
from archive.redact.markers import same_but_for_markers
from archive.snapshots import pack
from archive.snapshots.unpack import folder_of, gather, load, transcript_of
from archive.snapshots.verify import retire, verify
from archive.store import marks
from archive.store.catalog import Described
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.log import trace


def unmerged(context: Context) -> list[str]:
    """The sessions with several snapshots that have not been tried together yet."""
    catalog = context.catalog
    split = [
        each for each, snapshots in catalog.sessions.items() if len(snapshots) > 1 and len(catalog.heads(each)) > 1
    ]
    return [each for each in split if context.manifest.text(f"apart {each}") != _heads(context, each)]


def _heads(context: Context, session: str) -> str:
    return " ".join(head.hash for head in context.catalog.heads(session))


def note_apart(context: Context, sessions: Iterable[str]) -> None:
    """Remember that these were tried, for snapshots that diverge stay apart for good."""
    split = [session for session in sessions if len(context.catalog.heads(session)) > 1]
    context.manifest.note({f"apart {session}": _heads(context, session) for session in split})


def merge_pending(context: Context) -> None:
    if (sessions := unmerged(context)) and context.can_read():
        merge(context, sessions)


def merge(context: Context, sessions: Sequence[str]) -> None:
    """Needs the identity and the write lock. A snapshot that lacks a marker of the merged one goes at once."""
    catalog, packer = context.catalog, pack.Packer(context)
    described, _ = catalog.describe_sessions(sessions)
    merged: list[pack.Packed] = []
    replaced: list[str] = []
    leaky: list[Snapshot] = []
    live = {each.id: each for each in find_sessions(context.dirs.claude, only=described)}
    tried = set(sessions)
    for session, heads in described.items():
        try:
            spool = Spool(context.dirs.state)
            loaded = {head.snapshot: load(context, head.snapshot, spool) for head in heads}
            for group in _groups(heads, loaded):
                if len(group) > 1:
                    merged.append(packed := _join(context, packer, group, loaded, live.get(session)))
                    replaced += [marks.replaced(old, packed.snapshot) for old, _ in group if old != packed.snapshot]
                    leaky += [old for old, meta in group if meta.redacted != packed.meta.redacted]
        except Exception as error:  # nothing is lost by snapshots that stay apart, and the next run tries again
            context.log("merge failed", session=session, trace=trace(error))
            tried.remove(session)
            if isinstance(error, DamagedError):
                verify(context, [head.snapshot for head in heads])
    pack.commit(context, merged, replaced)
    note_apart(context, tried)
    retire(context, leaky)


def _groups(heads: Sequence[Described], loaded: dict[Snapshot, Files]) -> list[list[Described]]:
    """Each group can become one snapshot with nothing lost. Its fullest transcript comes first."""
    groups: list[list[Described]] = []
    for head in heads:
        for group in groups:
            ahead = compare(
                transcript_of(loaded[head.snapshot]), transcript_of(loaded[group[0].snapshot]), same_but_for_markers
            )
            trial = [head, *group] if ahead is Relation.FULLER else [*group, head]
            if ahead is not Relation.DIVERGED and _loses_nothing(trial, loaded):
                group[:] = trial
                break
        else:
            groups.append([head])
    return groups


def _loses_nothing(group: list[Described], loaded: dict[Snapshot, Files]) -> bool:
    """Of the side files. File history stays with the folder that /rewind would write it to."""
    joined = {layout.file_key(path): content for path, content in gather(group, loaded).items()}
    first = {layout.file_key(path) for path in loaded[group[0].snapshot]}
    for head in group:
        for path, content in list(loaded[head.snapshot].items())[1:]:
            role = layout.file_key(path)
            if layout.is_history(path) and role not in first and folder_of(head.meta) != folder_of(group[0].meta):
                return False
            if layout.only_grows(path) and joined[role] is not content:
                relation = compare(joined[role], content, same_but_for_markers)
                if relation in (Relation.EMPTIER, Relation.DIVERGED):
                    return False
    return True


def _join(
    context: Context,
    packer: pack.Packer,
    group: list[Described],
    loaded: dict[Snapshot, Files],
    live: LiveSession | None,
) -> pack.Packed:
    origin = pack.Origin.of(group[0].meta)._replace(captured=max(head.meta.captured for head in group))
    sources = [loaded[head.snapshot] for head in group]
    # Only markers tell of a secret that the live files could give away.
    plain = read_files(live.files, []) if live and any(head.meta.redacted for head in group) else {}
    redacted = pack.redact_again(context, gather(group, loaded), sources, plain)
    return packer.pack(group[0].meta.id, redacted, origin, group)
