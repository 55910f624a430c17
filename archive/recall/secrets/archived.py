"""The secrets that snapshots list, in the archive and in the trash."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from archive.claude.files import layout
from archive.content import Files, numbered_lines
from archive.context import Context
from archive.memory_ids import is_memory
from archive.progress import Progress, no_progress
from archive.recall.secrets.assigned_names import find_names
from archive.recall.secrets.origins import Arrival, Way
from archive.recall.secrets.plaintext import Survey, redact_files
from archive.recall.secrets.sightings import Contents, Sighting, in_session
from archive.redact.markers import marker
from archive.snapshots import secret_list
from archive.snapshots.unpack import load
from archive.snapshots.verify import COMPRESSION
from archive.store.folder import KEPT, TRASH, Shelf
from archive.store.meta import Meta, RemovedSecret
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.parallel import in_parallel


@dataclass
class Archived:
    sightings: list[Sighting] = field(default_factory=list)
    unredacted: set[str] = field(default_factory=set)  # sessions whose snapshots hold a secret that was looked for
    older_rules: set[str] = field(default_factory=set)  # sessions in which today's rules may find more
    failures: dict[str, Exception] = field(default_factory=dict)

    def add(self, other: "Archived") -> None:
        self.sightings += other.sightings
        self.unredacted |= other.unredacted
        self.older_rules |= other.older_rules
        self.failures |= other.failures


def listed_secrets(context: Context, chosen: Collection[str] | None, survey: Survey, progress: Progress) -> Archived:
    """A snapshot is read beyond its meta.json only if it lists a secret that the live files do not account for."""
    return _each_snapshot(context, chosen, partial(_listed, context, survey.by_session), progress)


def _listed(context: Context, live: Mapping[str, Contents], snapshot: Snapshot, shelf: Shelf) -> Archived:
    meta, contents = context.catalog.read_meta(snapshot, shelf), live.get(snapshot.session)
    secrets, result = meta.secrets, Archived(older_rules={meta.id} if meta.rules != context.rules else set())
    if contents:
        seen = {each.secret.fingerprint for each in contents.sightings}
        secrets = [each for each in secrets if each.fingerprint not in seen and not contents.explains(each, meta)]
    if secrets:
        files = load(context, snapshot, Spool(context.dirs.state), shelf)
        if result.older_rules:  # the commands and paths that we print must not hold what today's rules remove
            files = redact_files(context.redactor, files, ()).contents
        result.sightings = _sightings(meta, secrets, files)
    return result


def still_holding(context: Context, survey: Survey) -> Archived:
    """Capture redacts each session alone, so a snapshot keeps a password that only another session revealed."""
    learned = {session: contents.learned for session, contents in survey.by_session.items() if contents.learned}
    if not learned:
        return Archived()
    from archive.redact.occurrences import Occurrences

    def search(snapshot: Snapshot, shelf: Shelf) -> Archived:
        occurrences = Occurrences(each.value for each in learned[snapshot.session])
        files = load(context, snapshot, Spool(context.dirs.state), shelf)
        return Archived(unredacted={snapshot.session} if any(map(occurrences.within, files.values())) else set())

    return _each_snapshot(context, learned, search, no_progress)


def find_value(
    context: Context,
    chosen: Collection[str] | None,
    spellings: Collection[str],
    may_be: Callable[[RemovedSecret], bool],
    progress: Progress,
) -> Archived:
    """Every snapshot is read in full, because no rule may have known the value. It is among the context's values."""
    from archive.redact.occurrences import Occurrences

    redactor, occurrences = context.redactor, Occurrences(spellings)

    def search(snapshot: Snapshot, shelf: Shelf) -> Archived:
        meta, result = context.catalog.read_meta(snapshot, shelf), Archived()
        files, secrets = load(context, snapshot, Spool(context.dirs.state), shelf), list(filter(may_be, meta.secrets))
        if secrets or any(map(occurrences.within, files.values())):
            redacted = redact_files(redactor, files, ())
            unredacted = list(filter(may_be, secret_list.found_now(context.keys, redacted)))
            result.unredacted = {meta.id} if unredacted else set()
            result.sightings = _sightings(meta, secrets + unredacted, redacted.contents)
        return result

    return _each_snapshot(context, chosen, search, progress)


def _sightings(meta: Meta, secrets: list[RemovedSecret], files: Files) -> list[Sighting]:
    if is_memory(meta.id):
        notes = {layout.file_key(path): dict(numbered_lines(content)) for path, content in files.items()}
        sightings = [_in_memory(each, notes, meta.ended) for each in secrets]
    else:
        sightings = in_session(meta.id, secrets, files, meta.ended)
    names = find_names(secrets, files)
    return [
        each._replace(names=names[each.secret.fingerprint])
        for each in sightings
        if each.secret.fingerprint or not _is_quoted(each)
    ]


def _in_memory(secret: RemovedSecret, notes: Mapping[str, Mapping[int, bytes]], time: float) -> Sighting:
    marked = [
        (key, line)
        for key, numbers in (secret.lines or notes).items()
        for number in numbers
        if marker(secret.kind) in (line := notes.get(key, {}).get(number, b""))
    ]
    keys = list(secret.lines) or sorted({key for key, _ in marked})
    arrivals = [Arrival(Way.MEMORY, os.path.basename(key)) for key in keys]
    return Sighting(secret, "", arrivals, time, note_lines=frozenset(line for _, line in marked))


def _is_quoted(sighting: Sighting) -> bool:
    """Whether the marker came from this program's output, which Claude reads when it searches the archive."""
    first = sighting.arrivals[0] if sighting.arrivals else Arrival(Way.UNKNOWN)
    return first.way is Way.COMMAND and bool(
        re.search(r"\barchive['\"]? (search|show|export|list|secrets)\b", first.detail)
    )


def _each_snapshot(
    context: Context, chosen: Collection[str] | None, work: Callable[[Snapshot, Shelf], Archived], progress: Progress
) -> Archived:
    catalog, result = context.catalog, Archived()
    jobs: list[tuple[Snapshot, Shelf]] = [
        (head, KEPT) for session in catalog.sessions for head in catalog.heads(session)
    ]
    jobs += [(each, TRASH) for each in context.folder.snapshots(TRASH) if each.session not in catalog.marks.forgotten]
    jobs = [job for job in jobs if chosen is None or job[0].session in chosen]

    def size(job: tuple[Snapshot, Shelf]) -> int:
        return COMPRESSION * context.folder.size(job[0]) if job[1] == KEPT else 0

    for done, ((snapshot, _), outcome) in enumerate(in_parallel(lambda job: work(*job), jobs, size), 1):
        if isinstance(outcome, Exception):
            result.failures[snapshot.session] = outcome
        else:
            result.add(outcome)
        progress(done, len(jobs))
    return result
