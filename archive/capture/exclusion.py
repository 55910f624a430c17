"""The `exclude` setting: which projects are never archived."""

import os
import re
from fnmatch import fnmatchcase

from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import LiveSession
from archive.claude.files.reading import first_cwd
from archive.context import Context
from archive.system.dirs import comparable, is_within


def is_excluded(context: Context, live: LiveSession) -> bool:
    if not context.settings.exclude:
        return False
    project = first_cwd(live)
    # Side files that have outlived their transcript may well come from an excluded project.
    is_unknown = not project and not live.transcript and live.id not in context.catalog.sessions
    return is_unknown or excludes(context, project, live.folder)


def excludes(context: Context, project: str, folder: str) -> bool:
    """Many paths share one folder name, so the name decides only where `project` does not explain it."""
    for place in _places(context):
        if is_within(project, place) or fnmatchcase(comparable(project), comparable(place) + "*"):
            return True
        if folder == folder_name(place) != folder_name(project):
            return True
    return False


def excludes_memory(context: Context, project: str, folder: str) -> bool:
    """Memory outlives the files that tell its project. It is then left out if its folder's name could be excluded."""
    if not folder or project:
        return bool(folder) and excludes(context, project, folder)
    for place in _places(context):
        name = "*".join(map(folder_name, re.split(r"[*?]|\[.*?\]", place.rstrip("/"))))
        if folder == folder_name(place) or fnmatchcase(f"{folder}-".lower(), f"{name[:199]}-*".lower()):
            return True
    return False


def _places(context: Context) -> set[str]:
    """The patterns as they were written, and with their links resolved."""
    patterns = context.settings.exclude
    return {*patterns, *(os.path.realpath(each) for each in patterns if each.startswith("/"))}
