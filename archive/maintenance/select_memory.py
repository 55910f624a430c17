"""Select memory for `forget` and `redact`: every version, also in the trash, and what is live."""

from collections.abc import Collection

from archive.capture.changes import ChangeDetector
from archive.capture.memory import LivePlaces
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import LiveSession
from archive.context import Context
from archive.memory_ids import MemoryId, is_memory
from archive.recall.repositories import Place
from archive.recall.selection import Selection
from archive.snapshots.memory_versions import by_series, projects_of, read_versions
from archive.store.folder import TRASH


def select_memory(
    context: Context,
    selection: Selection,
    known: Collection[str],
    live: Collection[tuple[ChangeDetector, list[LiveSession]]],
    session_folders: Collection[str],
) -> tuple[list[str], dict[str, Exception]]:
    """The ids among `known`, and version 0 of each series that has live files. Also returns what cannot be read.

    `session_folders` are the project folders of the sessions that were selected.
    """
    folders, projects = dict[str, str](), dict[str, str]()  # by series, and by project folder
    for changes, sessions in live:
        places = LivePlaces(context, changes, sessions)
        for series, memory in places.by_series.items():
            if places.unforgotten(series):
                folder = folders[series] = memory.place.folder
                if selection.project is not None and folder and (project := places.projects.of_folder(folder)):
                    projects[folder] = project
    ids = [*sorted(filter(is_memory, known)), *(str(MemoryId(series, 0)) for series in folders)]
    if selection.project is None:
        return ids, {}

    kept, failures = read_versions(context)
    trashed, unreadable = read_versions(context, context.folder.snapshots(TRASH), TRASH)
    folders |= {each.id.series: each.place.folder for each in (*trashed, *kept)}
    projects = projects_of([*trashed, *kept]) | projects
    # Where nothing tells which project a folder stands for, its name has to.
    named = {*session_folders, *map(folder_name, selection.project_paths)}

    def is_selected(folder: str) -> bool:
        if folder in projects:
            return selection.admits_place(Place(projects[folder]))
        return bool(folder) and folder in named

    placed = {str(each): folders[key] for key, found in by_series(ids).items() if key in folders for each in found}
    untested = {each: error for each, error in (failures | unreadable).items() if each not in placed}
    return [each for each, folder in placed.items() if is_selected(folder)], untested
