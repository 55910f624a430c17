"""Our entries among the hooks in Claude Code's settings.json. Everything else in that file is left as it is."""

import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from archive.claude.config import jsontext, settings_file
from archive.claude.config.settings_file import SettingsFile
from archive.errors import ArchiveError
from archive.system import durable
from archive.system.dirs import NAME, pretty

EVENTS = ("SessionEnd", "SessionStart")

_TIMEOUT = 10  # seconds; without one, SessionEnd is given 1.5
_SCRIPTS = (f"{NAME}/hook.sh", "hook/__main__.py")  # what our line runs, and what that of version 1.0 ran


class _Entry(NamedTuple):
    event: str
    route: jsontext.Route
    hook: dict[str, Any]
    group: dict[str, Any]


def add_hooks(claude_dir: Path, command: str) -> bool:
    """Have each event run the shell line `command`, once, in place of any earlier command of ours.

    Returns whether the file changed. Raises ArchiveError, with the file untouched, if it cannot.
    """
    path = claude_dir / settings_file.NAME
    file = settings_file.read(path)
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT}
    groups: list[object] = [{"hooks": [hook]}]
    text = file.text
    for event in EVENTS:
        ours = [entry for entry in _entries(text) if entry.event == event]
        if len(ours) != 1 or ours[0].hook != hook or ours[0].group.get("matcher"):
            # Adding first keeps the event's key in its place.
            text = _without(_with(text, event, groups, path), ours)
    by_hand = json.dumps({"hooks": dict.fromkeys(EVENTS, groups)}, indent=2, ensure_ascii=False)
    return _save(path, file, text, f"add these hooks to whatever generates it:\n{by_hand}")


def remove_hooks(claude_dir: Path) -> bool:
    """Remove every command of ours. Returns whether the file changed, and raises as `add_hooks` does."""
    path = claude_dir / settings_file.NAME
    file = settings_file.read(path)
    text = _without(file.text, list(_entries(file.text)))
    return _save(path, file, text, f"remove the hooks that mention {NAME} from whatever generates it.")


def installed_commands(claude_dir: Path) -> dict[str, str]:
    """Our command, for each of `EVENTS` that always runs one. A file that cannot be read has none."""
    try:
        text = settings_file.read(claude_dir / settings_file.NAME).text
    except ArchiveError:
        return {}
    return {entry.event: entry.hook["command"] for entry in _entries(text) if _always_runs(entry)}


def _always_runs(entry: _Entry) -> bool:
    """An entry that was edited by hand may be limited to some sessions, or be one that Claude Code skips."""
    timeout = entry.hook.get("timeout", 1.0)
    is_valid = entry.hook.get("type") == "command" and isinstance(timeout, float) and timeout > 0
    is_limited = entry.group.get("matcher", "") not in ("", "*") or "if" in entry.hook
    return entry.event in EVENTS and is_valid and not is_limited and "args" not in entry.hook


def _entries(text: str) -> Iterator[_Entry]:
    """Our hooks, in the order of the text. Like Claude Code, this skips entries of the wrong shape."""
    events = settings_file.parse(text).get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for outer, group in _objects(groups):
            ours = [(inner, hook) for inner, hook in _objects(group.get("hooks")) if _is_ours(hook)]
            for inner, hook in ours:
                route = ("hooks", event, outer, "hooks", inner)
                # A group that holds only our hooks is removed whole, with its matcher.
                whole = inner == 0 and len(ours) == len(group["hooks"])
                yield _Entry(event, route[:3] if whole else route, hook, group)


def _is_ours(hook: dict[str, Any]) -> bool:
    command = hook.get("command")
    return isinstance(command, str) and NAME in command and any(script in command for script in _SCRIPTS)


def _objects(array: object) -> list[tuple[int, dict[str, Any]]]:
    items = array if isinstance(array, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def _with(text: str, event: str, groups: list[object], path: Path) -> str:
    match settings_file.parse(text):
        case {"hooks": dict(events)} if event not in events:
            return jsontext.append(text, ["hooks"], {event: groups})
        case {"hooks": dict(events)} if isinstance(events[event], list):
            return jsontext.append(text, ["hooks", event], groups)
        case {"hooks": dict()}:
            raise ArchiveError(f'In {pretty(path)}, "{event}" is not a list.', "Change it to [...], or remove it.")
        case {"hooks": _}:
            raise ArchiveError(f'In {pretty(path)}, "hooks" is not an object.', "Change it to {...}, or remove it.")
        case _:
            return jsontext.append(text, [], {"hooks": {event: groups}})


def _without(text: str, entries: list[_Entry]) -> str:
    for entry in reversed(entries):  # so that the indexes of the others stay valid
        text = jsontext.delete(text, entry.route)
    return text


def _save(path: Path, file: SettingsFile, text: str, by_hand: str) -> bool:
    if text == file.text:
        return False
    remedy = f"Make it writable and try again, or {by_hand}"
    target = Path(os.path.realpath(path))  # a link into someone's dotfiles stays a link
    try:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
        # A rename would replace a read-only file all the same, and root may write anything.
        if not mode & stat.S_IWUSR:
            raise ArchiveError(f"{pretty(path)} is read-only.", remedy)
        durable.write_file(target, file.encode(text), mode)
    except OSError as error:
        raise ArchiveError(f"{pretty(path)} cannot be written: {error.strerror}.", remedy) from error
    return True
