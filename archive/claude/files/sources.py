"""Find the Claude Code folders that the `sources` setting names, and Cowork's, which it may not name yet.

A container or a virtual machine writes to these folders, so a link in one could lead to any file of this machine.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from archive.claude.files.live import list_folder

COWORK = "Library/Application Support/Claude/local-agent-mode-sessions"  # under the home folder, on macOS
_COWORK_DEPTH = 5


def find_sources(patterns: Iterable[str]) -> list[Path]:
    """`*` matches within one name. A match that has a .claude folder is a home, and stands for that folder.

    The folders before the first `*` are the user's own, and may be links. Nothing after them may be, nor the last name.
    """
    found: dict[Path, None] = {}
    for pattern in map(Path, patterns):
        fixed = next((at for at, name in enumerate(pattern.parts) if "*" in name), len(pattern.parts) - 1)
        folders = [Path(os.path.realpath(Path(*pattern.parts[:fixed])))]
        for name in pattern.parts[fixed:]:
            folders = [child for folder in folders for child in _children(folder, name)]
        for folder in folders:
            is_home = os.path.lexists(folder / ".claude")
            found |= dict.fromkeys(_children(folder, ".claude") if is_home else [folder])
    return list(found)


def _children(folder: Path, pattern: str) -> Iterator[Path]:
    """The folders in it whose names match, without links."""
    names = [pattern]
    if "*" in pattern:
        matches, names = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch, []
        with suppress(OSError):
            names = [entry.name for entry in list_folder(folder) if matches(entry.name)]
    return (folder / name for name in names if os.path.isdir(folder / name) and not os.path.islink(folder / name))


def unnamed_cowork_patterns(patterns: Iterable[str]) -> list[str]:
    """What to add to the setting so that it covers the folder of every local Cowork task."""
    if not os.path.isdir(top := Path.home() / COWORK):
        return []
    named = set(find_sources(patterns))
    tails = ("*/" * depth + "local_*/.claude" for depth in range(_COWORK_DEPTH))
    return [f"~/{COWORK}/{tail}" for tail in tails if not named.issuperset(find_sources([f"{top}/{tail}"]))]
