"""Which git repository a project folder belongs to. It is read from git's files, so git need not be installed."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    checkout: str = ""  # the top of the working tree that holds the project
    main: str = ""  # the top of the repository's main working tree, or the repository itself if it is bare


@cache
def find_repository(project: str) -> Repository:
    """The project folder itself may be gone. A home folder that is kept in git does not count."""
    with suppress(OSError, ValueError):
        for folder in (Path(project), *Path(project).parents) if os.path.isabs(project) else ():
            if folder == Path.home():
                break
            if (git := folder / ".git").exists():
                return Repository(str(folder), str(_main_tree(git) if git.is_file() else folder))
    return Repository()


def _main_tree(link: Path) -> Path:
    """In a linked worktree, .git is a file that names a folder whose `commondir` leads to the repository."""
    own = link.parent / link.read_text().removeprefix("gitdir:").strip()
    if not (pointer := own / "commondir").is_file():  # a submodule is a repository of its own
        return link.parent
    common = (own / pointer.read_text().strip()).resolve()
    return common.parent if common.name.startswith(".") else common
