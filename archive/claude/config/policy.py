"""What Claude Code's settings, at all their levels, mean for us: when its cleanup comes, and if our hooks run."""

import json
import os
import pwd
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from archive.claude.config import settings_file
from archive.claude.config.schema import Rejected, rejected_values
from archive.errors import ArchiveError
from archive.system.dirs import absolute, pretty

DEFAULT_CLEANUP_DAYS = 30
MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
PROFILES = Path("/Library/Managed Preferences")  # where device management on macOS puts its policy

_DAYS, _DISABLE, _MANAGED_ONLY = "cleanupPeriodDays", "disableAllHooks", "allowManagedHooksOnly"
_MEMORY = "autoMemoryDirectory"
_PLUGINS_ONLY = "strictPluginOnlyCustomization"
_NO_HOOKS_VARIABLES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")  # what --bare and --safe-mode set
_NO_USER_SETTINGS_VARIABLE = "CLAUDE_CODE_RESTRICTED"


class Policy(msgspec.Struct, frozen=True):
    cleanup_days: int
    cleanup_source: Path | None  # None if no file sets it
    blocked: str | None  # why our hooks do not run


class _Level(NamedTuple):
    path: Path
    values: dict[str, Any]
    void: str | None = None  # why Claude Code ignores the file


def read_policy(claude_dir: Path, project: Path | None = None, last_startup: float = 0) -> Policy:
    """The policy for a session in `project`, or outside any project. Never raises.

    `last_startup` is when a newly started Claude Code last ran our hook.
    """
    managed = _managed(claude_dir)
    user = _level(claude_dir / settings_file.NAME, last_startup)
    names = ("settings.local.json", settings_file.NAME)
    local, shared = (_level(project / ".claude" / name) for name in names) if project else (user, user)

    days = _strongest(_DAYS, [*managed, local, shared, user])
    # A project's shared file can turn hooks off, but not on again.
    disable = _strongest(_DISABLE, [*managed, local, shared if shared.values.get(_DISABLE) else user, user])
    switches = {_DISABLE: disable} | {key: _strongest(key, managed) for key in (_MANAGED_ONLY, _PLUGINS_ONLY)}
    causes = [
        *(f'"{key}" is set in {pretty(each.path)}' for key, each in switches.items() if each and _blocks(key, each)),
        *_blocking_variables([*managed, user]),
    ]
    return Policy(
        cleanup_days=int(days.values[_DAYS]) if days else DEFAULT_CLEANUP_DAYS,
        cleanup_source=days.path if days else None,
        blocked=f"{causes[0]}, so Claude Code does not run our hooks." if causes else user.void,
    )


def shared_memory_directory(claude_dir: Path) -> Path | None:
    """The folder that autoMemoryDirectory names for all projects, if it is set."""
    return _memory_directory([*_managed(claude_dir), _level(claude_dir / settings_file.NAME)])


def project_memory_directory(project: str) -> Path | None:
    """The folder that autoMemoryDirectory names in a project's own settings, if it is set there."""
    paths = [f"{project}/.claude/{name}" for name in ("settings.local.json", settings_file.NAME)]
    return _memory_directory([_level(Path(path)) for path in paths if os.path.isabs(path) and os.path.isfile(path)])


def _memory_directory(levels: list[_Level]) -> Path | None:
    value = level.values[_MEMORY] if (level := _strongest(_MEMORY, levels)) else None
    is_valid = isinstance(value, str) and value.startswith(("/", "~/")) and "\0" not in value
    return absolute(str(value)) if is_valid else None


def _strongest(key: str, levels: list[_Level]) -> _Level | None:
    return next((level for level in levels if level.values.get(key) is not None), None)


def _blocks(key: str, level: _Level) -> bool:
    """In managed settings, Claude Code takes an invalid value for true."""
    value = level.values[key]
    return "hooks" in value if key == _PLUGINS_ONLY and isinstance(value, list) else value is not False


def _blocking_variables(levels: list[_Level]) -> Iterator[str]:
    def is_true(value: object) -> bool:
        return str(value).strip().lower() in ("1", "1.0", "true", "yes", "on")

    for name in _NO_HOOKS_VARIABLES:
        for level in levels:
            if isinstance(variables := level.values.get("env"), dict) and is_true(variables.get(name)):
                yield f"{name} is set in {pretty(level.path)}"
    for name in (*_NO_HOOKS_VARIABLES, _NO_USER_SETTINGS_VARIABLE):
        if is_true(os.environ.get(name)):
            yield f"{name} is set in the environment"


def _level(path: Path, last_startup: float = 0) -> _Level:
    try:
        values = settings_file.read(path).values
    except ArchiveError as error:
        return _Level(path, {}, error.cause)
    rejected = list(rejected_values(values))
    if not rejected:
        return _Level(path, values)
    with suppress(OSError):
        # Our hook ran from this very file, so the client must be a newer one that accepts more than we know of.
        if max(path.stat().st_ctime, path.lstat().st_ctime) < last_startup:
            return _Level(path, _without(values, rejected))
    setting, expected = rejected[0]
    return _Level(path, {}, f'Claude Code ignores all of {pretty(path)}, because "{setting}" must be {expected}.')


def _without(values: dict[str, Any], rejected: list[Rejected]) -> dict[str, Any]:
    names = {each.setting for each in rejected}
    return {name: value for name, value in values.items() if name not in names}


def _managed(claude_dir: Path) -> list[_Level]:
    """The managed files in force, strongest first. Claude Code skips a bad value in them, and not the whole file."""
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
    with suppress(Exception):  # plistlib has no single error for a bad file
        values = _property_list(path) if path.suffix == ".plist" else settings_file.read(path).values
        return _Level(path, _without(values, [each for each in rejected_values(values) if each.setting == _DAYS]))
    return _Level(path, {})


def _property_list(path: Path) -> Any:
    with path.open("rb") as file:
        import plistlib

        return settings_file.parse(json.dumps(plistlib.load(file), default=str))


def _account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container's user may have no name
        return ""
