"""The Claude Code settings that would prevent the next leak. They are only suggested, never written."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from archive.capture.changes import ChangeDetector
from archive.claude.config import settings_file
from archive.claude.config.policy import read_policy
from archive.context import Context
from archive.errors import ArchiveError
from archive.recall.secrets.leaks import Leak
from archive.redact.secrets import Confidence
from archive.system.dirs import is_within

CLEANUP_DAYS = 7


class Prevention(NamedTuple):
    deny: list[str]  # permission rules that are not in the settings yet
    cleanup_days: int  # as it is set now
    obstacle: str  # why a shorter period would lose sessions, or ""

    @property
    def shorter_cleanup(self) -> int | None:
        return CLEANUP_DAYS if self.cleanup_days > CLEANUP_DAYS and not self.obstacle else None


def prevention(context: Context, leaks: Sequence[Leak]) -> Prevention:
    claude, policy = context.dirs.claude, read_policy(context.dirs.claude)
    sure = (each for each in leaks if each.confidence >= Confidence.CERTAIN)
    paths = {path for leak in sure for arrival in leak.arrivals for path in arrival.files}
    here = (path for path in paths if "[REDACTED:" not in path and _has_its_folder_here(path))
    rules = {deny_rule(path) for path in here if not is_within(path, str(claude / "projects"))}
    with suppress(ArchiveError, KeyError, TypeError):
        rules -= set(settings_file.read(claude / settings_file.NAME).values["permissions"]["deny"])
    obstacle = "Claude Code does not run the hooks" if policy.blocked else _unarchived(context)
    return Prevention(sorted(rules), policy.cleanup_days, obstacle)


def _has_its_folder_here(path: str) -> bool:
    """A rule for a path of another machine, a container or a deleted project would protect nothing."""
    return os.path.isdir(os.path.dirname(os.path.expanduser(path).partition("*")[0]))


def deny_rule(path: str) -> str:
    """In a rule, `//` is the root of the file system. `?` stands in for a character that has a meaning there."""
    pattern = re.sub(r"[][()\\!#\x00-\x1f]| $", "?", os.path.expanduser(path))
    return f"Read(/{pattern})"


def _unarchived(context: Context) -> str:
    if context.settings.exclude:
        return "the `exclude` setting keeps some projects out of the archive"
    changes = ChangeDetector(context, context.dirs.claude)
    if any(not each.is_running for each in changes.pending(changes.scan().sessions, changes.records())):
        return "some sessions are not archived yet (run `archive sync`)"
    return ""
