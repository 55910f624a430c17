"""Find the sessions that lie in Claude Code's folder. Nothing here changes a file."""

import os
import stat
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from archive.claude.files import layout


@dataclass(slots=True)
class LiveFile:
    """A file as it was when it was found."""

    path: str
    stat: os.stat_result
    descriptor: int | None = None  # set to keep the file readable should it be deleted


@dataclass(slots=True)
class LiveSession:
    id: str
    files: dict[str, LiveFile]  # by path under Claude Code's folder, the transcript first; plans apart
    passed_over: list[str] = field(default_factory=list)  # links, pipes and unreadable things

    @property
    def transcript(self) -> LiveFile:
        return next(iter(self.files.values()))

    @property
    def folder(self) -> str:
        return layout.folder_of(next(iter(self.files)))

    @property
    def size(self) -> int:
        return sum(file.stat.st_size for file in self.files.values())


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except (FileNotFoundError, NotADirectoryError):
        return []


def find_transcripts(claude_dir: Path, unreadable: list[str] | None = None) -> Iterator[tuple[str, str, str]]:
    """The id, the project folder and the path of each transcript. Folders that we may not read are noted."""
    for project in _entries(claude_dir / "projects"):
        try:
            entries = _entries(project.path)
        except OSError:
            entries = []
            if unreadable is not None:
                unreadable.append(project.path)
        for entry in entries:
            if entry.name.endswith(".jsonl") and entry.is_file():
                yield layout.session_id(entry.name[:-6]), project.name, entry.path


def live_ids(claude_dir: Path) -> set[str]:
    return {session for session, _, _ in find_transcripts(claude_dir)}


def find_sessions(
    claude_dir: Path, unreadable: list[str] | None = None, *, only: Container[str] | None = None
) -> Iterator[LiveSession]:
    for session, folder, path in find_transcripts(claude_dir, unreadable):
        if only is None or session in only:
            with suppress(FileNotFoundError):
                yield read_session(claude_dir, session, folder, path)


def read_session(claude_dir: Path, session: str, folder: str, transcript: str) -> LiveSession:
    live = LiveSession(session, {layout.transcript_path(folder, session): LiveFile(transcript, os.stat(transcript))})
    places = [(transcript[:-6], f"projects/{folder}/{session}")]
    places += [(f"{claude_dir}/{side}/{session}", f"{side}/{session}") for side in ("file-history", "tasks")]
    for path, name in places:
        if os.access(path, os.F_OK):
            _gather(live, path, name)
    return live


def _gather(live: LiveSession, path: str, name: str) -> None:
    try:
        name.encode()
        found = os.lstat(path)
        if stat.S_ISDIR(found.st_mode):
            for child in sorted(os.listdir(path)):
                _gather(live, f"{path}/{child}", f"{name}/{child}")
        elif stat.S_ISREG(found.st_mode) and not name.endswith(f"/{live.id}"):
            live.files[name] = LiveFile(path, found)
        else:
            live.passed_over.append(name)
    except FileNotFoundError:
        pass
    except (OSError, UnicodeEncodeError):
        live.passed_over.append(name)


def find_plans(claude_dir: Path) -> dict[str, dict[str, LiveFile]]:
    """Plans by slug. Their paths hold no id, and sessions can share one."""
    plans: dict[str, dict[str, LiveFile]] = defaultdict(dict)
    for entry in sorted(_entries(claude_dir / "plans"), key=lambda entry: entry.name):
        if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False):
            with suppress(FileNotFoundError):
                plans[layout.slug_of(entry.name)][f"plans/{entry.name}"] = LiveFile(entry.path, entry.stat())
    return dict(plans)
