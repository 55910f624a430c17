"""Secrets in a column of an HTML table whose heading names them, in any number of rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from archive.redact.engine.rule import Row, Rows, Rule, Trigger, as_text, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.rules.names import TELLING
from archive.redact.rules.sentences import pattern_of
from archive.redact.rules.spans import NEXT_LINE
from archive.redact.rules.tables import held_under, in_cell

_REACH = 3000  # how much of the row of headings is read on each side
_LONGEST_HEADING = 400  # with its tags
_UP_TO_ROW_END = r"(?:[^<\0]++|\0, ?\0|<(?!/tr>|/table>))*+"
_CELL = r"(?i)<t[dh](?: [^<>]*)?>"
_CONTENT = rf"(?:{NEXT_LINE}|[ \t]|<(?!/?(?i:t[dhr])\b)[^<>]*>)*+([^<\r\n\0]*[^<\s\0])"  # inside any inline tags


@dataclass(frozen=True)
class _Column:
    """Reads one cell of each row."""

    number: int
    held: Holds

    def __call__(self, text: str, at: int) -> Row | None:
        if not (row := regex(rf"(?i){_UP_TO_ROW_END}(?:</tr>|\Z)").match(text, at)):
            return None
        cells = _cells(text, *row.span())
        content = regex(_CONTENT).match(text, cells[self.number].end()) if self.number < len(cells) else None
        return row.end(), in_cell(text, content.span(1), self.held, Place.DOUBTFUL) if content else []


def _cells(text: str, start: int, end: int) -> list[re.Match[str]]:
    return list(regex(_CELL).finditer(text, start, end))


def _under_heading(text: str, at: int) -> Iterator[Rows]:
    """The trigger is the end of a heading. A row that also has data cells is a name and its value."""
    nearest = _cells(text, max(at - _LONGEST_HEADING, 0), at)
    heading = regex(_CONTENT).match(text, nearest[-1].end(), at) if nearest else None
    if not heading or not (held := held_under(heading[1])):
        return
    start = max(text.rfind(tag, max(at - _REACH, 0), at) for tag in ("<tr", "<TR"))
    rest = regex(rf"(?i){_UP_TO_ROW_END}</tr>").match(text, at, at + _REACH)
    if start >= 0 and rest and "<td" not in text[start : rest.end()].lower():
        yield Rows(rest.end(), _Column(len(_cells(text, start, at)) - 1, held))


def _may_name_secret(raw: bytes, end: int) -> object:
    heading = raw[max(end - _LONGEST_HEADING, 0) : end].lower().rpartition(b"<th")[2]
    return regex(rf"{TELLING}|{pattern_of('passwords')}|\\u").search(as_text(heading))


RULE = Rule([Trigger("</th>", caseless=True)], _under_heading, _REACH, _REACH, _may_name_secret)
