"""Text in columns. Only a terminal has it cut to fit."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence

from archive.cli.output import columns, paint
from archive.render.terminal_text import display_width, one_line

WIDEST = 50  # so that one long path does not push a whole column aside
_NARROWEST = 8
_NAME = 15  # enough for most projects' names


def fit(text: str, room: int, *, keep_end: bool = False) -> str:
    """With `keep_end`, the text is a path, and is cut at a slash if possible."""
    if display_width(text) <= room:
        return text
    text = text[-room:] if keep_end else text[:room]
    while text and display_width(text) >= room:
        text = text[1:] if keep_end else text[:-1]
    return f"…{text[max(text.find('/'), 0) :]}" if keep_end else f"{text}…"


def padded(text: str, room: int, *, right: bool = False) -> str:
    padding = " " * (room - display_width(text))
    return padding + text if right else text + padding


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[str] = ()) -> None:
    sys.stdout.writelines(table_lines(head, rows, right))


def table_lines(head: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[str] = ()) -> Iterator[str]:
    """On a terminal that is too narrow, the PROJECT column and the last column are shortened."""
    table = [list(head), *([one_line(cell) for cell in row] for row in rows)]
    widths = [min(max(map(display_width, column)), WIDEST) for column in zip(*table, strict=True)]
    if room := columns():
        if "PROJECT" in head:
            at = head.index("PROJECT")
            spare = room - sum(widths[:-1]) + widths[at] - 2 * len(widths)
            widths[at] = min(widths[at], max(spare // 4, spare - widths[-1], min(spare // 2, _NAME), _NARROWEST))
        if head[-1] not in right:
            widths[-1] = max(room - sum(widths[:-1]) - 2 * len(widths) + 2, _NARROWEST)
    for row in table:
        cells = (
            padded(
                fit(cell, size, keep_end=title == "PROJECT" and "/" in cell) if room else cell,
                size,
                right=title in right,
            )
            for title, cell, size in zip(head, row, widths, strict=True)
        )
        line = "  ".join(cells).rstrip()
        line = fit(line, room) if room else line
        yield (paint(line, dim=True) if row is table[0] else line) + "\n"
