"""Secrets known by the name that they stand under: in any syntax, in a sentence or in a table."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from archive.redact.engine.rule import SECRET, Finding, Rule, Trigger, any_of, found, raw_regex, regex, run_start
from archive.redact.rules.links import linked_value
from archive.redact.rules.names import holds
from archive.redact.rules.prose import said_after, said_before
from archive.redact.rules.tables import in_column
from archive.redact.secrets import Confidence

_NAME = ascii_letters + digits + "_-"
_OF_A_THING = r'(?:checksum/|(?:resource|data) "|"\w+::\w+::)\Z'  # what follows names a resource or its type


def _under_name(text: str, at: int) -> Iterator[Finding]:
    match = regex(r"-*+([\w-]{1,100}+)(?![\w-])").match(text, run_start(text, at, _NAME, 101))
    if not match or not (held := holds(_with_qualifier(text, match))):
        return
    name = match.span(1)
    if text.endswith(("/", '"', ":"), 0, name[0]) and regex(_OF_A_THING).search(text, max(name[0] - 60, 0), name[0]):
        return
    kind = SECRET if SECRET in match[1].lower() else held.kind
    if span := said_before(text, name, held):
        yield found(text, span, kind, Confidence.DOUBTFUL)
    if span := linked_value(text, name, held):
        yield found(text, span, kind)
    elif span := said_after(text, name, held):
        yield found(text, span, kind, Confidence.DOUBTFUL)
    else:
        yield from in_column(text, name, held)


def _with_qualifier(text: str, name: re.Match[str]) -> str:
    """In a sentence, "API key" and "cache key" are names too."""
    if name[0].lower() not in ("key", "token"):
        return name[1]
    qualifier = regex(r"[A-Za-z]+ \Z").search(text, max(name.start() - 16, 0), name.start())
    if qualifier and qualifier[0].lower() in ("my ", "the ", "our ") and text.startswith(" is ", name.end()):
        return "api " + name[1]
    return qualifier[0] + name[1] if qualifier else name[1]


# The gates. Most mentions of a key or a pass have nothing after them that could be one, as the raw bytes show.
_SOME_LINK = any_of(
    r"\\+[nt]", r"[\\\"'`\[\]*:=>(,|?\s-]", r"[Vv]alue|</key>|<string>|\xe2\x94\x82", r"\d{1,6}(?:\\t|\xe2\x86\x92)"
)
_IDENTIFIER = any_of(
    r"[a-z_]{3,20}+(?:[A-Z][a-z]{2,20}+)++\W", r"[a-z]{1,12}+[_-][a-z_-]{1,80}+\W", "(?:[A-Z][a-z]{3,12}){2}"
)
_TOKEN_FOLLOWS = rf'[\w-]{{0,30}}+{_SOME_LINK}{{1,60}}+(?!{_IDENTIFIER})[^\s"\\(]{{12}}'
_PASSWORD_FOLLOWS = r"[\w-]{0,30}+[\\\"'\]*`]{0,20}+" + any_of(
    r"\s{0,80}(?:[:=>(,|?](?! Test)|\xe2\x94\x82|->)",
    r"\s{1,80}(?:is|for|was|to|or|\{|value|\w{1,20}-\w{1,20}-|\S{0,40}[\d\"'])",
    r"s |[tn]|u001b",
)
_SHAPES = bytes.maketrans((digits + ascii_letters + "_+/=-").encode(), b"0" * 10 + b"a" * 26 + b"A" * 26 + b"_" * 5)
_RUNS = bytes.maketrans(b"0A_", b"aaa")


def _may_hold_token(raw: bytes, end: int) -> object:
    shape = raw[end : end + 160].partition(b'"}')[0].translate(_SHAPES)
    if b"a" * 16 in shape.translate(_RUNS) and sum(map(shape.count, (b"0a", b"0A", b"aAA", b"AaA"))) > 1:
        return True
    return raw_regex(_TOKEN_FOLLOWS).match(raw, end - 1)


def _may_hold_password(raw: bytes, end: int) -> object:
    return raw_regex(_PASSWORD_FOLLOWS).match(raw, end - 1)


def _words(words: str, *endings: str) -> list[Trigger]:
    return [Trigger(word + ending, caseless=True) for word in words.split() for ending in endings or [""]]


# Hyperscan compiles many literals faster than a few patterns, so the ways that a name can end are spelled out.
_SIGNS = "=: \"'\\"
_ENDINGS = (*_SIGNS, *"_-<>(`*],\t\r\n12", "value", "string", "hex", "base", "data", "live", "prod")
_LISTS = ("=", ":\n", ":\r", ":\\", ':"', '": [', '\\": [')  # "tokens" alone is in every record's usage

RULES = (
    Rule(_words("passw passphrase passcode kennwort contrasena wachtwoord"), _under_name),
    Rule(
        [*_words("secret", *_ENDINGS), *_words("pass pwd", *_SIGNS, *"_>`*,\t"), *_words("pw psk senha", *_SIGNS)],
        _under_name,
        gate=_may_hold_password,
    ),
    Rule(
        [
            *_words("token key", *_ENDINGS),
            *_words("tokens keys", *_LISTS),
            *_words("auth creds jwt salt pepper bearer secrets _pat -pat", *_SIGNS),
            *(Trigger("Pat" + sign) for sign in _SIGNS),
            *_words("apikey credential authorization auth( otp_seed mfa_seed wallet_seed"),
            *_words("secret", " "),
        ],
        _under_name,
        gate=_may_hold_token,
    ),
)
