"""What the hook tells the user at the next start of Claude Code."""

from pathlib import Path

import msgspec

from archive.render.safe import one_line
from archive.system.dirs import NAME
from archive.system.durable import write_file


def _file(state: Path) -> Path:
    return state / "notice.json"


def post(state: Path, message: str) -> None:
    text = one_line(f"{NAME}: {message} See `archive status`.").encode(errors="replace").decode()
    data = msgspec.json.encode({"systemMessage": text})
    if not _file(state).exists() or _file(state).read_bytes() != data:
        write_file(_file(state), data)


def posted(state: Path) -> str:
    try:
        message = msgspec.json.decode(_file(state).read_bytes(), type=dict[str, str])["systemMessage"]
    except (OSError, ValueError, KeyError):
        return ""
    return message.removeprefix(f"{NAME}: ").removesuffix(" See `archive status`.")


def withdraw(state: Path) -> None:
    _file(state).unlink(missing_ok=True)
