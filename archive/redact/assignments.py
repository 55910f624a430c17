"""Secrets known by the name that they stand under, in any syntax or in a sentence."""

from collections.abc import Iterator
from string import ascii_letters, digits

from archive.redact.names import Holds, holds
from archive.redact.prose import in_sentence
from archive.redact.rule import PASSWORD, TOKEN, Finding, Rule, Trigger, found, raw_regex, regex, run_start
from archive.redact.spans import GUTTER, QUOTE, bare_value, quoted_value
from archive.redact.values import Place, is_secret

_NAME = ascii_letters + digits + "_-"
_CLOSE = rf"{QUOTE}?\]?(?:\*\*)?"
_NEXT_LINE = rf"[ \t]*\r?(?:\n|\0,\0){GUTTER}"
_OPEN = rf"(?=[a-zA-Z@]?{QUOTE})"

# What may stand between a name and its value. The first that fits is taken.
_LINKS = {
    "pair": rf"{QUOTE}?,?(?:{_NEXT_LINE}|[ \t]*){QUOTE}?(?:Parameter)?[Vv]alue{QUOTE}? ?[:=] ?",
    "default": rf'" \{{(?:[^{{}}\0]{{0,160}}?)\bdefault *= *{_OPEN}',
    "typed": rf"(?:\??: ?[\w\[\]<>&'|?. ]{{3,24}}?| string|\[\d*\]) ?= ?(?:Field\((?:default=)?)?{_OPEN}",
    "below": rf"{_CLOSE} ?(?::(?: [>|][+-]?)?|= ?[(\\]?){_NEXT_LINE}(?![\w.-]+:(?:\s|\Z))",
    "fallback": rf"{QUOTE}?[\])]? ?(?:\|\||\?\?|\?:|or) ?{_OPEN}",
    "compared": rf"{_CLOSE} ?[=!]==? ?{_OPEN}",
    "equals": r"=(?![=> ])|:-",
    "assigned": rf"{_CLOSE}[ \t]*(?::?:=|=>|\?=|<-|:(?!:)|=(?!=))(?:\*\*)?[ \t]*",
    "argument": rf"(?:{QUOTE}, ?(?:default ?= ?)?|\(|{QUOTE}\)\.(?:fill|type|send_keys|sendKeys)\(){_OPEN}",
    "element": r"(?:\"?>|</key>\s*<string>|\">\s*<value>)\s*(?:<!\[CDATA\[)?(?=[^<\0]+(?:\]\]>)?</)",
    "column": rf"{_CLOSE}(?:[ \t]*\|[ \t]*|[ \t]+)",
}
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())

# Where a name and a value with only space between them are known to be a setting.
_SETTING = (
    r"(?:(?:\A|[\s\"'\0])(?:--?|(?:ENV|ARG|#define|setx?|setenv|set -[gxU]+|config(?:ure)? set) [\w./:@-]*)"
    r"|login \S+\s+(?:\d+\t\s*|[+-] *)?)\Z"
)


def _under_name(text: str, at: int) -> Iterator[Finding]:
    start = run_start(text, at, _NAME, 80)
    name = regex(r"-*([\w-]{1,120})").match(text, start)
    if not name or not (held := holds(name[1])):
        return
    span = _linked_value(text, name.span(1), held) or in_sentence(text, name.span(1), held)
    if span:
        yield found(text, span, PASSWORD if held is Holds.PASSWORD and "ecret" not in name[1].lower() else TOKEN)


def _linked_value(text: str, name: tuple[int, int], held: Holds) -> tuple[int, int] | None:
    if not (link := regex(_LINK).match(text, name[1])):
        return None
    how, before = link.lastgroup, text[max(name[0] - 60, 0) : name[0]]
    in_query = before.endswith(("?", "&")) and how == "equals"
    if how == "element":
        span, quoted = regex(r"[^<]*?(?=\s*(?:\]\]>)?</)").match(text, link.end()), True
        value = span.span() if span else None
    else:
        value = quoted_value(text, link.end())
        quoted = value is not None
        value = value or bare_value(text, link.end(), in_query=in_query)
    if not value:
        return None
    if in_query and text[name[0] : name[1]] == "key":
        held = Holds.TOKEN
    if how == "column":
        is_setting = regex(_SETTING).search(before) or text.endswith(("requirepass", "masterauth"), 0, name[1])
        place = Place.LITERAL if is_setting and (quoted or not text[value[0] : value[1]].isalpha()) else Place.PROSE
    elif how in ("argument", "below", "compared"):
        place = Place.PROSE
    elif quoted or how == "pair" or in_query:
        place = Place.LITERAL
    elif how == "equals" and (text[name[0] : name[1]].isupper() or before.endswith(("--", ";"))):
        place = Place.LITERAL
    else:
        place = Place.CODE
    return value if is_secret(text[value[0] : value[1]], held, place, quoted=quoted) else None


# Most mentions of a key or a pass have nothing after them that could be one, which the raw bytes show.
_LINKED = (
    r"[\w-]{0,30}+(?:\\+[nt]|[\\\"'`\]*:=>(,|?\s-]|[Vv]alue|</key>|<string>|\d{1,6}(?:\\t|\xe2\x86\x92)){1,60}+"
    r'(?![a-z_]{3,20}+[A-Z][a-z]{3}[A-Za-z]*+\W|[a-z]{1,12}+[_-][a-z_-]++\W|(?:[A-Z][a-z]{3,12}){2})[^\s"\\(.]{12}'
)
_SHAPES = bytes(
    ord("0" if chr(byte) in digits else "a" if chr(byte) in ascii_letters + "_+/=-" else " ") for byte in range(256)
)


def _may_hold_token(raw: bytes, end: int) -> object:
    shape = raw[end : end + 120].partition(b'"}')[0].translate(_SHAPES)
    mixed = b"a0" in shape and b"a" * 16 in shape.replace(b"0", b"a")
    return (mixed and shape.count(b"0a") > 1) or raw_regex(_LINKED).match(raw, end - 1)


def _may_hold_password(raw: bytes, end: int) -> object:
    link = r"[\w-]{0,30}+[\\\"'\]*`]*+(?:\s*[:=>(,|?](?! Test)|\s+(?:is|for|was|to|or|\{|value|\S{0,40}[\d\"'])|\\[tn]|u001b)"
    return raw_regex(link).match(raw, end - 1)


def _words(words: str, *endings: str) -> list[Trigger]:
    return [Trigger(word + ending, caseless=True) for word in words.split() for ending in endings or [""]]


_SIGNS = "=: \"'\\"
_ENDINGS = (*_SIGNS, *"_->(`*],\t12", "value", "string", "hex", "base", "data", "s=")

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
            *_words("auth creds jwt salt pepper bearer secrets _pat", *_SIGNS),
            *_words("credential authorization"),
            *_words("secret", " "),
        ],
        _under_name,
        gate=_may_hold_token,
    ),
)
