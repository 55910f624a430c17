"""Decide which project each session and each memory goes to after a move."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import live_ids
from archive.claude.files.memory_layout import MemoryPlace
from archive.claude.files.repository import find_repository
from archive.context import Context
from archive.recall.selection import Selection, Session, moved_to, select
from archive.snapshots import unpack
from archive.snapshots.memory_versions import Version, by_series, projects_of, read_versions
from archive.store.moves import Move


def of_sessions(context: Context, sessions: Iterable[Session], move: Move) -> dict[str, Path]:
    """By id. A session that was moved and then continued in its new project stays there."""
    places = {each.id: (each.place, unpack.folder_of(each.meta), each.project) for each in sessions}
    projects = {session: place.project for session, (place, _, _) in places.items()}
    moved_earlier = {session: path for old in move.old for session, path in moved_to(context, old, projects).items()}
    found = {}
    for session, (place, folder, project) in places.items():
        if move.has_arrived(place.project) and folder_name(place.project) == folder:
            found[session] = Path(place.project)
        else:
            folders = place.project, place.in_main_checkout(place.project), place.started_in
            found[session] = move.destination(*folders, moved_earlier.get(session, ""), project)
    return found


def learn_moves(context: Context) -> list[Move]:
    """Remember the way back from each move that another machine has made. Returns those that are new.

    Its memory says where it has moved our projects to. That counts only if Claude Code here uses our folder
    and does not use the other one.
    """
    catalog, moves, learned = context.catalog, context.moves, []
    newest = (head for ids in by_series(catalog.sessions).values() for head in catalog.heads(str(ids[-1])))
    trusted = (each.meta for each in read_versions(context, newest)[0] if each.meta.is_signed)
    for theirs, old in sorted({(new, old) for meta in trusted for old, new in meta.moves}):  # outer folders first
        back = Move((theirs, theirs), Path(ours := moves.locate(old, 0)))
        if os.path.isdir(ours) and _is_used(context, ours) and not _is_used(context, theirs) and moves.suggest(back):
            learned.append(back)
    return learned


def _is_used(context: Context, directory: str) -> bool:
    """Whether Claude Code has a project in that directory or below it."""
    name, projects = folder_name(directory), context.dirs.claude / "projects"
    return (projects / name).exists() or any(projects.glob(f"{name.removesuffix('-')}-*"))


def remembered_for_sessions(context: Context, ids: Iterable[str]) -> dict[str, Path]:
    """By id, for a restore without `--to`. A live session stays where it is."""
    if not context.moves or not (gone := sorted(set(ids) - live_ids(context.dirs.claude))):
        return {}
    sessions, _ = select(context, Selection(ids=gone))
    return {each.id: Path(each.project) for each in sessions if each.project != each.summary.project}


def remembered_for_memory(context: Context, versions: Sequence[Version]) -> dict[MemoryPlace, Path]:
    """For a restore without `--to`. The newest version of a place tells whether it is still in use."""
    moves, projects = context.moves, projects_of(versions)
    ended = {each.place: each.meta.ended for each in sorted(versions, key=lambda each: each.date)}
    recorded = {place: projects[place.folder] for place in ended if place.folder in projects}
    return {place: Path(new) for place, old in recorded.items() if (new := moves.locate(old, ended[place])) != old}


def memory_folder(directory: Path) -> str:
    """The project folder in which Claude Code keeps the memory of a directory."""
    return folder_name(find_repository(str(directory)).main or str(directory))


def place_after(place: MemoryPlace, to: Mapping[MemoryPlace, Path]) -> MemoryPlace:
    return MemoryPlace.of_project(memory_folder(to[place]), custom=place.is_custom) if place in to else place


def of_memory(versions: Sequence[Version], move: Move) -> dict[MemoryPlace, Path]:
    """Leaves out the copy that an earlier run has made, which would compete with its original."""
    projects = projects_of(versions)
    found = {each.place: move.destination(projects.get(each.place.folder, "")) for each in versions}
    filled = {memory_folder(to) for place, to in found.items() if memory_folder(to) != place.folder}
    return {place: to for place, to in found.items() if place.folder != memory_folder(to) or place.folder not in filled}
