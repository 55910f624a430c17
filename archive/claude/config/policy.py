"""What Claude Code's settings, at all their levels, mean for us: when it sweeps, and if our hooks run."""

import os
import pwd
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from archive.claude.config import settings_file
from archive.errors import ArchiveError
from archive.system.dirs import pretty

DEFAULT_CLEANUP_DAYS = 30
MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
PROFILES = Path("/Library/Managed Preferences")  # where device management on macOS puts its policy

_DAYS, _DISABLE, _MANAGED_ONLY = "cleanupPeriodDays", "disableAllHooks", "allowManagedHooksOnly"


@dataclass(frozen=True)
class Policy:
    cleanup_days: int
    cleanup_source: Path | None  # None if no file sets it
    blocked: str | None  # why our hooks do not run


class _Level(NamedTuple):
    path: Path
    values: dict[str, Any]
    void: str | None = None  # why Claude Code ignores the file


def read_policy(claude_dir: Path, project: Path | None = None) -> Policy:
    """The policy for a session in `project`, or outside any. Never raises."""
    managed = _managed(claude_dir)
    user = _level(claude_dir / settings_file.NAME)
    names = ("settings.local.json", settings_file.NAME)
    local, shared = (_level(project / ".claude" / name) for name in names) if project else (user, user)

    days = _strongest(_DAYS, [*managed, local, shared, user])
    # A project's shared file can turn hooks off, but not on again.
    disable = _strongest(_DISABLE, [*managed, local, shared if shared.values.get(_DISABLE) else user, user])
    switches = {_DISABLE: disable, _MANAGED_ONLY: _strongest(_MANAGED_ONLY, managed)}
    reasons = (
        f'"{key}" is true in {pretty(level.path)}, so Claude Code does not run our hooks.'
        for key, level in switches.items()
        if level and level.values[key]
    )
    return Policy(
        cleanup_days=int(days.values[_DAYS]) if days else DEFAULT_CLEANUP_DAYS,
        cleanup_source=days.path if days else None,
        blocked=next(reasons, user.void),
    )


def _strongest(key: str, levels: list[_Level]) -> _Level | None:
    return next((level for level in levels if key in level.values), None)


def _level(path: Path) -> _Level:
    try:
        values = settings_file.read(path).values
    except ArchiveError as error:
        return _Level(path, {}, error.cause)
    for key, wanted in _faults(values):
        return _Level(path, {}, f'"{key}" in {pretty(path)} is not {wanted}, so Claude Code ignores the whole file.')
    return _Level(path, values)


def _faults(values: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each setting that matters to us and has a value that Claude Code refuses, with what it should be."""
    days = values.get(_DAYS, DEFAULT_CLEANUP_DAYS)
    if type(days) not in (int, float) or not 1 <= days < 2**53 or days % 1:
        yield _DAYS, "a whole number from 1 up, without quotes"
    for key in (_DISABLE, _MANAGED_ONLY):
        if not isinstance(values.get(key, False), bool):
            yield key, "true or false, without quotes"


def _managed(claude_dir: Path) -> list[_Level]:
    """The managed files in force, strongest first. A bad value in one of them is dropped alone."""
    drop_ins: list[Path] = []
    with suppress(OSError):
        drop_ins = sorted((MANAGED / "managed-settings.d").glob("[!.]*.json"), reverse=True)
    sources = [
        [claude_dir / "remote-settings.json"],  # Claude Code's copy of the server's policy
        *([folder / "com.anthropic.claudecode.plist"] for folder in (PROFILES / _account(), PROFILES)),
        [*drop_ins, MANAGED / "managed-settings.json"],
    ]
    levels: list[_Level] = []
    for paths in sources:
        levels += (level for level in map(_managed_level, paths) if level.values)
        if levels and not any(level.values.get("managedSourcesBehavior") == "merge" for level in levels):
            break
    return levels


def _managed_level(path: Path) -> _Level:
    with suppress(Exception):  # plistlib has no one error for a bad file
        values = _property_list(path) if path.suffix == ".plist" else settings_file.read(path).values
        faults = dict(_faults(values))
        return _Level(path, {key: value for key, value in values.items() if key not in faults})
    return _Level(path, {})


def _property_list(path: Path) -> Any:
    with path.open("rb") as file:
        import plistlib

        return plistlib.load(file)


def _account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container's user may have no name
        return ""
