"""Secrets in a field called "value", where another field of the same object gives the name or says "sensitive"."""

import re
from collections.abc import Iterable, Iterator

from archive.redact.engine.rule import Finding, Rule, Trigger, any_of, raw_regex, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.shapes import is_words
from archive.redact.judging.values import judge, judged
from archive.redact.rules.names import holds
from archive.redact.rules.spans import NEXT_LINE, QUOTE, closes_string, element_value, value_at

_REACH = 1000
_GIVES = rf"(?:{QUOTE}? *(?::|=>?) *|>)"
_VALUE_FIELD = rf"(?<![\w/.])(?<!\w-)(?:(?:(?:[Pp]arameter|[Dd]efault|[Ss]tring|current)_?)?[Vv]alue{_GIVES}|content=)"
_FLAG = any_of(
    rf"(?:sensitive|secret|secure|masked){_GIVES}true",
    rf"type{_GIVES}{QUOTE}?(?:securestring|concealed|secret|password|encrypted|sensitive)\b",
    r"vault\.azure\.net/secrets/",
)

# What matters on the way from one field to another.
_LANDMARK = r"(?=[{}\n/<cklnvsmtKLNVSMT-])" + any_of(
    rf"(?P<value>[Vv]alue{_GIVES}|content=)",
    rf"(?i:name|key|variable|label|title){_GIVES}{QUOTE}?(?P<name>[\w./:@-]+(?: [\w-]+(?![\w=-])){{0,3}})",
    rf"(?P<flag>(?i:{_FLAG}))",
    r"(?P<opens>\{)",
    r"(?P<closes>\})",
    r"(?P<item>(?<=[\s\0:+-])- (?=\w+:)|/>|\n\r?\n|<[\w:]+ (?=[\w:-]+=))",
)


def _siblings(landmarks: Iterable[re.Match[str]], inward: str) -> tuple[list[re.Match[str]], bool]:
    """The names and flags in one direction, and whether the edge of the object was reached."""
    depth = 0
    siblings: list[re.Match[str]] = []
    for landmark in landmarks:
        if landmark.lastgroup in ("opens", "closes"):
            depth += 1 if landmark.lastgroup == inward else -1
        if depth < 0 or (not depth and landmark.lastgroup in ("item", "value")):
            return siblings, True
        if not depth and landmark.lastgroup in ("name", "flag"):
            siblings.append(landmark)
    return siblings, False


def _held_beside(text: str, start: int, end: int) -> Holds | None:
    for reach in (100, 400, _REACH):
        earlier = list(regex(_LANDMARK).finditer(text, max(start - reach, 0), start))
        siblings, is_whole = _siblings(reversed(earlier), "closes")
        if is_whole:
            break
    may_follow = not any(sibling["name"] for sibling in siblings) or regex(r"[\"\0] ?[,\n]").match(text, end)
    if may_follow and not text.startswith('">', end):  # which ends a tag
        siblings += _siblings(regex(_LANDMARK).finditer(text, end, end + _REACH), "opens")[0]
    named = next(filter(None, (holds(sibling["name"]) for sibling in siblings if sibling["name"])), None)
    return named or (Holds.PASSWORD if any(sibling["flag"] for sibling in siblings) else None)


def _in_value_field(text: str, at: int) -> Iterator[Finding | None]:
    field = regex(_VALUE_FIELD).search(text, max(at - 11, 0), at + 40)
    if not field or field.start() > at or closes_string(text, field.end()):
        return
    at = block.end() if (block := regex(rf"[>|][+-]?{NEXT_LINE}").match(text, field.end())) else field.end()
    if not (span := (element_value if field[0].endswith("e>") else value_at)(text, at)):
        return
    if judge(text[span[0] : span[1]], Holds.PASSWORD, Place.LITERAL) and (
        held := _held_beside(text, field.start(), span[1])
    ):
        is_code = span[0] == at and regex(r"[,;)]| [?|&]").match(text, span[1])
        is_label = is_words(value := text[span[0] : span[1]]) and not regex(r"[a-z-]+").fullmatch(value)
        yield judged(text, span, held, Place.DOUBTFUL if is_label else Place.CODE if is_code else Place.LITERAL)


_HINTS = (b"pass", b"pw", b"secret", b"token", b"cred", b"sensitive", b"secure", b"masked", b"concealed", b"encrypted")


def _is_hinted(raw: bytes, end: int) -> object:
    if not raw_regex(r"[\\\"':=>\s]*+(?![a-zA-Z][a-z]*+(?:[,;()]|\s\w|\.[A-Za-z]++[^\w]))(?:[^\s\"\\]{5}|[|>-])").match(
        raw, end - 1
    ):
        return False
    near = raw[max(end - _REACH, 0) : end + _REACH].lower()
    return any(hint in near for hint in _HINTS) or (b"key" in near and raw_regex(r"[\w -]key\b|key\d").search(near))


RULE = Rule(
    [
        *(
            Trigger("alue" + sign)
            for sign in (":", "=", " :", " =", "  ", '":', '" :', '\\":', "\\\\", "':", "' =>", ">")
        ),
        Trigger("content="),
    ],
    _in_value_field,
    _REACH,
    _REACH,
    _is_hinted,
)
