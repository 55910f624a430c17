"""Find Claude's memory on this machine, and read its notes. This changes nothing."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from archive.claude.config.policy import project_memory_directory, shared_memory_directory
from archive.claude.files import layout
from archive.claude.files.live import LiveFile, list_folder
from archive.claude.files.memory_layout import (
    AGENTS,
    CUSTOM,
    INSTRUCTIONS,
    LARGEST_FILE,
    MOST_BYTES,
    MOST_FILES,
    MemoryPlace,
    is_note_name,
)
from archive.claude.files.reading import chunks
from archive.system.dirs import is_within
from archive.units import show_size

LINK = "it is a link"

_NOT_TEXT = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_DEEPEST = 32  # folders inside one another


class LiveMemory(msgspec.Struct):
    place: MemoryPlace
    root: Path  # the folder, or the file CLAUDE.md; it may be a link
    files: dict[str, LiveFile] = {}  # by the path under which each is stored
    skipped: dict[str, str] = {}  # by its path on this machine, why a file is not archived

    def read(self) -> dict[str, bytes]:
        """The files that are text. The others are added to `skipped`."""
        notes = {}
        for path, file in self.files.items():
            try:
                data = b"".join(chunks(file))
            except PermissionError:
                self.skipped[file.path] = "it cannot be read"
                continue
            if _NOT_TEXT.search(data):
                self.skipped[file.path] = "it is not text"
            else:
                notes[path] = data
        return notes


def find_memory(claude_dir: Path, projects: Mapping[str, str] = {}, *, is_source: bool = False) -> list[LiveMemory]:
    """Every place that has files. The settings of `projects`, given by the name of their folder, may name more.

    In a source, no link is followed and no setting is read, because its paths are those of another system.
    """
    places = (MemoryPlace(INSTRUCTIONS), MemoryPlace(AGENTS), *_project_places(claude_dir, is_source))
    roots = {place: root for place in places if os.path.lexists(root := f"{claude_dir}/{place.path}")}
    if not is_source:
        custom = {MemoryPlace(CUSTOM): shared_memory_directory(claude_dir)}
        for folder, project in sorted(projects.items()):
            custom[MemoryPlace.of_project(folder, custom=True)] = project_memory_directory(project)
        for place, directory in custom.items():
            if directory and str(directory) not in roots.values():
                roots[place] = str(directory)
    found = (look_at(place, Path(root), claude_dir, follow_link=not is_source) for place, root in roots.items())
    return [each for each in found if each.files or each.skipped]


def _project_places(claude_dir: Path, is_source: bool) -> Iterable[MemoryPlace]:
    try:
        entries = list_folder(claude_dir / "projects", follow_links=not is_source)
    except OSError:  # the scan for sessions reports it
        return ()
    names = (each.name for each in entries if not (is_source and each.is_symlink()))
    return map(MemoryPlace.of_project, filter(is_note_name, names))


def holds_configuration(folder: Path, claude_dir: Path) -> bool:
    """Whether a folder that a link or a setting names has Claude Code's settings, credentials or code in it."""
    real = os.path.realpath(folder)
    executed = [os.path.realpath(claude_dir / name) for name in layout.EXECUTED - {AGENTS, layout.MEMORY}]
    others = map(os.path.realpath, (claude_dir, claude_dir / "settings.json", Path.home()))
    return (
        any(is_within(each, real) for each in (*others, *executed))
        or any(is_within(real, each) for each in executed)
        or os.path.basename(real) == ".claude"
    )


def look_at(place: MemoryPlace, root: Path, claude_dir: Path, *, follow_link: bool = True) -> LiveMemory:
    """The root itself may be a link, for instance into dotfiles. A link inside it is never followed."""
    live, is_link = LiveMemory(place, root), os.path.islink(root)
    if is_link and not follow_link:
        live.skipped[str(root)] = LINK
    elif (is_link or place.is_custom) and place.path != INSTRUCTIONS and holds_configuration(root, claude_dir):
        live.skipped[str(root)] = "it holds more than memory"
    elif os.path.isdir(root) != (place.path == INSTRUCTIONS):
        size = 0
        for path, file in _walk(live, os.path.realpath(root) if is_link else str(root), place.path):
            live.files[path], size = file, size + file.stat.st_size
            if len(live.files) > MOST_FILES or size > MOST_BYTES:
                break
        if max(len(live.files), len(live.skipped)) > MOST_FILES or size > MOST_BYTES:
            reason = f"it holds more than {MOST_FILES:,} files or {show_size(MOST_BYTES)}"
            return LiveMemory(place, root, skipped={str(root): reason})
    elif os.path.lexists(root):
        live.skipped[str(root)] = "it is not a regular file" if place.path == INSTRUCTIONS else "it is not a folder"
    return live


def _walk(live: LiveMemory, path: str, stored: str) -> Iterator[tuple[str, LiveFile]]:
    try:
        found = os.lstat(path)
        if stat.S_ISDIR(found.st_mode) and stored.count("/") < _DEEPEST:
            for name in sorted(os.listdir(path)):
                if len(live.skipped) > MOST_FILES:
                    return
                if is_note_name(name) and len(name.encode()) <= 255:
                    yield from _walk(live, f"{path}/{name}", f"{stored}/{name}")
                elif not name.startswith("."):
                    live.skipped[f"{path}/{name}"] = "its name cannot be stored"
        elif not stat.S_ISREG(found.st_mode):
            live.skipped[path] = LINK if stat.S_ISLNK(found.st_mode) else "it is not a regular file"
        elif not live.place.admits(stored):
            live.skipped[path] = "it is not Markdown"
        elif found.st_size > LARGEST_FILE:
            live.skipped[path] = f"it is larger than {show_size(LARGEST_FILE)}"
        else:
            yield stored, LiveFile(path, found)
    except FileNotFoundError:
        pass
    except OSError:
        live.skipped[path] = "it cannot be read"
