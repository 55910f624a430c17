"""Secrets known by the name that they stand under, in any syntax or in a sentence."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from archive.redact.names import Holds, holds
from archive.redact.prose import in_prose, in_sentence
from archive.redact.rule import Finding, Rule, Trigger, found, raw_regex, regex, run_start
from archive.redact.spans import LINE_END, NEXT_LINE, QUOTE, bare_value, element_value, quoted_value
from archive.redact.tables import in_column
from archive.redact.values import Place, is_secret

_NAME = ascii_letters + digits + "_-"
_CLOSE = rf"{QUOTE}?\]?(?:\*\*)?"
_OPEN = rf"(?=[a-zA-Z@]?{QUOTE})"

# What may stand between a name and its value. The first that fits is taken.
_LINKS = {
    "pair": rf"{QUOTE}?,?(?: ?{QUOTE}[Tt]ype{QUOTE}: ?{QUOTE}\w+{QUOTE},)?(?:{NEXT_LINE}|[ \t]*){QUOTE}?(?:Parameter)?[Vv]alue{QUOTE}? ?[:=] ?",
    "default": rf'" \{{(?:[^{{}}]{{0,160}}?)\bdefault *= *{_OPEN}',
    "typed": rf"(?:\??: ?[\w\[\]<>&'|?. ]{{3,24}}?(?: get\(\))?| string|\[\d*\]) ?= ?(?:Field\((?:default=)?)?{_OPEN}",
    "below": rf"{_CLOSE} ?(?::(?: [>|][+-]?)?{NEXT_LINE}(?:- )?(?=[^\s\0]{{1,8192}}(?<!:){LINE_END})|= ?[(\\]?{NEXT_LINE}{_OPEN})",
    "fallback": rf"{QUOTE}?[\])]? ?(?:\|\||\?\?|\?:|or) ?{_OPEN}",
    "compared": rf"{_CLOSE} ?[=!]==? ?{_OPEN}",
    "equals": r"=(?![=> ])|:-",
    "assigned": rf"{_CLOSE}[ \t]*(?::?:=|=>|\?=|<-|:(?!:)|=(?!=))(?:\*\*)?[ \t]*(?:\[(?:{NEXT_LINE})?{_OPEN})?",
    "argument": rf"(?:{QUOTE}, *(?:default ?= ?)?|\(|{QUOTE}\)(?: \{{ |\.(?:fill|type|send_keys|sendKeys)\()){_OPEN}",
    "element": rf"(?:\"?(?: \w+=\"[^\"\n]{{0,200}}\")?>|</key>(?:{NEXT_LINE})?<string>|\"[^<>\n]{{0,40}}>(?:{NEXT_LINE})?<value>)\s*(?:<!\[CDATA\[)?(?=[^<\0]+</)",
    "column": rf"{_CLOSE}(?:[ \t]*(?:\||\.{{4,}}|->)[ \t]*| - |[ \t]+)",
}
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())

# Where a name and a value with only space between them are known to be a setting.
_SETTING = (
    r"(?:(?:\A|[\s\"'\0])(?:--?|(?:ENV|ARG|#define|setx?|setenv|set -[gxU]+|config(?:ure)? set) [\w./:@-]*)"
    r"|login \S+\s+(?:\d+\t\s*|[+-] *)?)\Z"
)


def _under_name(text: str, at: int) -> Iterator[Finding]:
    match = regex(r"-*([\w-]{1,120})").match(text, run_start(text, at, _NAME, 80))
    if not match or not (held := holds(_with_qualifier(text, match))):
        return
    name = match.span(1)
    if span := _linked_value(text, name, held) or in_sentence(text, name, held):
        yield found(text, span, "secret" if "secret" in match[1].lower() else held.kind)
    else:
        yield from in_column(text, name, held)


def _with_qualifier(text: str, name: re.Match[str]) -> str:
    """In a sentence, "API key" and "cache key" are names too."""
    if name[0].lower() not in ("key", "token"):
        return name[1]
    qualifier = regex(r"[A-Za-z]+ \Z").search(text, max(name.start() - 16, 0), name.start())
    if qualifier and qualifier[0] in ("my ", "the ", "our ") and text.startswith(" is ", name.end()):
        return "api " + name[1]
    return qualifier[0] + name[1] if qualifier else name[1]


def _linked_value(text: str, name: tuple[int, int], held: Holds) -> tuple[int, int] | None:
    if not (link := regex(_LINK).match(text, name[1])):
        return None
    label, before = text[name[0] : name[1]], text[max(name[0] - 60, 0) : name[0]]
    if _is_no_link(link, label, before):
        return None
    in_query = link[0] == "=" and before.endswith(("?", "&"))
    if link.lastgroup == "element":
        quoted = element_value(text, link.end())
    else:
        quoted = quoted_value(text, link.end())
    if not (span := quoted or bare_value(text, link.end(), in_query=in_query)):
        return None
    if in_query and label == "key":
        held = Holds.TOKEN
    elif link.lastgroup == "column" and not before.endswith("-"):
        held = in_prose(text, name, held)
    value = text[span[0] : span[1]]
    if link.lastgroup == "column":
        is_setting = regex(_SETTING).search(before) or label in ("requirepass", "masterauth")
        place = Place.LITERAL if is_setting and (quoted or not value.isalpha()) else Place.PROSE
    elif link.lastgroup in ("argument", "below", "compared"):
        place = Place.PROSE
    elif quoted or in_query or link.lastgroup == "pair" or (value.isdigit() and link[0][0] in '"\0') or (link.lastgroup == "equals" and (label.isupper() or before.endswith(("--", ";")))):
        place = Place.LITERAL
    elif link[0] == ": " and regex(LINE_END).match(text, span[1]):
        place = Place.SETTING
    else:
        place = Place.CODE
    return span if is_secret(value, held, place, quoted=bool(quoted)) else None


def _is_no_link(link: re.Match[str], label: str, before: str) -> bool:
    if link.lastgroup == "argument" and link[0][1:2] == ",":  # it may be the next in a list of names
        return not regex(rf"(?:\(\s*{QUOTE}[\w.#\[=]*|--)\Z").search(before)
    in_arn = label == "secret" and link[0] == ":" and before.endswith(":")
    return (
        in_arn
        or before.endswith("::")
        or (link[0] == ":" and before.endswith("/") and link.string[link.end() :][:1].isdigit())
    )


# Most mentions of a key or a pass have nothing after them that could be one, which the raw bytes show.
_LINKED = (
    r"[\w-]{0,30}+(?:\\+[nt]|[\\\"'`\]*:=>(,|?\s-]|[Vv]alue|</key>|<string>|\d{1,6}(?:\\t|\xe2\x86\x92)){1,60}+"
    r'(?![a-z_]{3,20}+[A-Z][a-z]{3}[A-Za-z]*+\W|[a-z]{1,12}+[_-][a-z_-]++\W|(?:[A-Z][a-z]{3,12}){2})[^\s"\\(.]{12}'
)
_SHAPES = bytes.maketrans((digits + ascii_letters + "_+/=-").encode(), b"0" * 10 + b"a" * 26 + b"A" * 26 + b"_" * 5)
_RUNS = bytes.maketrans(b"0A_", b"aaa")


def _may_hold_token(raw: bytes, end: int) -> object:
    shape = raw[end : end + 160].partition(b'"}')[0].translate(_SHAPES)
    if b"a" * 16 in shape.translate(_RUNS):
        ragged = shape.count(b"0a") + shape.count(b"0A") + shape.count(b"aAA") + shape.count(b"AaA")
        if ragged > 1:
            return True
    return raw_regex(_LINKED).match(raw, end - 1)


def _may_hold_password(raw: bytes, end: int) -> object:
    link = r"[\w-]{0,30}+[\\\"'\]*`]*+(?:\s*[:=>(,|?](?! Test)|s |\s+(?:is|for|was|to|or|\{|value|\w+-\w+-|\S{0,40}[\d\"'])|\\[tn]|u001b)"
    return raw_regex(link).match(raw, end - 1)


def _words(words: str, *endings: str) -> list[Trigger]:
    return [Trigger(word + ending, caseless=True) for word in words.split() for ending in endings or [""]]


_SIGNS = "=: \"'\\"
_ENDINGS = (
    *_SIGNS,
    *"_-<>(`*],\t\r\n12",
    "value",
    "string",
    "hex",
    "base",
    "data",
)
_LISTS = ("=", ":\n", ":\\n", ':"', '\\\\\\": [', '": [', '\\": [')  # "tokens" alone is in every record's usage

RULES = (
    Rule(_words("passw passphrase passcode kennwort contrasena wachtwoord"), _under_name),
    Rule(
        [*_words("secret", *_ENDINGS), *_words("pass pwd", *_SIGNS, "_", ">"), *_words("pw psk senha", *_SIGNS)],
        _under_name,
        gate=_may_hold_password,
    ),
    Rule(
        [
            *_words("token key", *_ENDINGS),
            *_words("tokens keys", *_LISTS),
            *_words("auth", "("),
            *_words("auth creds jwt salt pepper bearer secrets _pat", *_SIGNS),
            *_words("credential authorization"),
            *_words("secret", " "),
        ],
        _under_name,
        gate=_may_hold_token,
    ),
)
