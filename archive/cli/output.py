"""Results go to stdout, and messages and progress to stderr. Only a terminal gets colour, or is cut to fit."""

import errno
import os
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

import click

from archive.errors import ArchiveError, explain
from archive.progress import Progress, no_progress
from archive.render.safe import one_line, printable
from archive.system.dirs import pretty

WIDEST = 50  # one long path must not push a whole column aside

_REMEDIES = {
    errno.ENOSPC: "Make room, and run this again.",
    errno.EDQUOT: "Make room, and run this again.",
    errno.EACCES: "See who owns it and what its permissions are.",
    errno.ENOENT: "Check the path.",
}


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, stream: TextIO | None = None, **style: Any) -> str:
    return click.style(text, **style) if has_colour(stream or sys.stdout) else text


def say(message: str = "") -> None:
    with suppress(OSError):  # that may be the very failure to be told
        sys.stdout.flush()
    print(printable(message), file=sys.stderr, flush=True)


def complain(error: Exception, subject: str = "") -> None:
    if isinstance(error, ArchiveError):
        cause, remedy = error.cause, error.remedy
    elif isinstance(error, OSError):
        path = error.filename2 or error.filename
        cause = f"{pretty(path)}: {explain(error)}" if path else explain(error)
        remedy = _REMEDIES.get(error.errno or 0, "Check the disk, and run this again.")
    else:
        cause, remedy = explain(error), ""
    print(paint("Error:", sys.stderr, fg="red", bold=True), end=" ", file=sys.stderr)
    say(f"{subject}: {cause}" if subject and subject not in cause else cause)
    if remedy:
        say(f"       {remedy}")


def report(failures: Mapping[str, Exception] | Iterable[Exception]) -> int:
    """Name each failure, by session if they are given so. Returns the exit status."""
    named = list(failures.items() if isinstance(failures, Mapping) else (("", each) for each in failures))
    for session, error in named:
        complain(error, session)
    return int(bool(named))


def print_json(value: object) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def iso(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def columns() -> int | None:
    """The terminal's width, if stdout is one."""
    import shutil

    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def fit(text: str, room: int, *, keep_end: bool = False) -> str:
    if width(text) <= room:
        return text
    text = text[-room:] if keep_end else text[:room]
    while text and width(text) >= room:
        text = text[1:] if keep_end else text[:-1]
    return f"…{text}" if keep_end else f"{text}…"


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[str] = ()) -> None:
    """A terminal that is too narrow takes its toll on the project and the last column."""
    table = [list(head), *([one_line(cell) for cell in row] for row in rows)]
    widths = [min(max(map(width, column)), WIDEST) for column in zip(*table, strict=True)]
    if room := columns():
        if "PROJECT" in head:
            at = head.index("PROJECT")
            spare = room - sum(widths[:-1]) + widths[at] - 2 * len(widths)
            widths[at] = min(widths[at], max(spare * 2 // 5, spare - widths[-1], 8))
        widths[-1] = max(room - sum(widths[:-1]) - 2 * len(widths) + 1, 8)
    for row in table:
        cells = []
        for title, cell, size in zip(head, row, widths, strict=True):
            text = fit(cell, size, keep_end=title == "PROJECT") if room else cell
            padding = " " * (size - width(text))
            cells.append(padding + text if title in right else text + padding)
        line = "  ".join(cells).rstrip()
        line = fit(line, room) if room else line
        print(paint(line, dim=True) if row is table[0] else line)


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Yields a function that takes how much is done, and of how much. Only a terminal shows the bar."""
    steps = 200
    with ExitStack() as stack:
        bars: list[Any] = []

        def update(done: int, total: int) -> None:
            if not bars and done >= total:
                return  # it was over at once
            if not bars:
                bars.append(stack.enter_context(click.progressbar(length=steps, label=label, file=sys.stderr, width=0)))
            if step := steps * done // max(total, 1) - bars[0].pos:
                bars[0].update(step)

        yield update if sys.stderr.isatty() else no_progress
