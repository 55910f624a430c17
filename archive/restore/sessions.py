"""Put sessions back where Claude Code finds them, having first made safe what is live of them."""

from collections.abc import Sequence

from archive.capture.changes import ChangeDetector
from archive.claude.files.live import LiveSession, find_sessions
from archive.content import IN_MEMORY
from archive.context import Context
from archive.errors import ArchiveError
from archive.progress import Progress, no_progress
from archive.recall.selection import Session
from archive.restore.write_files import Job, Options, Placer, Restored
from archive.snapshots import unpack
from archive.snapshots.verify import verify
from archive.store.catalog import Described
from archive.system import durable
from archive.system.parallel import in_parallel


def restore(
    context: Context, ids: Sequence[str], options: Options, progress: Progress = no_progress
) -> list[tuple[Session, Restored | Exception]]:
    """One session's failure does not stop the others."""
    changes = ChangeDetector(context)
    with context.writing():
        jobs = _plan(context, changes, ids, options)
        if not all(unpack.is_current(context, job.session.heads) for job in jobs):
            context.redactor  # noqa: B018 (compiled once, before the fork)
        results: list[tuple[Session, Restored | Exception]] = []
        done, total = 0, sum(job.session.meta.size for job in jobs)
        if total > IN_MEMORY:
            progress(done, total)
        with durable.scratch_folder(context.dirs.claude) as staging:  # from there, a rename puts a file in place
            placer = Placer(context, changes, options, staging)
            for job, outcome in in_parallel(placer, jobs, lambda job: job.session.meta.size):
                results.append((job.session, outcome))
                progress(done := done + job.session.meta.size, total)
        placed = [outcome for _, outcome in results if isinstance(outcome, Restored)]
        context.manifest.hold(
            changes.claude, [(changes.digest(each.folder), each.held) for each in placed if each.held]
        )
        # Files that were left alone have not been looked at: see that they too are held.
        _archive_live(context, ChangeDetector(context), [each.id for each, outcome in results if _is_mixed(outcome)])
    return results


def _is_mixed(outcome: Restored | Exception) -> bool:
    return isinstance(outcome, Restored) and not (outcome.held and outcome.held.stamp)


def _archive_live(context: Context, changes: ChangeDetector, ids: Sequence[str]) -> tuple[list[LiveSession], set[str]]:
    """Capture what is live of these sessions. Returns that, and the ids of those that are now safe."""
    wanted = set(ids)
    live = list(find_sessions(context.dirs.claude, only=wanted)) if wanted else []
    if waiting := changes.waiting(live, context.manifest.held(changes.claude, ids)):
        from archive.capture.sessions import capture

        capture(context, changes, waiting)
    held = context.manifest.held(changes.claude, ids)
    is_removed = context.catalog.marks.is_removed
    unsafe = {each.id for each in live if each.size and not changes.is_held(each, held)}
    pruned = {session for session, places in held.items() if any(is_removed(each.snapshot) for each in places.values())}
    return live, wanted - unsafe - pruned


def _plan(context: Context, changes: ChangeDetector, ids: Sequence[str], options: Options) -> list[Job]:
    if options.force:  # what is replaced must really be in the archive
        verify(context, [head for session in ids for head in context.catalog.heads(session)])
    live, safe = _archive_live(context, changes, ids)
    copies: dict[str, list[LiveSession]] = {}
    for each in live:
        copies.setdefault(each.id, []).append(each)
    catalog = context.catalog
    described, _ = catalog.describe_sessions(ids)
    jobs = []
    for session, heads in described.items():
        heads = _chosen_first(context, heads, options.snapshot) if options.snapshot else heads
        folder = unpack.folder_of(heads[0].meta)
        copy = max(copies.get(session, ()), key=lambda each: (each.folder == folder, each.size), default=None)
        jobs.append(Job(Session(session, heads, unpack.summary_of(heads[0].meta)), copy, session in safe))
    return jobs


def _chosen_first(context: Context, heads: list[Described], prefix: str) -> list[Described]:
    session = heads[0].snapshot.session
    snapshots = context.catalog.sessions[session]
    found = [each for each in snapshots if each.hash.startswith(prefix.strip().lower())]
    if len(found) != 1:
        hashes = ", ".join(each.hash for each in snapshots)
        raise ArchiveError(f"{prefix!r} is not one snapshot of session {session}.", f"Pick one of {hashes}.")
    described, unreadable = context.catalog.describe(found)
    if unreadable:
        raise unreadable[found[0]]
    return described[session] + [head for head in heads if head.snapshot != found[0]]
