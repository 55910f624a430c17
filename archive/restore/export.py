"""Exports sessions from the archive, with today's redaction rules applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.progress import Progress, no_progress
from archive.recall.selection import Session
from archive.snapshots.unpack import assemble
from archive.store import age, container
from archive.system import durable
from archive.system.dirs import pretty
from archive.system.parallel import in_parallel

if TYPE_CHECKING:
    from archive.render.document import Document
    from archive.render.project_map import MappedSession

VIEWS = {"md": "markdown", "txt": "text", "html": "html", "json": "json"}  # the readable formats, and their modules
MAP = "index.html"


@dataclass(frozen=True)
class ExportOptions:
    format: str
    turns: range | None = None  # these two apply only to the readable formats
    anonymize: bool = False


def one_after_another(context: Context, sessions: Sequence[Session], options: ExportOptions) -> Iterator[bytes]:
    """Several JSON documents make an array."""
    is_array, last = options.format == "json" and len(sessions) > 1, b"\n"
    for position, session in enumerate(sessions):
        if is_array:
            yield b"," if position else b"["
        elif not last.endswith(b"\n"):
            yield b"\n"
        for last in filter(None, _content(context, session, options)):
            yield last
    if is_array:
        yield b"]\n"


def bundle(
    context: Context, sessions: Sequence[Session], recipients: Sequence[age.Recipient | age.Passphrase]
) -> Iterator[bytes]:
    """Each diverging snapshot is an entry of its own, so that every branch can be imported."""
    heads = [head for session in sessions for head in session.heads]
    return container.write(
        (assemble(context, [head]) for head in heads), recipients, sum(head.meta.size for head in heads)
    )


def check_free(paths: Sequence[Path], *, force: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise ArchiveError(f"{pretty(path)} is not a regular file.", "Choose another path with -o.")
        if (path.exists() or path.is_symlink()) and not force:
            remedy = "Choose another path with -o, or add --force to replace the file."
            raise ArchiveError(f"{pretty(path)} already exists.", remedy)


def into_folder(
    context: Context,
    sessions: Sequence[Session],
    options: ExportOptions,
    folder: Path,
    *,
    force: bool,
    progress: Progress = no_progress,
) -> dict[str, Exception]:
    """Writes a file for each session and, for web pages, a map of them. Returns the failures by session."""
    paths = {session.id: folder / f"{session.id}.{options.format}" for session in sessions}
    has_map = options.format == "html"
    if folder.exists() and not folder.is_dir():
        raise ArchiveError(
            f"{pretty(folder)} is not a folder.", "Name a folder with -o. Each session gets a file in it."
        )
    check_free([*paths.values(), *([folder / MAP] if has_map else [])], force=force)
    if options.format in VIEWS:
        import_module(f"archive.render.{VIEWS[options.format]}")  # once, before the fork

    def write(session: Session) -> "MappedSession | None":
        if not has_map:
            durable.write_file(paths[session.id], _content(context, session, options))
            return None
        from archive.render.project_map import MappedSession

        document, checkout, repository = _document(context, session, options)
        durable.write_file(paths[session.id], _rendered(replace(document, map_address=MAP), options))
        return MappedSession(session.id, document.summary, checkout, repository)

    mapped = []
    failures: dict[str, Exception] = {}
    for done, (session, outcome) in enumerate(in_parallel(write, sessions, lambda session: session.meta.size), 1):
        if isinstance(outcome, Exception):
            failures[session.id] = outcome
        elif outcome:
            mapped.append(outcome)
        progress(done, len(sessions))
    if mapped:
        from archive.render import project_map

        durable.write_file(folder / MAP, (text.encode(errors="replace") for text in project_map.render(mapped)))
    return failures


def _content(context: Context, session: Session, options: ExportOptions) -> Iterator[bytes]:
    if options.format in VIEWS:
        return _rendered(_document(context, session, options)[0], options)
    if session.summary.basis == "memory":
        raise UsageError(
            "Memory has no transcript to export as jsonl.", "Use --format md, or `archive memory restore`."
        )
    from archive.claude.transcript.branches import all_lines

    return all_lines(assemble(context, session.heads)[1])


def _document(context: Context, session: Session, options: ExportOptions) -> "tuple[Document, str, str]":
    """What is to be shown, with the session's checkout and repository as the map may show them."""
    from archive.recall.reading import turns_of
    from archive.render.document import Document
    from archive.render.sharing import Anonymizer, excerpt

    document = excerpt(Document.read(session.id, session.summary, turns_of(context, session), options.turns))
    if not options.anonymize:
        return document, session.checkout, session.repository
    anonymizer = Anonymizer.of(session.summary, session.meta.claude_dir, session.repository)
    return anonymizer.document(document), anonymizer.clean(session.checkout), anonymizer.clean(session.repository)


def _rendered(document: "Document", options: ExportOptions) -> Iterator[bytes]:
    view = import_module(f"archive.render.{VIEWS[options.format]}")
    return (text.encode(errors="replace") for text in view.render(document))
