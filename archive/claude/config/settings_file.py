"""One of Claude Code's settings files, read as Claude Code reads it."""

import json
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from archive.errors import ArchiveError
from archive.system.dirs import pretty

NAME = "settings.json"


class SettingsFile(NamedTuple):
    text: str
    encoding: str
    values: dict[str, Any]

    def encode(self, text: str) -> bytes:
        """Encode new text as this file was encoded, keeping any invalid bytes that it had."""
        return text.encode(self.encoding, "surrogateescape")


def read(path: Path) -> SettingsFile:
    """A file that is absent or blank has no settings. Raises ArchiveError if it cannot be read."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        data = b""
    except OSError as error:
        raise ArchiveError(
            f"{pretty(path)} cannot be read: {error.strerror}.", "Check that it is a file, and check its permissions."
        ) from error
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape")
        text = text if text.strip() else "{}\n"
        return SettingsFile(text, encoding, parse(text))
    except (ValueError, RecursionError) as error:
        raise ArchiveError(
            f"{pretty(path)} is not valid JSON, so Claude Code ignores all of it: {error}.",
            "Fix the file. Comments and trailing commas are not allowed.",
        ) from error


def parse(text: str) -> dict[str, Any]:
    """As in JavaScript, every number is a float, and NaN and Infinity are not JSON."""

    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError(f"{word} is not a value", text, text.index(word))

    values = json.loads(text, parse_int=float, parse_constant=refuse)
    if not isinstance(values, dict):
        raise json.JSONDecodeError("Expecting '{'", text, len(text) - len(text.lstrip()))
    return values
