"""Will Claude Code run our hooks, and is the worker that they start getting anywhere?"""

import os
from collections.abc import Iterator
from pathlib import Path

from archive.claude.config.hooks import EVENTS, installed_commands
from archive.claude.config.policy import Policy, read_policy
from archive.setup import hook_activity
from archive.setup.launcher import HOOK_LINE, cron_line, read_launcher, version_1_folders
from archive.setup.problems import Problem
from archive.system.dirs import Dirs, pretty
from hook.__main__ import PATIENCE

_INSTALL = "Run `archive install`."


def policy_here(dirs: Dirs) -> Policy:
    """The policy for a session started in the current directory."""
    try:
        project = Path.cwd()
    except OSError:  # it has been deleted
        project = None
    return read_policy(dirs.claude, project, hook_activity.last_startup(dirs))


def blocked_problem(cause: str) -> Problem:
    return Problem(cause, f"Fix that if you can. Otherwise archive every hour, with `crontab -e`:\n{cron_line()}")


def installation_problem(dirs: Dirs) -> Problem | None:
    """Why the hooks in settings.json would not archive into this archive, if Claude Code ran them."""
    lines = installed_commands(dirs.claude)
    if any(event not in lines for event in EVENTS):
        cause = "Automatic archiving is not set up: its hooks are not all in Claude Code's settings."
        return Problem(cause, "To set it up, run `archive install`.")
    for line in set(lines.values()):
        used = _folders_used(line, dirs)
        if not used:
            return Problem("The hooks cannot run: their program or its Python is gone or has changed.", _INSTALL)
        for theirs, ours in zip(used, dirs, strict=True):
            if os.path.realpath(theirs) != os.path.realpath(ours):
                return Problem(
                    f"The hooks use {pretty(theirs)}, but this command uses {pretty(ours)}.",
                    "Set the same XDG variables as when you installed, or run `archive install` to switch the hooks.",
                )
    return None


def outdated_advice(dirs: Dirs) -> Iterator[Problem]:
    if set(installed_commands(dirs.claude).values()) - {HOOK_LINE}:
        yield Problem("The hooks were written by an older version, and work only on this machine.", _INSTALL)


def worker_problems(dirs: Dirs) -> Iterator[Problem]:
    for process in hook_activity.stalled_workers(dirs.state):
        yield Problem(
            f"The background worker (process {process}) has made no progress for over {PATIENCE // 60} minutes.",
            "It may be waiting for another `archive` command: let that finish, or end it. "
            f"Otherwise run `kill -9 {process}`, which is safe, and then `archive sync`.",
        )
    if hook_activity.abandoned_tickets(dirs.state):
        yield Problem(
            "A background capture did not finish.", "Run `archive sync`. If this happens again, run install.sh again."
        )


def _folders_used(line: str, dirs: Dirs) -> Dirs | None:
    if line != HOOK_LINE:
        return version_1_folders(line, dirs.claude)
    launcher = read_launcher()
    return launcher.serves(dirs) if launcher and launcher.can_run() else None
