"""Secrets in a column whose heading names them, in any number of rows: CSV, Markdown, a database's output, SQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from archive.redact.engine.rule import Finding, Row, Rows, Rule, Trigger, any_of, raw_regex, regex
from archive.redact.judging.languages import LANGUAGES, spellings
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.shapes import is_words
from archive.redact.judging.values import judged
from archive.redact.rules.names import holds
from archive.redact.rules.sentences import pattern_of
from archive.redact.rules.spans import BREAK, LINE_NUMBER, REST_OF_LINE, Span, line_start

_ALIGNED = "  "  # stands for any run of two spaces or more
_SEPARATORS = ("|", "\t", ";", ",", _ALIGNED)
_HEADING = r"[ \"'`*]*(?:[\w#@./%?\x80-\xff-]+(?: [\w./#\x80-\xff-]+){0,4}(?: \([\w %/]+\))?|count\(\*\))?[ \"'`*]*"
_ACCOUNTS = r"(?i)user|login|mail|account|name|host|url|\bid\b"
_LEAD = rf"(?:{LINE_NUMBER}(?<!\|))?[+-]?"
_LINE = rf"{BREAK}({REST_OF_LINE})"
_RULER = rf"{LINE_NUMBER}?(?=[^A-Za-z\d]*+\Z).*?(?:--|==|\xe2\x94[\x80\x81]|\xe2\x95\x90).*"
_REACH = 3000  # how much of a line of headings is read on each side
_PATIENCE = 6  # lines in a row that may have another number of cells, as rulers and wrapped cells do


@dataclass(frozen=True)
class _Column:
    """Reads one cell of each row."""

    separator: str
    cells: int
    number: int
    offset: int  # of the heading in its line, for aligned rows that have empty cells
    lead: bool  # the lines begin with a number or a diff's sign
    held: Holds
    words: Place  # the place of a cell that holds mere words

    def __call__(self, text: str, at: int) -> Row | None:
        for _ in range(_PATIENCE):
            if not (line := regex(_LINE).match(text, at)):
                return None
            at = line.end()
            if (cell := self._cell(text, *line.span(1))) or at == len(text):
                return at, in_cell(text, cell, self.held, self.words) if cell else []
            if not line[1].strip(" ") and self.separator in ("|", _ALIGNED):
                return None
        return None

    def _cell(self, text: str, start: int, end: int) -> Span | None:
        if self.lead and (lead := regex(_LEAD).match(text, start, end)):
            start = lead.end()
        if regex(_RULER).fullmatch(text, start, end):
            return None
        cells = _cells(text, start, end, self.separator)
        if len(cells) == self.cells:
            return cells[self.number]
        if self.separator == _ALIGNED:
            if len(cells) == self.cells + 1 and text[slice(*cells[0])].isdigit():  # the index of a data frame
                return cells[self.number + 1]
            return next((cell for cell in cells if cell[0] - start == self.offset), None)
        return None


@dataclass(frozen=True)
class _Inserted:
    """Reads one value of each row of an INSERT."""

    number: int
    held: Holds

    def __call__(self, text: str, at: int) -> Row | None:
        between = rf"(?:[\s,]|{BREAK}{_LEAD})*?"
        if not (row := regex(rf"{between}\(((?:'[^'\0]*+'?|\([^()\0]*\)|[^'()\0])*+)(?:\)|\Z)").match(text, at)):
            return None
        values = list(regex(r"\s*((?:'[^']*'|\([^()]*\)|[^,'(])+),?").finditer(text, *row.span(1)))
        value = values[self.number].span(1) if self.number < len(values) else (0, 0)
        quoted = regex(r"(?:\w+\()?N?'((?:[^']|'')*)'").match(text, *value)
        return row.end(), in_cell(text, quoted.span(1), self.held, Place.LITERAL) if quoted else []


def _cells(text: str, start: int, end: int, separator: str) -> list[Span]:
    """The cells of a line, without the space and the quotes around each."""
    if separator == _ALIGNED:
        return [cell.span() for cell in regex(r"\S+(?: \S+)*").finditer(text, start, end)]
    between = " \\| |(?<![^ ])\\||\\|(?![^ ])" if separator == "|" and " | " in text[start:end] else f"[{separator}]"
    cell = regex(rf" *?(?:([\"'`])((?:(?!\1).|\1\1)*)\1| *(.*?)) *?({between}|\Z)")
    cells = []
    while match := cell.match(text, start, end):
        cells.append(match.span(2 if match[1] else 3))
        if not match[4]:
            break
        start = match.end()
    return cells


def in_cell(text: str, cell: Span, held: Holds, words: Place) -> list[Finding]:
    value = text[cell[0] : cell[1]]
    place = Place.DOUBTFUL if " " in value else words if is_words(value) else Place.LITERAL
    finding = judged(text, cell, held, place)
    return [finding] if finding else []


def _under_heading(text: str, at: int) -> Iterator[Rows]:
    if not (line := regex(r"[^\r\n\0]*").match(text, at)):
        return
    if statement := regex(r"(?i)(?:insert into|(copy)) \S+\s*\(([^()]*)\Z").search(text, max(at - 2000, 0), at):
        yield from _under_statement(text, statement.start(2), is_copy=bool(statement[1]))
        return
    start, end = line_start(text, at), line.end()
    if nested := regex(r'.*": ?"').match(text, start, at):  # the first line of a string in JSON
        start = nested.end()
    first = lead.end() if (lead := regex(_LEAD).match(text, start)) else start
    heading = text[first:end]
    separator = next((sign for sign in _SEPARATORS if sign in heading.strip(" ")), _ALIGNED)
    cells, below = _cells(text, first, end, separator), regex(_LINE).match(text, end)
    if not below or not all(regex(_HEADING).fullmatch(text, *cell) for cell in cells):
        return
    ruler = below[1] if regex(_RULER).fullmatch(below[1]) else ""
    if not ruler and not _is_plain_heading(
        heading, separator, text[line_start(text, max(start - 1, 0)) : start], below[1]
    ):
        return
    # In Markdown and in translations, a column may be about passwords without holding any.
    is_markdown = "|" in ruler and "+" not in ruler[2:]
    is_data = regex(_ACCOUNTS).search(heading) and ", " not in heading and not is_markdown
    for number, cell in enumerate(cells):
        if cell[1] > at and (held := held_under(text[cell[0] : cell[1]])):
            words = Place.LITERAL if is_data and number else Place.DOUBTFUL
            yield Rows(end, _Column(separator, len(cells), number, cell[0] - first, first > start, held, words))


def held_under(heading: str) -> Holds | None:
    return Holds.PASSWORD if regex(pattern_of("passwords")).fullmatch(heading) else holds(heading)


def _is_plain_heading(heading: str, separator: str, above: str, below: str) -> bool:
    """Whether a line with no ruler under it begins a table, and is not code or one of the table's rows."""
    if separator not in heading.strip(" ") or (separator not in below.strip(" ") and len(below) < 1000):
        return False
    if separator == _ALIGNED:
        is_capitalised = regex(r"[^a-z\"']+|(?: *+[A-Z]\w*+(?: \w++)*+)+ *").fullmatch(heading)
        return bool(is_capitalised or (regex(r"[\w ]+").fullmatch(heading) and regex(_ACCOUNTS).search(heading)))
    is_code = heading.strip(" ").endswith((",", ";", "|")) or heading.strip(" ").startswith("|")
    is_row = above.count(separator) == below.count(separator) and regex(r"\d|[A-Z]_").search(heading)
    return not (is_code or is_row)


def _under_statement(text: str, at: int, *, is_copy: bool) -> Iterator[Rows]:
    if not (rest := regex(r"(?i)([^()]*)\)\s*(?:values|from stdin;)").match(text, at)):
        return
    names = rest[1].split(",")
    lead = regex(rf"{LINE_NUMBER}|[+-]").match(text, line_start(text, at)) is not None
    for number, held in enumerate(map(holds, names)):
        if held and is_copy:
            yield Rows(rest.end(), _Column("\t", len(names), number, 0, lead, held, Place.LITERAL))
        elif held:
            yield Rows(rest.end(), _Inserted(number, held))


# The prefilter: a heading ends here, and the next line has the same separator or is a ruler.
# Or a statement's columns go on.
_QUOTES = r"(?:\\*+[\"'`]|\*)*"
_SEPARATOR = r"(?:[,;|\t]|\\+t|\xe2\x94[\x82\x83]|  )"
_CELL = r"(?:[\w#@./%?()*'` \x80-\xff-]|\\*+\"(?!, ?\"[ +-]|\})){0,60}?"
_NEXT_LINE = r"(?:\r?\n|(?:\\+r)?\\+n|\", ?\")"
_ROW = r'(?:[^\n\\]|\\+[t"])*?'
_LETTER = r"[\w\x80-\xe1\xe3-\xff-]"  # but not the first byte of an arrow or of a box's line
_MORE_HEADINGS = rf" ?({_SEPARATOR})(?>{_CELL}\1)*+(?>{_CELL}{_NEXT_LINE}){_ROW}(?:\1|--|\xe2\x94|\Z)"
_MORE_COLUMNS = r"[\w\s,`\"\\]{0,2000}+\)(?:\s|\\n)*(?i:values|from stdin)"
_AFTER_FIRST = rf"{_LETTER}*+{_QUOTES}" + any_of(_MORE_HEADINGS, rf" *{_NEXT_LINE}{_ROW}---", _MORE_COLUMNS)
_AFTER_OTHER = rf"{_AFTER_FIRST}|{_LETTER}*+{_QUOTES} *{_NEXT_LINE}{_ROW}(?:\w[\\\"']* ?{_SEPARATOR}|\Z)"
_BACKWARDS = (
    r"(?:[\w-]++(?: [\w-]++){0,2}|(?:[A-Za-z]*+[\x80-\xbf]{1,2}[\xc3-\xe1\xe3-\xef])++[A-Za-z]*+)"  # the heading
    r"[\\\"'`*]*?"
    # A separator, or the start of the line.
    r"(?:( ?[,;|\t\x82\x83]|(?<=t)\\|  ++(?!n\\)\w)|(?<=n)\\|  | ?(?:n\\|\n|\"\\* ?:|[+-]\"|:\d))"
)


def _may_be_heading(raw: bytes, end: int) -> object:
    """Triggers end a little past the word, so this steps back into it."""
    end -= 3
    before = raw_regex(_BACKWARDS).match(raw[end - (raw[end] >= 0xC0) : end - 60 : -1]) if end >= 60 else None
    if end >= 60 and not before:
        return False
    if not any(raw.find(sign, end, end + _REACH) >= 0 for sign in (b"\\n", b"\n", b'",', b")")):
        return False
    return raw_regex(_AFTER_FIRST if before and not before[1] else _AFTER_OTHER).match(raw, end, end + _REACH)


_AFTER = (",", ";", "|", " |", "\t", "  ", " \xe2", "\r", "\n", "\\", '",', "`", ")")
_WORDS = (" pass", "pwd", "secret", "token", "key", "credential")
_PASSWORDS = ("passw", ",pass", *spellings(language.passwords for language in LANGUAGES))

RULE = Rule(
    [Trigger(word, caseless=True) for word in (*_PASSWORDS, *map("".join, product(_WORDS, _AFTER)))],
    _under_heading,
    _REACH,
    _REACH,
    _may_be_heading,
)
