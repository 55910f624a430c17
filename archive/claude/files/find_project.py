"""Which project a project folder stands for. The folder's name cannot be reversed, so other files have to tell."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from archive.claude.files.folder_name import folder_name
from archive.claude.files.history import find_history, read_history
from archive.claude.files.live import LiveSession, list_folder
from archive.claude.files.reading import ChangedError, first_cwd
from archive.claude.files.repository import find_repository


def started_in(sessions: Iterable[LiveSession]) -> dict[str, str]:
    """By project folder, the folder that one of its sessions was started in."""
    found: dict[str, str] = {}
    for live in sessions:
        if live.folder not in found and (project := first_cwd(live)):
            found[live.folder] = project
    return found


def by_folder_name(projects: Iterable[str]) -> dict[str, str]:
    """The projects and the folders above them, because Claude Code keeps memory under the top of a repository."""
    projects = sorted(set(filter(None, projects)))
    above = {str(parent) for each in projects for parent in PurePosixPath(each).parents}
    tops = filter(None, (find_repository(each).main for each in projects))
    return {folder_name(each): each for each in (*sorted(above), *tops, *projects)}


def _folders_named(name: str, parent: str = "/") -> Iterator[str]:
    """The folders on this machine for which Claude Code would use that project folder."""
    with suppress(OSError):
        for entry in list_folder(parent):
            start = folder_name(entry.path)
            if f"{name}-".startswith(f"{start}-") and entry.is_dir(follow_symlinks=False):
                yield from [entry.path] if start == name else _folders_named(name, entry.path)


class Projects:
    """Looks in the transcripts first, and only then in the history."""

    def __init__(self, claude_dir: Path, sessions: list[LiveSession], *, follow_links: bool) -> None:
        self._claude_dir, self._sessions, self._follow_links = claude_dir, sessions, follow_links

    def of_folder(self, folder: str) -> str:
        """The project's path, or "" if nothing tells."""
        own = started_in(each for each in self._sessions if each.folder == folder).get(folder, "")
        if not folder or folder_name(own) == folder:
            return own
        known = self._from_transcripts.get(folder) or self._from_history.get(folder)
        # The records of a session that `restore --to` has moved still name its earlier project.
        return known or (next(_folders_named(folder), own) if own and self._follow_links else own)

    @cached_property
    def _from_transcripts(self) -> dict[str, str]:
        return by_folder_name(started_in(self._sessions).values())

    @cached_property
    def _from_history(self) -> dict[str, str]:
        with suppress(OSError, ChangedError):
            if history := find_history(self._claude_dir, follow_links=self._follow_links):
                return by_folder_name(prompt.project or "" for prompt in read_history(history))
        return {}
