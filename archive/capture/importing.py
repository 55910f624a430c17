"""Bring sessions in from a bundle, a transcript or a folder. All are redacted, and none is stored twice."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from archive.capture.changes import excludes, is_excluded
from archive.claude.files import foreign, layout
from archive.claude.files.live import LiveSession
from archive.claude.files.reading import read_files
from archive.content import Files
from archive.context import Context
from archive.errors import ArchiveError, DamagedError, WrongKeyError
from archive.progress import Progress, no_progress
from archive.snapshots import pack
from archive.snapshots.merge import merge_pending
from archive.snapshots.unpack import check_paths, folder_of, summary_of, transcript_of
from archive.snapshots.verify import retire
from archive.store import age
from archive.store.keys import get_passphrase, is_encrypted
from archive.store.meta import Meta
from archive.store.spool import Spool
from archive.store.stream import SnapshotReader
from archive.system.dirs import pretty
from archive.system.parallel import in_parallel
from archive.units import show_size

LARGEST_BUNDLE = 64 * 10**9  # unpacked
MOST_BUNDLE_FILES = 1_000_000

Outcomes = Iterator[tuple[str, pack.Packed | Exception | None]]  # None for a session that is kept out


@dataclass
class Imported:
    added: set[str] = field(default_factory=set)
    known: set[str] = field(default_factory=set)
    kept_out: set[str] = field(default_factory=set)  # forgotten or excluded
    failed: dict[str, Exception] = field(default_factory=dict)


def import_path(context: Context, path: Path, progress: Progress = no_progress) -> Imported:
    if not path.exists():
        raise ArchiveError(f"There is no {pretty(path)}.", "Name a bundle, a .jsonl transcript or a folder of them.")
    context.unlock()
    result = Imported()
    with context.writing():
        importer, batch = _Importer(context, progress), []
        for session, outcome in importer.bundle(path) if _is_bundle(path) else importer.files(path):
            if isinstance(outcome, pack.Packed):
                batch.append(outcome)
            elif outcome:
                result.failed[session] = outcome
            else:
                result.kept_out.add(session)
        pack.commit(context, batch)
        fresh = [packed.snapshot for packed in batch if packed.staged]
        before = {snapshot for packed in batch for snapshot in context.catalog.sessions[packed.meta.id]} - {*fresh}
        merge_pending(context)
        retire(context, fresh)  # older copies of what the archive has
        for packed in batch:
            is_new = not before.issuperset(context.catalog.heads(packed.meta.id))
            (result.added if is_new else result.known).add(packed.meta.id)
    return result


def _is_bundle(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return is_encrypted(file.read(64))


class _Importer:
    def __init__(self, context: Context, progress: Progress) -> None:
        self._context, self._progress = context, progress
        self._packer, catalog = pack.Packer(context), context.catalog
        self._forgotten = catalog.marks.forgotten
        self._known, _ = catalog.describe_sessions(catalog.sessions)

    def _pack(self, session: str, files: Files, origin: pack.Origin) -> pack.Packed:
        redacted = pack.redact(pack.scan(self._context, files), files)
        return self._packer.pack(session, redacted, origin, self._known.get(session, ()))

    def files(self, path: Path) -> Outcomes:
        found = [(each, live) for each in foreign.transcripts_under(path) if (live := foreign.read_foreign(each))]
        if not found:
            verdict = "holds no" if path.is_dir() else "is neither a bundle nor a"
            cause = f"{pretty(path)} {verdict} transcript of Claude Code."
            raise ArchiveError(cause, "Name a bundle, a .jsonl transcript or a folder of them.")
        plans = {folder: foreign.plans_beside(each) for folder, each in {e.parent: e for e, _ in found}.items()}

        def work(job: tuple[Path, LiveSession]) -> pack.Packed | None:
            transcript, live = job
            if live.id in self._forgotten or is_excluded(self._context, live):
                return None
            files, nearby = read_files(live.files, []), plans[transcript.parent]
            for slug in sorted(nearby.keys() & layout.slugs_in(transcript_of(files))) if nearby else ():
                files |= read_files(nearby[slug], [])
            origin = pack.Origin(str(foreign.claude_dir_of(transcript) or ""), live.transcript.stat.st_mtime)
            return self._pack(live.id, files, origin)

        for done, ((_, live), outcome) in enumerate(in_parallel(work, found, lambda job: job[1].size), 1):
            yield live.id, outcome
            self._progress(done, len(found))

    def bundle(self, path: Path) -> Outcomes:
        """What this yields is only staged: any fault before the bundle's end raises, and nothing is kept."""
        context, size, files = self._context, 0, 0
        with path.open("rb") as file:
            try:
                locked = age.needs_passphrase(file)
                reader = SnapshotReader(
                    file, [get_passphrase(pretty(path), context.ask)] if locked else context.keys.identities
                )
                while meta := reader.next_session():
                    check_paths(meta)
                    size, files = size + meta.size, files + len(meta.files)
                    if size > LARGEST_BUNDLE or files > MOST_BUNDLE_FILES:
                        limit = f"{show_size(LARGEST_BUNDLE)} and {MOST_BUNDLE_FILES:,} files"
                        raise ArchiveError(f"{pretty(path)} is past the limit of {limit}.", "Export it in parts.")
                    yield meta.id, self._from_bundle(reader, meta)
                    self._progress(file.tell(), path.stat().st_size)
            except WrongKeyError:
                if locked:
                    raise WrongKeyError(f"That passphrase does not open {pretty(path)}.", "Try again.") from None
                remedy = f"Export it again with --recipient {context.recipients[0]}"
                raise WrongKeyError(f"{pretty(path)} is encrypted to another key.", remedy) from None
            except DamagedError as error:
                cause = f"{pretty(path)} is damaged, or is not a bundle. {error.cause}"
                raise DamagedError(cause, "Nothing was imported. Export it again.") from None

    def _from_bundle(self, reader: SnapshotReader, meta: Meta) -> pack.Packed | None:
        spool = Spool(self._context.dirs.state)
        files = {path: spool.keep(chunks) for path, chunks in reader.files(meta)}
        if meta.id in self._forgotten or excludes(self._context, summary_of(meta).project, folder_of(meta)):
            return None
        return self._pack(meta.id, files, pack.Origin.of(meta))
