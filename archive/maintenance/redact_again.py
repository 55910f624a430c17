"""Apply today's rules to what is stored, and delete every copy that still holds what they remove."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.copy_in import recover_copies
from archive.progress import Progress, no_progress
from archive.recall.index import remove_from_index
from archive.recall.secrets.sightings import Contents
from archive.snapshots import pack, redacting, secret_list
from archive.snapshots.deletion import (
    delete_obsolete_duplicates,
    delete_other_copies,
    delete_superseded,
    replace_in_trash,
)
from archive.snapshots.unpack import load
from archive.snapshots.verify import COMPRESSION
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.catalog import Described
from archive.store.folder import KEPT, TRASH, Shelf
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.parallel import in_parallel


@dataclass
class Findings:
    """What was found in one session."""

    markers: Counter[str] = field(default_factory=Counter)  # how many it has of each kind
    # These two give the kind of each secret by its fingerprint.
    removed: dict[str, str] = field(default_factory=dict)  # earlier, as far as its snapshots list them
    pending: dict[str, str] = field(default_factory=dict)  # what today's rules would remove
    rewritten: dict[Snapshot, pack.Packed] = field(default_factory=dict)
    clean: list[Snapshot] = field(default_factory=list)


Report = tuple[dict[str, Findings], dict[str, Exception]]  # findings and failures, by session


def with_older_rules(context: Context) -> list[str]:
    """The sessions with a snapshot that is not known to have been through today's rules."""
    catalog = context.catalog

    def is_current(head: Snapshot) -> bool:
        if (rules := catalog.rows[head.name].rules) is None and context.access.can_read():
            described, _ = catalog.describe([head])  # one that cannot be read is reported as damaged
            return all(meta.rules == context.rules for _, meta in described.get(head.session, ()))
        return rules == context.rules

    return [session for session in catalog.sessions if not all(map(is_current, catalog.heads(session)))]


def preview_redaction(
    context: Context, sessions: set[str], progress: Progress = no_progress, live: Mapping[str, Contents] = {}
) -> Report:
    return _examine_all(context, None, sessions, progress, live)


def redact_again(
    writer: Writer, sessions: set[str], progress: Progress = no_progress, live: Mapping[str, Contents] = {}
) -> Report:
    """Superseded copies are deleted without being read, because they hold nothing more. So are damaged ones.

    `live` is what the sessions' live files hold. Their snapshots will list those secrets, and contain none of them.
    """
    context = writer.context
    recover_copies(writer)
    findings, failures = _examine_all(context, pack.Packer(writer), sessions, progress, live)
    # What was found clean needs no second pass when it is restored.
    rows, trashed = writer.catalog.rows, set(context.folder.snapshots(TRASH))
    clean = [snapshot.name for each in findings.values() for snapshot in each.clean if snapshot not in trashed]
    context.manifest.update({name: rows[name]._replace(rules=context.rules) for name in clean})
    context.close_catalog()

    rewritten = {old: new for each in findings.values() for old, new in each.rewritten.items()}
    kept = {old: new for old, new in rewritten.items() if old not in trashed}
    delete_other_copies(writer, {session for session, each in findings.items() if each.pending})
    pack.commit(writer, list(kept.values()), [marks.replaced(old, new.snapshot) for old, new in kept.items()])
    delete_superseded(writer, [each for each in writer.catalog.present if each.session in findings])
    for old, new in rewritten.items():
        if old not in kept and new.staged:
            replace_in_trash(writer, old, new.staged)
    delete_obsolete_duplicates(writer)
    remove_from_index(context, [session for session, each in findings.items() if each.pending])
    return findings, failures


def _examine_all(
    context: Context, packer: pack.Packer | None, sessions: set[str], progress: Progress, live: Mapping[str, Contents]
) -> Report:
    catalog, redactor, rules = context.catalog, context.redactor, context.rules
    described, unreadable = catalog.describe_sessions(sessions)
    trash, unreadable_trash = catalog.describe(
        (each for each in context.folder.snapshots(TRASH) if each.session in sessions), TRASH
    )

    def examine(session: str) -> Findings:
        heads, trashed = described.get(session, []), trash.get(session, [])
        listed = {e.fingerprint: e.kind for head in heads for e in head.meta.secrets if e.fingerprint}
        found = Findings(Counter(heads[0].meta.redacted if heads else {}), listed)
        contents = live.get(session, Contents())
        unlisted = [each.secret for each in contents.sightings if each.secret.fingerprint not in listed]
        if len(heads) == 1 and not trashed and heads[0].meta.rules == rules and not unlisted:
            return found
        spool = Spool(context.dirs.state)
        shelves: Sequence[tuple[Sequence[Described], Shelf]] = (heads, KEPT), (trashed, TRASH)
        loaded = {each.snapshot: load(context, each.snapshot, spool, shelf) for some, shelf in shelves for each in some}
        for snapshot, meta in (*heads, *trashed):
            others = {f"{e.hash}/{path}": loaded[e][path] for e in loaded if e != snapshot for path in loaded[e]}
            redaction = redacting.scan(redactor, loaded[snapshot], others)
            redaction.learn(contents.secrets)
            redacted = redacting.redact(redaction, loaded[snapshot])
            if not redacted.changed and not secret_list.still_hidden(redacted, unlisted):
                found.clean.append(snapshot)
                continue
            found.pending |= {each.fingerprint: each.kind for each in secret_list.found_now(context.keys, redacted)}
            if packer:
                secrets = [*(each for each in meta.secrets if not contents.explains(each, meta)), *unlisted]
                found.rewritten[snapshot] = packer.pack(
                    session, redacted, pack.Origin.of(meta)._replace(secrets=secrets)
                )
        return found

    def size(session: str) -> int:
        return COMPRESSION * sum(map(context.folder.size, catalog.heads(session)))

    findings: dict[str, Findings] = {}
    failures: dict[str, Exception] = {each.session: error for each, error in (unreadable | unreadable_trash).items()}
    for snapshot in catalog.lost:  # a repair could bring it back as it was
        if snapshot.session in sessions:
            cause = f"Snapshot {snapshot.hash} is damaged or missing, so it cannot be redacted."
            failures[snapshot.session] = ArchiveError(cause, "Run `archive verify --repair`, and then this again.")
    for done, (session, outcome) in enumerate(in_parallel(examine, sorted(sessions), size), 1):
        if isinstance(outcome, Exception):
            failures[session] = outcome
        else:
            findings[session] = outcome
        progress(done, len(sessions))
    return findings, failures
