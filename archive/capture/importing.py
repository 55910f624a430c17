"""Import sessions from a bundle, a transcript or a folder. All are redacted, and none is stored twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from archive.capture.exclusion import excludes, is_excluded
from archive.capture.rescue import replace_rescued_days
from archive.claude.files import layout
from archive.claude.files.importable import ForeignSession, find_foreign
from archive.claude.files.live import find_plans
from archive.claude.files.reading import read_files, read_session
from archive.content import Files
from archive.context import Context
from archive.errors import ArchiveError, DamagedError, WrongKeyError
from archive.progress import Progress, no_progress
from archive.snapshots import pack, redacting
from archive.snapshots.deletion import delete_superseded
from archive.snapshots.merge import merge_pending
from archive.snapshots.unpack import check_paths, folder_of, transcript_of
from archive.snapshots.write_lock import writing
from archive.snapshots.writer import Writer
from archive.store import age
from archive.store.container import SnapshotReader
from archive.store.keys import is_encrypted, with_passphrase
from archive.store.meta import Meta
from archive.store.spool import Spool
from archive.system.dirs import pretty
from archive.system.parallel import in_parallel
from archive.units import show_size

LARGEST_BUNDLE = 64 * 10**9  # unpacked
MOST_BUNDLE_FILES = 1_000_000

_WHAT_TO_NAME = "Name a bundle, a .jsonl transcript or a folder of transcripts."

Outcomes = Iterator[tuple[str, pack.Packed | Exception | None]]  # None for a session that is left out
Secrets = Sequence[age.Identity | age.Passphrase]


@dataclass
class Imported:
    added: set[str] = field(default_factory=set)
    known: set[str] = field(default_factory=set)
    kept_out: set[str] = field(default_factory=set)  # forgotten or excluded
    failed: dict[str, Exception] = field(default_factory=dict)


def import_path(context: Context, path: Path, progress: Progress = no_progress) -> Imported:
    if not path.exists():
        raise ArchiveError(f"There is no {pretty(path)}.", _WHAT_TO_NAME)
    context.access.unlock()
    secrets, result = _bundle_secrets(context, path), Imported()
    with writing(context) as writer:
        importer, batch = _Importer(writer, progress), []
        for session, outcome in importer.bundle(path, secrets) if secrets else importer.files(path):
            if isinstance(outcome, pack.Packed):
                batch.append(outcome)
            elif outcome:
                result.failed[session] = outcome
            else:
                result.kept_out.add(session)
        before = {snapshot for packed in batch for snapshot in writer.catalog.sessions.get(packed.meta.id, ())}
        pack.commit(writer, batch)
        merge_pending(writer)
        replace_rescued_days(writer)
        delete_superseded(writer, [packed.snapshot for packed in batch if packed.staged])  # older copies of ours
        for packed in batch:
            is_new = not before.issuperset(writer.catalog.heads(packed.meta.id))
            (result.added if is_new else result.known).add(packed.meta.id)
    return result


def _bundle_secrets(context: Context, path: Path) -> Secrets:
    """What opens the bundle, or nothing if it is not one. This may ask the user, so it comes before the lock."""
    if not path.is_file():
        return []
    with path.open("rb") as file:
        if not is_encrypted(file.read(64)):
            return []

        def checked(passphrase: age.Passphrase) -> Secrets:
            file.seek(0)
            next(age.decrypt(file, [passphrase]), None)
            return [passphrase]

        file.seek(0)
        try:
            if age.needs_passphrase(file):
                return with_passphrase(pretty(path), context.ask, checked)
        except WrongKeyError:
            raise WrongKeyError(f"That passphrase does not open {pretty(path)}.", "Try again.") from None
        except DamagedError as error:
            raise _damaged(path, error) from None
    return context.keys.identities


def _damaged(path: Path, error: DamagedError) -> DamagedError:
    cause = f"{pretty(path)} is damaged, or is not a bundle. {error.cause}"
    return DamagedError(cause, "Nothing was imported. Export it again.")


class _Importer:
    def __init__(self, writer: Writer, progress: Progress) -> None:
        self._context, self._progress, self._packer = writer.context, progress, pack.Packer(writer)
        self._forgotten = writer.catalog.marks.forgotten

    def _pack(self, session: str, files: Files, origin: pack.Origin) -> pack.Packed:
        redacted = redacting.redact(redacting.scan(self._packer.redactor, files), files)
        return self._packer.pack(session, redacted, origin, self._packer.readable_heads(session))

    def files(self, path: Path) -> Outcomes:
        if not (found := find_foreign(path)):
            verdict = "holds no" if path.is_dir() else "is neither a bundle nor a"
            raise ArchiveError(f"{pretty(path)} {verdict} transcript of Claude Code.", _WHAT_TO_NAME)
        plans = {root: find_plans(root) for root in {each.root for each in found}}

        def work(job: ForeignSession) -> pack.Packed | None:
            live, nearby = job.live, plans[job.root]
            if live.id in self._forgotten or is_excluded(self._context, live):
                return None
            files = read_session(live, [])
            for slug in sorted(nearby.keys() & layout.slugs_in(transcript_of(files))) if nearby else ():
                files |= read_files(nearby[slug], [])
            return self._pack(live.id, files, pack.Origin(str(job.root) * job.is_in_claude_dir, live.modified))

        for done, (job, outcome) in enumerate(in_parallel(work, found, lambda job: job.live.size), 1):
            yield job.live.id, outcome
            self._progress(done, len(found))

    def bundle(self, path: Path, secrets: Secrets) -> Outcomes:
        """What this yields is only staged. Any fault before the end of the bundle raises, and nothing is kept."""
        size = files = 0
        with path.open("rb") as file:
            try:
                reader = SnapshotReader(file, secrets)
                while meta := reader.next_session():
                    check_paths(meta)
                    size, files = size + meta.size, files + len(meta.files)
                    if size > LARGEST_BUNDLE or files > MOST_BUNDLE_FILES:
                        limit = f"{show_size(LARGEST_BUNDLE)} and {MOST_BUNDLE_FILES:,} files"
                        raise ArchiveError(f"{pretty(path)} is over the limit of {limit}.", "Export it in parts.")
                    yield meta.id, self._from_bundle(reader, meta)
                    self._progress(file.tell(), path.stat().st_size)
            except WrongKeyError:
                remedy = f"Export it again with --recipient {self._context.access.recipients()[0]}"
                raise WrongKeyError(f"{pretty(path)} is encrypted to another key.", remedy) from None
            except DamagedError as error:
                raise _damaged(path, error) from None

    def _from_bundle(self, reader: SnapshotReader, meta: Meta) -> pack.Packed | None:
        spool = Spool(self._context.dirs.state)
        files = {path: spool.keep(chunks) for path, chunks in reader.files(meta)}
        if meta.id in self._forgotten or excludes(self._context, meta.project, folder_of(meta)):
            return None
        return self._pack(meta.id, files, pack.Origin.of(meta)._replace(may_sign=meta.kind == "session"))
