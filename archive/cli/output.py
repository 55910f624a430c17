"""Results go to stdout, and messages and progress to stderr. Only a terminal gets colour."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

import click

from archive.errors import ArchiveError, LockedError, explain
from archive.progress import Progress, no_progress
from archive.render.terminal_text import escaped_in_json, printable
from archive.system.dirs import pretty

_LOCKED = "The archive's private key is locked, and Claude cannot unlock it. Run this command in your own terminal."

_REMEDIES = {
    errno.ENOSPC: "Free some disk space, then run this again.",
    errno.EDQUOT: "Free some disk space, then run this again.",
    errno.EACCES: "Check its owner and its permissions.",
    errno.ENOENT: "Check the path.",
}

_NARROWEST = 20
_PROSE = re.compile(r"""(\S[.?:]"?|: archive .*|^ *[~/]\S*)$""")
_PATH = re.compile(r"(?<!\S)\(?[~/][^\s\0]*(?!\S)")
_COMMAND = re.compile(r"`[^`]*`|(?<=: )archive .*[^.]$")


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, stream: TextIO | None = None, **style: Any) -> str:
    return click.style(text, **style) if has_colour(stream or sys.stdout) else text


def wrapped(message: str, stream: TextIO, margin: int = 0, *, is_prose: bool = False) -> str:
    """On a terminal, sentences break between words. Commands and other lines stay whole, so that they can be copied.

    The message is to be printed `margin` columns from the left, and its further lines are indented to match.
    A line counts as prose if it ends as a sentence does, if it is only a path, or if `is_prose` says so.
    """
    lines = printable(message).split("\n")
    if room := columns(stream):
        room = max(room - margin, _NARROWEST)
        lines = [
            part for each in lines for part in (_broken(each, room) if is_prose or _PROSE.search(each) else [each])
        ]
    return ("\n" + " " * margin).join(lines)


def _broken(line: str, room: int) -> list[str]:
    if len(line) <= room:
        return [line]
    import textwrap

    glued = _COMMAND.sub(lambda match: match[0].replace(" ", "\0"), line)
    indent = line.removesuffix(line.lstrip())
    glued = _PATH.sub(lambda match: " ".join(_path_lines(match[0], room - len(indent))), glued)
    parts = textwrap.wrap(glued, room, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return [part.replace("\0", " ") for part in parts]


def _path_lines(path: str, room: int) -> list[str]:
    """A path that is too long for one line breaks after a slash, or after a hyphen if one name is too long."""
    lines = []
    while len(path) > room and (end := path.rfind("/", 1, room) + 1 or path.rfind("-", 1, room) + 1):
        lines.append(path[:end])
        path = path[end:]
    return [*lines, path]


def tell(message: str = "") -> None:
    """Print a result that is written in sentences."""
    print(wrapped(message, sys.stdout))


def say(message: str = "") -> None:
    _to_stderr(wrapped(message, sys.stderr))


def _to_stderr(text: str) -> None:
    with suppress(OSError):  # this may be the failure that is being reported
        sys.stdout.flush()
    print(text, file=sys.stderr, flush=True)


def complain(error: Exception, subject: str = "") -> None:
    if isinstance(error, LockedError) and is_run_by_claude():
        cause, remedy = _LOCKED, ""
    elif isinstance(error, ArchiveError):
        cause, remedy = error.cause, error.remedy
    elif isinstance(error, OSError):
        path = error.filename2 or error.filename
        cause = f"{pretty(path)}: {explain(error)}" if path else explain(error)
        remedy = _REMEDIES.get(error.errno or 0, "Check the disk, then run this again.")
    else:
        cause, remedy = explain(error), ""
    cause = f"{subject}: {cause}" if subject and subject not in cause else cause
    text = wrapped(f"{cause}\n{remedy}" if remedy else cause, sys.stderr, len("Error: "))
    _to_stderr(f"{paint('Error:', sys.stderr, fg='red', bold=True)} {text}")


def report(failures: Mapping[str, Exception] | Iterable[Exception]) -> int:
    """Print each failure, with its session's id if that is given. Returns the exit status."""
    named = list(failures.items() if isinstance(failures, Mapping) else (("", each) for each in failures))
    for session, error in named:
        complain(error, session)
    return int(bool(named))


def encode_json(value: object, indent: int = 2) -> str:
    """With escapes for the characters that a terminal would act on."""
    import msgspec

    return escaped_in_json(msgspec.json.format(msgspec.json.encode(value), indent=indent).decode())


def print_json(value: object) -> None:
    sys.stdout.buffer.write(encode_json(value).encode() + b"\n")


def columns(stream: TextIO | None = None) -> int | None:
    """The terminal's width, if the stream (by default stdout) is a terminal."""
    if not (stream := stream or sys.stdout).isatty():
        return None
    import shutil

    return shutil.get_terminal_size((os.get_terminal_size(stream.fileno()).columns or 80, 24)).columns


def is_run_by_claude() -> bool:
    """Editors with Claude Code's extension also set CLAUDECODE, in the terminals that people type in."""
    is_typed = sys.stdin is not None and sys.stdin.isatty() and not os.environ.get("CLAUDE_CODE_SESSION_ID")
    return bool(os.environ.get("CLAUDECODE")) and not is_typed


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Yields a function that takes the amount done and the total. Only a terminal shows the bar."""
    steps = 200
    with ExitStack() as stack:
        bars: list[Any] = []

        def update(done: int, total: int) -> None:
            if not bars and done >= total:
                return  # the job was too short to need a bar
            if not bars:
                bars.append(stack.enter_context(click.progressbar(length=steps, label=label, file=sys.stderr, width=0)))
            if step := steps * done // max(total, 1) - bars[0].pos:
                bars[0].update(step)

        yield update if sys.stderr.isatty() else no_progress
        update(1, 1)  # a job that skipped some of its items is finished too
