"""The nearest names, for a selector that matches nothing."""

import os
import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from archive.recall.selection import Session
from archive.recall.selectors import Selection
from archive.system.dirs import pretty

_MOST = 3


def suggest(selection: Selection, sessions: Sequence[Session]) -> list[str]:
    """Options that would match some of `sessions`, in place of each selector that matches none even by itself."""
    names = {
        "project": (folder for each in sessions for folder in (each.repository, each.summary.project, each.project)),
        "branch": (branch for each in sessions for branch in each.summary.git_branches),
        "file": (path for each in sessions for path in (*each.summary.changed, *each.summary.read)),
    }
    options = []
    for name, known in names.items():
        if typed := getattr(selection, name):
            alone = Selection(**{name: typed})
            if not any(alone.admits(each.summary, each.ended, each.place) for each in sessions):
                typed = os.path.abspath(typed) if name == "project" else typed
                nearest = _nearest(typed, known, is_path=name != "branch")
                options += [
                    f"--{name} {_quoted(_ending(each) if name == 'file' else pretty(each))}" for each in nearest
                ]
    if selection.commit:
        hashes = (commit.hash[:7] for each in sessions for commit in each.summary.commits)
        options += [
            f"--commit {each}"
            for each in get_close_matches(selection.commit[:7], set(hashes), _MOST, 0.8)
            if not each.startswith(selection.commit[:7])
        ]
    if selection.pr and selection.pr.isdigit():
        numbers, wanted = {pr.number for each in sessions for pr in each.summary.pull_requests}, int(selection.pr)
        if wanted not in numbers:
            options += [f"--pr {each}" for each in sorted(numbers, key=lambda each: abs(each - wanted))[:_MOST]]
    return list(dict.fromkeys(options))


def _nearest(typed: str, known: Iterable[str], *, is_path: bool) -> list[str]:
    """Paths are compared by their last part, because that is the part that people remember."""

    def name_of(text: str) -> str:
        return (os.path.basename(text.rstrip("/")) if is_path else text).casefold()

    by_name: dict[str, dict[str, None]] = {}
    for each in known:
        by_name.setdefault(name_of(each), {})[each] = None
    wanted = name_of(typed)
    containing = sorted((name for name in by_name if wanted and wanted in name), key=len)
    names = dict.fromkeys([*containing, *get_close_matches(wanted, by_name, _MOST, 0.7)])
    return [each for name in names for each in by_name[name]][:_MOST]


def _ending(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _quoted(value: str) -> str:
    return "~/" + shlex.quote(value[2:]) if value.startswith("~/") else shlex.quote(value)
