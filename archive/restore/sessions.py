"""Put sessions back where Claude Code finds them, after archiving whatever is live of them."""

from collections.abc import Sequence

from archive.capture.changes import ChangeDetector
from archive.capture.sessions import capture_now
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import LiveSession
from archive.content import IN_MEMORY
from archive.context import Context
from archive.errors import ArchiveError
from archive.progress import Progress, no_progress
from archive.restore.move_live import move_live
from archive.restore.write_files import Branch, FileRestorer, Restored, RestoreJob, RestoreOptions, set_aside
from archive.snapshots import unpack
from archive.snapshots.verify import verify
from archive.snapshots.write_lock import writing
from archive.snapshots.writer import Writer
from archive.store.catalog import Catalog, Described
from archive.system import durable
from archive.system.parallel import in_parallel


def restore(
    context: Context, ids: Sequence[str], options: RestoreOptions, progress: Progress = no_progress
) -> tuple[list[tuple[RestoreJob, Restored]], dict[str, Exception]]:
    """What was restored, and the failures by session. One session's failure does not stop the others."""
    context.access.unlock()
    changes = ChangeDetector(context, context.dirs.claude)
    with writing(context) as writer:
        jobs, failures = _plan(writer, ids, options)
        restored = []
        done, total = 0, sum(job.meta.size for job in jobs)
        if total > IN_MEMORY:
            progress(done, total)
        # Compiled once, before the work is spread over processes.
        redactor = None if all(unpack.is_current(context, job.heads) for job in jobs) else context.redactor
        with durable.scratch_folder(context.dirs.claude) as staging:  # from there, a rename puts a file in place
            restorer = FileRestorer(context, redactor, changes, options, staging)
            for job, outcome in in_parallel(restorer, jobs, lambda job: job.meta.size):
                if isinstance(outcome, Exception):
                    failures[job.meta.id] = outcome
                else:
                    restored.append((job, outcome))
                progress(done := done + job.meta.size, total)
        changes.remember((each.folder, each.record) for _, each in restored if each.record)
        # Live files that were left alone have not been examined, so make sure that they are archived too.
        capture_now(writer, [job.meta.id for job, each in restored if not (each.record and each.record.stamp)])
    return restored, failures


def _plan(writer: Writer, ids: Sequence[str], options: RestoreOptions) -> tuple[list[RestoreJob], dict[str, Exception]]:
    if options.force:  # what is replaced must really be in the archive
        verify(writer.context, [head for session in ids for head in writer.catalog.heads(session)])
    live, safe = capture_now(writer, ids)
    copies: dict[str, list[LiveSession]] = {}
    for each in live:
        copies.setdefault(each.id, []).append(each)
    described, unreadable = writer.catalog.describe_sessions(ids)
    jobs, failures = [], dict[str, Exception]({snapshot.session: error for snapshot, error in unreadable.items()})
    for session, heads in described.items():
        heads, aside = _choose(writer.catalog, heads, options.snapshot) if options.snapshot else (heads, None)
        found, folder = copies.get(session, []), unpack.folder_of(heads[0].meta)
        was_in = {each.folder for each in found if each.transcript}
        if (to := options.to.get(session)) and was_in:
            try:
                found = move_live(writer.context, found, folder := folder_name(str(to)))
            except (ArchiveError, OSError) as error:
                failures[session] = error
                continue
        transcripts = (each for each in found if each.transcript)
        copy = max(transcripts, key=lambda each: (each.folder == folder, each.size), default=None)
        was_moved = bool(copy and copy.folder not in was_in)
        jobs.append(RestoreJob(heads, copy, session in safe, was_moved, aside, to))
    return jobs, failures


def _choose(catalog: Catalog, heads: list[Described], prefix: str) -> tuple[list[Described], Branch | None]:
    """The heads with the named snapshot first, or else the set-aside transcript that is named."""
    session = heads[0].snapshot.session
    snapshots, asides = ({e.hash: e for e in catalog.sessions[session]}, {e.hash: e for e in set_aside(heads)})
    found = [each for each in (*snapshots, *asides) if each.startswith(prefix.strip().lower())]
    if len(found) != 1:
        hashes = ", ".join([*snapshots, *asides])
        raise ArchiveError(f"{prefix!r} does not name one branch of session {session}.", f"Choose from {hashes}.")
    if not (snapshot := snapshots.get(found[0])):
        return heads, asides[found[0]]
    return [Described(snapshot, catalog.read_meta(snapshot)), *(e for e in heads if e.snapshot != snapshot)], None
