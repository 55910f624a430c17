"""The `exclude` setting: which projects are never archived."""

import os
from fnmatch import fnmatchcase

from archive.claude.files import layout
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
    for pattern in context.settings.exclude:
        for place in {pattern, os.path.realpath(pattern) if pattern.startswith("/") else pattern}:
            if is_within(project, place) or fnmatchcase(comparable(project), comparable(place) + "*"):
                return True
            if folder == layout.folder_name(place) != layout.folder_name(project):
                return True
    return False
