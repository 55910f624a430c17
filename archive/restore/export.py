"""Take sessions out of the archive, through today's rules."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from os.path import commonpath
from pathlib import Path

from archive.claude.transcript.summary import Summary
from archive.content import Files
from archive.context import Context
from archive.errors import ArchiveError
from archive.progress import Progress, no_progress
from archive.recall.selection import Session
from archive.snapshots.unpack import assemble, summary_of, transcript_of
from archive.store import age, stream
from archive.store.meta import Meta
from archive.system import durable
from archive.system.dirs import pretty
from archive.system.parallel import in_parallel

_RENDERERS = {"md": "markdown", "txt": "text", "html": "html", "json": "json"}
INDEX = "index.html"


def render(meta: Meta, files: Files, form: str) -> Iterator[bytes]:
    if form == "jsonl":
        return iter(transcript_of(files))
    renderer = import_module(f"archive.render.{_RENDERERS[form]}")
    return (text.encode(errors="replace") for text in renderer.render(meta.id, summary_of(meta), files))


def one_after_another(context: Context, sessions: Sequence[Session], form: str) -> Iterator[bytes]:
    """Several JSON documents make an array."""
    is_array, last = form == "json" and len(sessions) > 1, b"\n"
    for number, session in enumerate(sessions):
        meta, files = assemble(context, session.heads)
        if is_array:
            yield b"," if number else b"["
        elif not last.endswith(b"\n"):
            yield b"\n"
        for last in filter(None, render(meta, files, form)):
            yield last
    if is_array:
        yield b"]\n"


def bundle(
    context: Context, sessions: Sequence[Session], recipients: Sequence[age.Recipient | age.Passphrase]
) -> Iterator[bytes]:
    assembled = (assemble(context, session.heads) for session in sessions)
    return stream.write(assembled, recipients, sum(session.meta.size for session in sessions))


def check_free(paths: Sequence[Path], *, force: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise ArchiveError(f"{pretty(path)} is not a plain file.", "Name another with -o.")
        if (path.exists() or path.is_symlink()) and not force:
            raise ArchiveError(f"{pretty(path)} exists already.", "Name another with -o, or add --force to replace it.")


def into_folder(
    context: Context,
    sessions: Sequence[Session],
    form: str,
    folder: Path,
    *,
    force: bool,
    progress: Progress = no_progress,
) -> dict[str, Exception]:
    """A file for each session and, for pages, a map of them. Returns the failures, by session."""
    paths = {session.id: folder / f"{session.id}.{form}" for session in sessions}
    if folder.exists() and not folder.is_dir():
        raise ArchiveError(f"{pretty(folder)} is not a folder.", "Name one with -o: each session gets a file in it.")
    check_free([*paths.values(), *([folder / INDEX] if form == "html" else [])], force=force)
    if form in _RENDERERS:
        import_module(f"archive.render.{_RENDERERS[form]}")  # once, before the fork

    def write(session: Session) -> Summary:
        meta, files = assemble(context, session.heads)
        durable.write_file(paths[session.id], render(meta, files, form))
        return summary_of(meta)

    written: list[tuple[str, Summary]] = []
    failures: dict[str, Exception] = {}
    for done, (session, outcome) in enumerate(in_parallel(write, sessions, lambda session: session.meta.size), 1):
        if isinstance(outcome, Exception):
            failures[session.id] = outcome
        else:
            written.append((session.id, outcome))
        progress(done, len(sessions))
    if form == "html" and written:
        from archive.render import project_map

        project = commonpath([each.project for _, each in written if each.project.startswith("/")] or ["/"])
        durable.write_file(folder / INDEX, (text.encode() for text in project_map.render(project, written)))
    return failures
