"""The user's settings: `config.toml`, overridden by `CLAUDE_ARCHIVE_*` variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from archive.system.dirs import xdg_folder

PREFIX = "CLAUDE_ARCHIVE_"
PASSPHRASE_VARIABLE = f"{PREFIX}PASSPHRASE"


def default_dir() -> Path:
    return xdg_folder("XDG_DATA_HOME", ".local/share")


@dataclass
class Settings:
    dir: Path = field(default_factory=default_dir)
    exclude: tuple[str, ...] = ()
    keep: int | None = None  # seconds
    max_size: int | None = None  # bytes
    mirror: str = ""
    identity_command: str = ""
    skill: bool = True
    allow: tuple[str, ...] = ()
    rules: Mapping[str, str] = field(default_factory=dict)
    sources: tuple[str, ...] = ()


def is_remote(mirror: str) -> bool:
    """Whether rclone takes the address for a remote, such as `s3:bucket`, and not for a folder."""
    return ":" in mirror.partition("/")[0]
