"""Which paths make up one version of Claude's memory.

A stored path never says where a restore writes. It only names a place, which each machine looks up for itself.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from archive.claude.files import layout

INSTRUCTIONS = "CLAUDE.md"
AGENTS = "agent-memory"
CUSTOM = "auto-memory"  # stands for the folder that the setting autoMemoryDirectory names

LARGEST_FILE = 2_000_000
MOST_FILES, MOST_BYTES = 5000, 50_000_000  # of one place

_PATH = re.compile(rf"(projects/[^/]+/(?:{layout.MEMORY}|{CUSTOM})|{AGENTS}|{CUSTOM})/.+")


class MemoryPlace(NamedTuple):
    """A folder of memory, or the user's CLAUDE.md."""

    path: str  # under which its files are stored

    @classmethod
    def of_project(cls, folder: str, *, custom: bool = False) -> "MemoryPlace":
        return cls(f"projects/{folder}/{CUSTOM if custom else layout.MEMORY}")

    @classmethod
    def of_file(cls, path: str) -> "MemoryPlace | None":
        match = _PATH.fullmatch(path)
        return cls(match[1]) if match else cls(path) if path == INSTRUCTIONS else None

    @property
    def folder(self) -> str:
        """The name of its project folder, or "" if it is shared by all projects."""
        return layout.folder_of(self.path)

    @property
    def is_custom(self) -> bool:
        return self.path.rpartition("/")[2] == CUSTOM

    def admits(self, path: str) -> bool:
        """A cloned repository's settings can name any folder, such as ~/.ssh, so only Markdown is taken from there."""
        return path.endswith(".md") or not (self.is_custom and self.folder)

    def name_of(self, path: str) -> str:
        """A file's path inside this place."""
        return path.removeprefix(f"{self.path}/")


def is_note_name(name: str) -> bool:
    """Hidden files and folders, such as .git and .claude, are not memory. Other tools load them as configuration."""
    return not name.startswith(".") and not re.search(r"[\x00-\x1f\ud800-\udfff]", name)


def is_memory_version(paths: Sequence[str]) -> bool:
    """Whether these are files of one place."""
    places = set(map(MemoryPlace.of_file, paths))
    return (
        len(places) == 1
        and all(place and place.admits(path) for place in places for path in paths)
        and len(paths) <= MOST_FILES
        and all(is_note_name(name) for path in paths for name in path.split("/"))
        and layout.are_plain(paths)
    )
