"""Where things are on this machine."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

NAME = "claude-code-archive"


def xdg_folder(variable: str, default: str) -> Path:
    """Our folder under an XDG base. The standard has a relative or empty value ignored."""
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / NAME


def cache_folder() -> Path:
    return xdg_folder("XDG_CACHE_HOME", ".cache")


def absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def pretty(path: str | Path) -> str:
    """A path as people write it, with `~` for their home."""
    home, text = os.path.expanduser("~"), str(path)
    return "~" + text[len(home) :] if f"{text}/".startswith(f"{home}/") else text


def comparable(path: str) -> str:
    """With one slash at its end. On macOS a path is the same in either case, and however accents are composed."""
    if sys.platform == "darwin":
        from unicodedata import normalize

        path = normalize("NFC", path).casefold()
    return path.rstrip("/") + "/"


def is_within(path: str, folder: str) -> bool:
    return bool(path) and comparable(path).startswith(comparable(folder))


class Dirs(NamedTuple):
    config: Path
    state: Path
    claude: Path

    @classmethod
    def from_environment(cls) -> "Dirs":
        return cls(
            config=xdg_folder("XDG_CONFIG_HOME", ".config"),
            state=xdg_folder("XDG_STATE_HOME", ".local/state"),
            claude=absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"),
        )

    @property
    def settings_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def log_file(self) -> Path:
        return self.state / "archive.log"
