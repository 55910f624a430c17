"""Secrets listed under one heading, however many: under a name such as `api_keys`, or in a Kubernetes Secret."""

from collections.abc import Iterator
from dataclasses import dataclass

from archive.redact.engine.rule import Row, Rows, Rule, Trigger, followed_by, regex
from archive.redact.judging import vocabulary
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.randomness import words
from archive.redact.judging.shapes import is_words
from archive.redact.judging.values import judged
from archive.redact.rules.spans import (
    BREAK,
    LINE_END,
    LINE_NUMBER,
    NEXT_LINE,
    QUOTE,
    REST_OF_LINE,
    Span,
    line_start,
)

_INDENT = rf"{LINE_NUMBER}?([+-]?[ \t]*(?:[-*] +|\d{{1,4}}\. )?)"
_LINE = rf"[ \t]*{BREAK}{_INDENT}({REST_OF_LINE})"
_ENTRY = r"(?:[\"']?([\w./@-]+)[\"']? ?[:=] +)?([\"'`]?)([^\s\"'`]+?)\2,?(?:[ \t]+(?:#|//).*)?[ \t]*"
_ITEM_LINE = rf"(?=[\"']|[^\s\]}})]++(?:[ \t]+#.*)?[ \t]*\Z){_ENTRY}"
_BASE64_ENTRY = rf'{NEXT_LINE}"?[\w.-]+"?: "?[A-Za-z\d+/]{{8,}}+[="\r\n\0]'
_ITEM = rf"[ ,;]*(?:{NEXT_LINE})?(?:{QUOTE}([\w.@-]+){QUOTE} ?: ?)?({QUOTE}?)([^\s,;\"'`\0\]}})]++)\2"


@dataclass(frozen=True)
class _Indented:
    """Reads the lines that are indented further than their heading, as in YAML or in formatted JSON."""

    indent: int
    held: Holds
    all_secret: bool = False  # also the entries that have names of their own
    in_brackets: bool = False  # then an item need not be indented

    def __call__(self, text: str, at: int) -> Row | None:
        if not (line := regex(_LINE).match(text, at)):
            return None
        is_outdented = len(line[1]) <= self.indent and line[2] and not line[2].startswith("#")
        if is_outdented and not (self.in_brackets and regex(_ITEM_LINE).fullmatch(line[2])):
            return None
        if self.indent < 0 and line[2].startswith("["):  # the next section
            return None
        entry = regex(_ENTRY).fullmatch(text, *line.span(2))
        if not entry or (entry[1] and not self.all_secret and not _may_name_secret(entry[1], self.held)):
            return line.end(), []
        is_certain = self.all_secret or not (is_words(entry[3]) or (entry[1] and self.held is Holds.PASSWORD))
        finding = judged(text, entry.span(3), self.held, Place.LITERAL if is_certain else Place.DOUBTFUL)
        return line.end(), [finding] if finding else []


@dataclass(frozen=True)
class _Inline:
    """Reads items with commas between them."""

    held: Holds
    all_secret: bool = False

    def __call__(self, text: str, at: int) -> Row | None:
        item = regex(_ITEM).match(text, at)
        if not item or not (item[2] or regex(r"\S").match(text, at)):
            return None
        if item[1] and not self.all_secret and not _may_name_secret(item[1], self.held):
            return item.end(), []
        finding = judged(text, item.span(3), self.held, Place.DOUBTFUL if is_words(item[3]) else Place.LITERAL)
        return item.end(), [finding] if finding else []


def _may_name_secret(key: str, held: Holds) -> bool:
    """Under "keys" alone, entries with names are as often the parts of a public key."""
    return held is not Holds.PERHAPS_KEY and vocabulary.ABOUT.isdisjoint(words(key)[-1:])


def _indent(text: str, at: int) -> int:
    """The indentation of the line in which `at` stands."""
    lead = regex(_INDENT).match(text, line_start(text, at))
    return len(lead[1]) if lead else 0


def listed_under(text: str, name: Span, held: Holds) -> Rows | None:
    """The list that a name is given. Only a name in the plural is taken to head entries with names of their own."""
    if text[name[1] - 1] not in "sS" or not regex(r"(?i)(?:key|token|secret|password)s\Z").search(text, *name):
        dashes = regex(rf":(?={NEXT_LINE}(?:- |(?<=- )))").match(text, name[1])
        return Rows(dashes.end(), _Indented(_indent(text, name[0]), held)) if dashes else None
    if text.endswith("[", 0, name[0]) and regex(rf"\]{LINE_END}").match(text, name[1]):  # a section of TOML or INI
        return Rows(name[1] + 1, _Indented(-1, held))
    if below := regex(rf"{QUOTE}? ?[:=] ?([\[{{(]?)(?=[ \t]*{BREAK})").match(text, name[1]):
        return Rows(below.end(), _Indented(_indent(text, name[0]), held, in_brackets=bool(below[1])))
    inline = regex(rf"{QUOTE}? ?[:=] ?(?:[\[{{(]|{QUOTE}?(?=[^\s,;\"'\0]{{8,}}[,;]))").match(text, name[1])
    return Rows(inline.end(), _Inline(held)) if inline else None


def _in_kubernetes_secret(text: str, at: int) -> Iterator[Rows]:
    """`kubectl` prints the kind after the data, which may be far below. Then the values must be in base64."""
    parts = [match.start() for match in regex(r"apiVersion|\n[^\n]{0,12}---").finditer(text)]
    first = max((start for start in parts if start <= at), default=0)
    last = min((start for start in parts if start > at), default=len(text))
    kind = regex(rf"kind{QUOTE}?: ?{QUOTE}?(\w+)").search(text, first, last)
    if kind and kind[1].lower() != "secret":
        return
    for data in regex(rf"(?<!\w)(data|stringData){QUOTE}?:[ \t]*(\{{?)").finditer(text, first, last):
        if not kind and not regex(_BASE64_ENTRY).match(text, data.end()):
            continue
        if regex(BREAK).match(text, data.end()):
            yield Rows(data.end(), _Indented(_indent(text, data.start()), Holds.PASSWORD, data[1] == "data"))
        elif data[2]:
            yield Rows(data.end(), _Inline(Holds.PASSWORD, all_secret=True))


_FIELDS = ("kind:", 'kind":', "kind\\", "apiVersion")
_SAYS_SECRET = r"[\\\"]*:? ?[\\\"']*(?:[Ss]ecret|v1(?:[^a-z]|\\[nrt]|\w+/\S+:)+data)"

RULE = Rule(map(Trigger, _FIELDS), _in_kubernetes_secret, 8000, 8000, followed_by(_SAYS_SECRET))
