"""The codes that stand in for a second factor, listed under a heading such as "Recovery codes"."""

from collections.abc import Iterator

from archive.redact.engine.rule import SECRET, Row, Rows, Rule, found, regex
from archive.redact.judging.languages import LANGUAGES, spellings
from archive.redact.judging.lookalikes import lookalike
from archive.redact.judging.places import Place
from archive.redact.judging.randomness import randomness
from archive.redact.judging.shapes import is_words
from archive.redact.rules.sentences import triggers_for
from archive.redact.rules.spans import BREAK, GUTTER, LINE_END

_CODE = r"(?:[A-Za-z\d]{3,8}(?:-[A-Za-z\d]{3,8}){1,7}|[A-Za-z\d]{6,32}|\d{4} \d{4}(?: \d{4})?)"
_CODES = rf"(?:[ \t,;|\"'`*\[\]]*+(?:\d{{1,2}}[.)] +)?{_CODE}(?![\w-]))++[ \t,.|\"'`\]]*{LINE_END}"
_EMPTY_LINES = rf"(?:[ \t]*{BREAK}(?:{GUTTER}(?:```\w*)?(?=[\r\n\0]))?)++"


def _row_of_codes(text: str, at: int) -> Row | None:
    """The next line that is nothing but codes. A sentence or two may come before it."""
    for _ in range(4):
        line = regex(rf"(?:{GUTTER})??(?:- )?({_CODES})").match(text, at)
        codes = list(regex(rf"{_CODE}(?![\w-])").finditer(text, *line.span(1))) if line else []
        if line and 2 * sum(_is_code(code[0]) for code in codes) > len(codes):
            return line.end(), [found(text, code.span(), SECRET) for code in codes]
        if not (skipped := regex(rf"[^\r\n\0]*+{_EMPTY_LINES}").match(text, at)):
            break
        at = skipped.end()
    return None


def _is_code(word: str) -> bool:
    return (not is_words(word.replace(" ", "")) or randomness(word) > 4) and not lookalike(word, Place.LITERAL)


def _under_heading(text: str, at: int) -> Iterator[Rows]:
    if heading := regex(rf"{_HEADING}s?(?:[^\r\n\0:=]{{0,80}}[:=])?").match(text, at):
        yield Rows(heading.end(), _row_of_codes)


_HEADINGS = spellings(language.codes for language in LANGUAGES)
_HEADING = f"(?i:{'|'.join(_HEADINGS)})"

RULE = Rule(triggers_for(_HEADINGS), _under_heading)
