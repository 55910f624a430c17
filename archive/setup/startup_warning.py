"""What the hook tells the user at the next start of Claude Code."""

from pathlib import Path

import msgspec

from archive.render.terminal_text import one_line
from archive.system.dirs import NAME
from archive.system.durable import write_file

_SEE_STATUS = " See `archive status`."


def _file(state: Path) -> Path:
    return state / "notice.json"


def post(state: Path, problem: str, news: str = "") -> None:
    """`news` is not a failure, so `posted` leaves it out."""
    lines = [f"{NAME}: {problem}{_SEE_STATUS}"] * bool(problem) + [f"{NAME}: {news}"] * bool(news)
    text = "\n".join(map(one_line, lines)).encode(errors="replace").decode()
    data = msgspec.json.encode({"systemMessage": text})
    if not _file(state).exists() or _file(state).read_bytes() != data:
        write_file(_file(state), data)


def posted(state: Path) -> str:
    """The problem that is posted, if any."""
    try:
        message = msgspec.json.decode(_file(state).read_bytes(), type=dict[str, str])["systemMessage"]
    except (OSError, ValueError, KeyError):
        return ""
    return message.removeprefix(f"{NAME}: ").rpartition(_SEE_STATUS)[0]


def withdraw(state: Path) -> None:
    _file(state).unlink(missing_ok=True)
