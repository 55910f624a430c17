"""Every file in Claude Code's folders, in the groups that are searched for secrets together."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from msgspec.structs import replace

from archive.capture.changes import ChangeDetector
from archive.claude.files import history, layout
from archive.claude.files.live import LiveFile, LiveSession, find_file, list_folder
from archive.claude.files.live_memory import find_memory
from archive.claude.files.reading import read_files, read_session
from archive.content import Files
from archive.store.capture_record import CaptureRecord
from archive.store.manifest import CaptureRecords

_PROGRAM_FOLDERS = frozenset({".git", "node_modules"})  # large, and nothing of a session is ever written there


class Role(Enum):
    SESSION = auto()
    PLAN = auto()  # several sessions can share one
    HISTORY = auto()
    PASTE = auto()
    MEMORY = auto()
    OTHER = auto()  # logs, shell snapshots, settings and the like: only a secret found elsewhere counts in them


@dataclass(frozen=True)
class FileGroup:
    """The files of one session, or a single file that belongs to none."""

    role: Role
    files: dict[str, LiveFile]
    changes: ChangeDetector  # of the folder that it is in
    session: LiveSession | None = None
    record: CaptureRecord | None = None

    @property
    def size(self) -> int:
        return sum(file.stat.st_size for file in self.files.values())

    @property
    def path(self) -> str:
        return next(iter(self.files.values())).path

    def read(self) -> Files:
        """A session's begin with its transcript, which is empty if there is none."""
        return read_session(replace(self.session, files=self.files), []) if self.session else read_files(self.files, [])


def conversation_groups(
    changes: ChangeDetector, sessions: Sequence[LiveSession], records: CaptureRecords, projects: Mapping[str, str] = {}
) -> list[FileGroup]:
    """What holds the text of conversations: sessions, plans, typed prompts and memory.

    The settings of `projects`, given by the name of their folder, may name more folders of memory.
    """
    claude = changes.claude_dir
    groups = [
        FileGroup(
            Role.SESSION, _originals(live), changes, live, records.get(live.id, {}).get(changes.digest(live.folder))
        )
        for live in sessions
    ]
    typed = history.find_history(claude, follow_links=not changes.is_source)
    single = {
        Role.PLAN: [each for plans in changes.plans.values() for each in plans.items()],
        Role.HISTORY: [(history.HISTORY, typed)] if typed else [],
        Role.PASTE: [(f"{history.PASTES}/{name}.txt", file) for name, file in history.find_pastes(claude).items()],
        Role.MEMORY: [
            each
            for memory in find_memory(claude, projects, is_source=changes.is_source)
            for each in memory.files.items()
        ],
    }
    return groups + [FileGroup(role, dict([each]), changes) for role, files in single.items() for each in files]


def _originals(live: LiveSession) -> dict[str, LiveFile]:
    return {path: file for path, file in live.files.items() if not layout.is_stand_in(path, live.files)}


def other_groups(changes: ChangeDetector, groups: Sequence[FileGroup]) -> list[FileGroup]:
    """Every file in the folder that is not in one of `groups`."""
    claude, taken = changes.claude_dir, {file.path for group in groups for file in group.files.values()}
    paths = list(_walk(str(claude)))
    if claude.name == ".claude" and not changes.is_source:
        paths.append(f"{claude}.json")  # old clients kept the typed prompts there
    found = (find_file(Path(path), follow_links=False) for path in paths if path not in taken)
    return [FileGroup(Role.OTHER, {os.path.relpath(file.path, claude): file}, changes) for file in found if file]


def _walk(folder: str) -> Iterator[str]:
    with suppress(OSError):
        for entry in list_folder(folder):
            if not entry.is_dir(follow_symlinks=False):
                yield entry.path
            elif entry.name not in _PROGRAM_FOLDERS:
                yield from _walk(entry.path)


def key_of(path: str, group: FileGroup) -> bytes:
    """How `Plaintext` names one of the group's files."""
    return group.changes.digest(layout.file_key(path))
