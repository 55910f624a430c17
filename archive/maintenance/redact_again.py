"""Put what is stored through today's rules, and delete every copy that still holds what they remove."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.prune import replace_in_trash
from archive.progress import Progress, no_progress
from archive.snapshots import pack
from archive.snapshots.unpack import load
from archive.snapshots.verify import retire, stored_size
from archive.store import marks
from archive.store.catalog import Described
from archive.store.folder import DAMAGED, TRASH
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.parallel import in_parallel


@dataclass
class Findings:
    """Of one session."""

    removed: Counter[str] = field(default_factory=Counter)  # markers that it has, by kind
    pending: Counter[str] = field(default_factory=Counter)  # values that today's rules would remove
    rewritten: dict[Snapshot, pack.Packed] = field(default_factory=dict)


def scrub(
    context: Context, sessions: set[str], *, act: bool, progress: Progress = no_progress
) -> tuple[dict[str, Findings], dict[str, Exception]]:
    """Findings and failures, by session. To `act` it needs the write lock."""
    catalog, packer = context.catalog, pack.Packer(context)
    described, unreadable = catalog.describe_sessions(sessions)
    trash: dict[str, list[Snapshot]] = {}
    for snapshot in context.folder.snapshots(TRASH):
        trash.setdefault(snapshot.session, []).append(snapshot)

    def examine(session: str) -> Findings:
        return _examine(context, packer if act else None, described.get(session, []), trash.get(session, []))

    def size(session: str) -> int:
        return 8 * sum(stored_size(context, each) for each in catalog.heads(session))

    findings: dict[str, Findings] = {}
    failures: dict[str, Exception] = {snapshot.session: error for snapshot, error in unreadable.items()}
    for snapshot in (*catalog.damaged, *catalog.missing):  # a repair could bring it back as it was
        if snapshot.session in sessions:
            cause = f"Snapshot {snapshot.hash} is damaged or missing, so it cannot be redacted."
            failures[snapshot.session] = ArchiveError(cause, "Run `archive verify --repair`, and then this again.")
    for done, (session, outcome) in enumerate(in_parallel(examine, sorted(sessions), size), 1):
        if isinstance(outcome, Exception):
            failures[session] = outcome
        else:
            findings[session] = outcome
        progress(done, len(sessions))
    if act:
        # What was found clean needs no second pass when it is restored.
        clean = [head for session, each in findings.items() if not each.pending for head in described.get(session, ())]
        stale = [head for head in clean if head.meta.rules != context.rules]
        context.manifest.describe({old.name: replace(meta, rules=context.rules) for old, meta in stale})
        _replace(context, findings)
    return findings, failures


def _examine(
    context: Context, packer: pack.Packer | None, heads: Sequence[Described], trash: list[Snapshot]
) -> Findings:
    found = Findings(Counter(heads[0].meta.redacted if heads else {}))
    if len(heads) == 1 and not trash and heads[0].meta.rules == context.rules:
        return found
    spool = Spool(context.dirs.state)
    loaded = {head.snapshot: load(context, head.snapshot, spool) for head in heads}
    loaded |= {snapshot: load(context, snapshot, spool, TRASH) for snapshot in trash}
    metas = dict(heads)
    for snapshot in trash:
        with context.catalog.open(snapshot, TRASH) as (metas[snapshot], _):
            pass
    for snapshot, files in loaded.items():
        others = {
            f"{each.hash}/{path}": loaded[each][path] for each in loaded if each != snapshot for path in loaded[each]
        }
        redaction = pack.scan(context, files, others)
        redacted = pack.redact(redaction, files)
        if redacted.changed:
            found.pending |= Counter(redaction.counts())
            if packer:
                found.rewritten[snapshot] = packer.pack(snapshot.session, redacted, pack.Origin.of(metas[snapshot]))
    return found


def _replace(context: Context, findings: dict[str, Findings]) -> None:
    """Superseded and damaged copies go unread: the one cannot be missed, and the other cannot be read."""
    folder, pruned = context.folder, context.catalog.marks.pruned
    rewritten = {old: new for each in findings.values() for old, new in each.rewritten.items()}
    kept = {old: new for old, new in rewritten.items() if old.hash not in pruned}
    pack.commit(context, list(kept.values()), [marks.replaced(old, new.snapshot) for old, new in kept.items()])
    retire(context, [each for each in context.catalog.present if each.session in findings])
    for old, new in rewritten.items():
        if old not in kept and new.staged:
            replace_in_trash(context, old, new.staged)
    context.settle()
    changed = {session for session, each in findings.items() if each.pending}
    folder.delete([each for each in folder.snapshots(DAMAGED) if each.session in changed], DAMAGED)
