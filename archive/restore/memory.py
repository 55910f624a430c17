"""Write a version of memory where Claude Code reads it. Nothing is deleted, or replaced before it is archived."""

import os
import stat
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from blake3 import blake3

from archive.capture.changes import ChangeDetector
from archive.capture.memory import LivePlaces, capture_memory
from archive.claude.config.policy import project_memory_directory, shared_memory_directory
from archive.claude.files.find_project import Projects
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import LiveFile, LiveSession
from archive.claude.files.live_memory import holds_configuration, look_at
from archive.claude.files.memory_layout import CUSTOM, INSTRUCTIONS, MemoryPlace
from archive.claude.files.reading import ChangedError
from archive.claude.files.repository import find_repository
from archive.context import Context
from archive.errors import ArchiveError
from archive.redact.markers import MARKER, behind_markers, same_but_for_markers
from archive.restore.choose_memory import Choice
from archive.restore.destinations import memory_folder
from archive.snapshots import redacting
from archive.snapshots.memory_versions import Version, by_series, read_versions
from archive.snapshots.unpack import assemble
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store.catalog import Described
from archive.store.names import Snapshot
from archive.system import durable
from archive.system.dirs import pretty

INDEX = "MEMORY.md"


class NoTargetError(ArchiveError):
    """This machine has no place for that memory yet."""


@dataclass
class RestoredMemory:
    choice: Choice
    root: Path
    to: Path | None  # the project that it was moved to
    # These are the paths of live files.
    written: list[Path] = field(default_factory=list)
    replaced: list[Path] = field(default_factory=list)  # of those written
    with_markers: list[Path] = field(default_factory=list)  # of those written
    differing: list[Path] = field(default_factory=list)  # left as they are
    outdated: list[Path] = field(default_factory=list)  # of those, the ones that equal an earlier version
    unchosen: list[Path] = field(default_factory=list)  # they differ too, but the choice did not include them
    obstacles: list[Path] = field(default_factory=list)  # in the way, and not in the archive


class _ProjectsAfterMove(Projects):
    """Knows the projects that memory was just moved to, which no transcript names yet."""

    def __init__(self, claude_dir: Path, sessions: list[LiveSession], moved_to: Iterable[Path]) -> None:
        super().__init__(claude_dir, sessions, follow_links=True)
        tops = (find_repository(str(each)).main or str(each) for each in moved_to)
        self._moved_to = {folder_name(each): each for each in tops}

    def of_folder(self, folder: str) -> str:
        return self._moved_to.get(folder) or super().of_folder(folder)


def read_notes(context: Context, version: Version) -> dict[str, bytes]:
    """By stored path, with today's redaction rules applied."""
    _, files = assemble(context, [Described(version.snapshot, version.meta)])
    return {path: b"".join(content) for path, content in files.items()}


def target_of(context: Context, version: Version, to: Path | None) -> Path:
    """A snapshot names only a place. Any folder outside Claude Code's own comes from this machine's settings."""
    claude, place, project = context.dirs.claude, version.place, version.meta.project

    def folder_for(directory: str) -> Path:
        default = MemoryPlace.of_project(memory_folder(Path(directory)))
        return project_memory_directory(directory) or claude / default.path

    if to and (place.folder or place.is_custom):
        root = folder_for(str(to))
    elif place.path == CUSTOM:
        if not (shared := shared_memory_directory(claude)):
            raise NoTargetError(
                "The archive has memory from a folder that autoMemoryDirectory named, and that is not set here.",
                f"Set it in {pretty(claude / 'settings.json')}, and run `archive memory restore`.",
            )
        root = shared
    elif place.is_custom and version.meta.is_signed and project:
        root = folder_for(project)
    else:
        root = claude / (MemoryPlace.of_project(place.folder) if place.folder else place).path
    if place.path != INSTRUCTIONS and holds_configuration(root, claude):
        raise ArchiveError(
            f"{pretty(root)} holds more than memory, so nothing is restored into it.",
            "Give memory a folder of its own.",
        )
    is_in_source = version.meta.from_sources and version.meta.claude_dir == str(claude)
    if is_in_source and os.path.realpath(root) != str(root):
        raise ArchiveError(f"{pretty(root)} is behind a link, which is not followed in a source.", "Remove the link.")
    return root


def restore_memory(writer: Writer, choice: Choice, to: Path | None, *, force: bool) -> RestoredMemory:
    context, place = writer.context, choice.version.place
    result = RestoredMemory(choice, root := target_of(context, choice.version, to), to)
    stored, live = read_notes(context, choice.version), look_at(place, root, context.dirs.claude)
    notes = {path: data for path, data in stored.items() if choice.only is None or place.name_of(path) in choice.only}
    current, real_root = live.read(), Path(os.path.realpath(root))  # a link into dotfiles stays a link
    targets = {path: real_root if path == INSTRUCTIONS else real_root / place.name_of(path) for path in stored}
    same = _unchanged(context, stored, current)
    missing = {path for path in notes.keys() - same if not current.get(path, b"x").strip()}
    missing |= {path for path in notes.keys() - current if _is_free(targets[path], real_root)}
    differing = (notes.keys() & current) - same - missing
    archived = archive_now(writer, {root}) if force and differing else set()
    replacing = {path for path in differing if place.name_of(path) in archived}
    result.differing = [] if force else sorted(targets[path] for path in differing)
    earlier = _earlier_hashes(context, choice.version) if result.differing else set()
    result.outdated = [targets[path] for path in differing if (path, blake3(current[path]).hexdigest()) in earlier]
    result.unchosen = sorted(targets[path] for path in (stored.keys() & current) - same - notes.keys())
    blocked = notes.keys() - same - missing - (replacing if force else differing)
    result.obstacles = sorted(targets[path] for path in blocked)

    # The index comes last, so that it never points to a note that is not there yet.
    for path in sorted(missing | replacing, key=lambda path: (place.name_of(path) == INDEX, path)):
        _write(targets[path], notes[path], live.files.get(path))
        result.written.append(targets[path])
        result.replaced += [targets[path]] * (path in replacing)
        result.with_markers += [targets[path]] * bool(MARKER.search(notes[path]))
    return result


def _earlier_hashes(context: Context, version: Version) -> set[tuple[str, str]]:
    """The path and the hash of each file in the versions that the same machine made before this one."""
    ids = (each for each in by_series(context.catalog.sessions)[version.id.series] if each.number < version.id.number)
    earlier, _ = read_versions(context, [head for each in ids for head in context.catalog.heads(str(each))])
    return {(entry.path, entry.blake3) for each in earlier for entry in each.meta.files}


def _unchanged(context: Context, notes: Mapping[str, bytes], current: Mapping[str, bytes]) -> set[str]:
    """A live note that holds a secret is the same as a stored one that has a marker in its place."""
    same = {path for path, data in notes.items() if current.get(path) == data}
    if marked := [path for path in (notes.keys() & current) - same if MARKER.search(notes[path])]:
        files = {path: [data] for path, data in current.items()}
        redacted = redacting.redact(redacting.scan(context.redactor, files), files).contents
        for path in marked:
            if b"".join(redacted[path]) == notes[path] or _differs_only_by_markers(notes[path], current[path]):
                same.add(path)
    return same


def _differs_only_by_markers(stored: bytes, live: bytes) -> bool:
    """For a value that only the rules of another machine know. A marker is taken to stand for one word."""
    ours, theirs = stored.split(b"\n"), live.split(b"\n")
    return len(ours) == len(theirs) and all(
        same_but_for_markers(*pair) and all(len(value.split()) == 1 for _, value in behind_markers(*pair))
        for pair in zip(ours, theirs, strict=True)
    )


def _is_free(target: Path, root: Path) -> bool:
    """Whether nothing is there, and the way to it leads through no link."""
    folders = [each for each in target.parents if each.is_relative_to(root) and os.path.lexists(each)]
    return not os.path.lexists(target) and all(stat.S_ISDIR(each.lstat().st_mode) for each in folders)


def archive_now(writer: Writer, roots: Container[Path], moved_to: Collection[Path] = ()) -> set[str]:
    """Archive the memory at these roots. Returns the names of the files that a whole snapshot holds as they are now."""
    context = writer.context
    changes = ChangeDetector(context, context.dirs.claude)
    places = LivePlaces(context, changes, sessions := changes.scan().sessions)
    if moved_to:
        places.projects = _ProjectsAfterMove(changes.claude_dir, sessions, moved_to)
    series = [each for each, live in places.by_series.items() if live.root in roots]

    def whole(some: Iterable[str]) -> list[Snapshot]:
        return verify(context, [head for each in some for head in writer.catalog.heads(places.latest(each))]).whole

    whole(series)  # a version that turns out to be damaged is written again
    if failed := capture_memory(writer, places, series).failed:
        raise ArchiveError(f"The live memory could not be archived. {min(failed.values())}", "Run this again.")
    versions, _ = read_versions(context, whole(filter(places.is_archived, series)))
    return {name for each in versions for name in each.hashes}


def _write(target: Path, data: bytes, replaced: LiveFile | None) -> None:
    if not replaced:
        durable.write_file(target, data)
    elif target.lstat().st_ctime_ns != replaced.stat.st_ctime_ns:
        raise ChangedError
    else:
        durable.write_file(target, data, stat.S_IMODE(replaced.stat.st_mode))
