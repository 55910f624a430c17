"""Secrets in a column whose heading names them: CSV, Markdown, a database's output, an INSERT."""

import re
from collections.abc import Iterator

from archive.redact.engine.rule import Finding, found, regex
from archive.redact.judging.values import Place, is_secret
from archive.redact.rules.names import Holds
from archive.redact.rules.spans import Span

_ROWS = 50
_HEADING = r"[\w \t\"'`*.:/|,()#+-]*"
_LIST = r"\(.*,|, |,\s*\Z"  # of names in code, or in a sentence


def in_column(text: str, name: Span, held: Holds) -> Iterator[Finding]:
    if not regex(r"[\"`*]* *(?:[,|)\r\n\0]|\Z)").match(text, name[1]):
        return
    before = regex(r'[\n\0]|": ?"').split(text[max(name[0] - 100, 0) : name[0]])[-1]
    after = regex(r"[^\r\n\0]{0,300}").match(text, name[1])
    if not after:
        return
    if insert := regex(r"(?i)insert into \S+ ?\(([^()]*)\Z").search(before):
        rows, column = _inserted(text, name[1]), insert[1].count(",")
    elif regex(_HEADING).fullmatch(heading := before + after[0]) and not regex(_LIST).search(heading):
        separator = "|" if "|" in heading else ","
        rows = _rows(text, after.end(), separator, heading.count(separator))
        column = before.count(separator)
    else:
        return
    for cells in rows:
        if column < len(cells) and is_secret(cells[column][2], held, Place.PROSE):
            yield found(text, cells[column].span(2), held.kind)


def _rows(text: str, at: int, separator: str, separators: int) -> Iterator[list[re.Match[str]]]:
    cell = regex(rf" *([\"`]?)([^{separator}\r\n\0]*?)\1 *(?:[{separator}]|\r?\Z)")
    for _ in range(_ROWS if separators else 0):
        if not (line := regex(r"\r?(?:\n|\0,\0)((?:(?!\"\})[^\n\0]){1,600})").match(text, at)):
            return
        at = line.end()
        if line[1].count(separator) == separators:
            yield list(cell.finditer(text, *line.span(1)))
        elif "--" not in line[1]:  # the rule under the headings
            return


def _inserted(text: str, at: int) -> Iterator[list[re.Match[str]]]:
    values = regex(r"(?i)[^()]{0,300}\)\s*values").match(text, at)
    at = values.end() if values else len(text)
    for _ in range(_ROWS):
        if not (row := regex(r",?\s*\(((?:'[^'\0]{0,300}'|\w+\(\)|[^'()\0]){1,300})\)").match(text, at)):
            return
        at = row.end()
        yield list(regex(r"\s*(')?((?(1)[^']*|[^,']+))'?\s*,?").finditer(text, *row.span(1)))
