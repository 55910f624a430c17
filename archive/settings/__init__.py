"""The user's settings: `config.toml`, overridden by `CLAUDE_ARCHIVE_*` variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from archive.errors import ArchiveError
from archive.places import pretty, xdg_folder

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
    allow: tuple[str, ...] = ()
    rules: Mapping[str, str] = field(default_factory=dict)


def read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise ArchiveError(f"{pretty(file)} is not UTF-8 text.", "Save it again as UTF-8.") from None


def load_settings(file: Path) -> Settings:
    text = read_text(file)
    in_file = any(line.strip()[:1] not in ("", "#") for line in text.split("\n"))
    variables = [name for name, value in os.environ.items() if name.startswith(PREFIX) and value]
    if not in_file and set(variables) <= {PASSPHRASE_VARIABLE}:
        return Settings()  # nothing to validate, and pydantic takes longer to import than most commands to run
    from archive.settings.schema import validate

    return validate(text, file)
