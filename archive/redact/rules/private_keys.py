"""Private keys, line by line, so that numbering, diff signs and quoting around the lines stay."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from archive.redact.engine.rule import Finding, Rule, Trigger, regex, run_start
from archive.redact.judging.randomness import looks_random
from archive.redact.rules.spans import GUTTER, Span
from archive.redact.secrets import Confidence

_LONGEST = 14 << 10
_BASE64 = ascii_letters + digits + "+/"
_LINE = r"[A-Za-z0-9+/]{20,}+={0,2}"

# Between two lines of a key: quotes, escapes, a line number, a file's or a log's prefix, but no sentence.
_BETWEEN = r"(?:(?!-----|[a-z] [a-z]+ [a-z])[^\x02]){0,100}"
_HEADER = r"(?:Proc-Type|DEK-Info): [\w,-]+|(?:Version|Comment): (?:(?![\w+/]{60})[^\n\0]){0,200}"
_HEADERS = rf"(?:[^\n]{{0,24}}?(?:{_HEADER})|\s){{0,12}}+"
_LAST_LINE = rf"[\s\0\"',+\\]{{1,24}}?{GUTTER}[\"']?([A-Za-z0-9+/]{{2,19}}={{0,2}})(?=[\r\n\0\"'\\ ])"

# How the body begins in each format, for a key that is shown without its first line.
_OPENINGS = (
    "b3BlbnNzaC1rZXktdjE",  # OpenSSH
    "IBAAKCAQ",  # PKCS #1, 2048 bits
    "IBAAKCAg",
    "IBAAKCAY",
    "IBAAKBgQ",
    "IBADANBgkqhkiG9w0BAQEFAAS",  # PKCS #8, RSA
    "MC4CAQAwBQYDK2V",  # PKCS #8, Ed25519 and X25519
    "MIGHAgEAMBMGByqGSM49",  # PKCS #8, P-256
    "MIGTAgEAMBMGByqGSM49",
    "MHcCAQEEI",  # SEC 1
    "MHQCAQEEI",
    "MIGkAgEBBD",
)


def _by_armour(text: str, at: int) -> Iterator[Finding]:
    label = text[max(at - 30, 0) : at]
    armour = regex(r"PRIVATE.KEY(?:.BLOCK)? ?-{0,5}|Private-Lines: \d+|Static key V1-----").match(text, at)
    if not armour:
        return
    if end := regex(r"-{4,5} ?END[ +][\w +]*\Z").search(label):
        lines = _lines_before(text, at - len(label) + end.start())
    elif "BEGIN" in label or armour[0].startswith("Private-"):
        headers = regex(_HEADERS).match(text, armour.end())
        lines = _lines_from(text, headers.end() if headers else armour.end())
        if lines and "PRIVATE" in armour[0] and regex("[0-9a-f]+").fullmatch(text, *lines[0]):
            return  # a hash, in code that names the armour
    else:
        return
    yield from _findings(text, lines)


def _by_opening(text: str, at: int) -> Iterator[Finding]:
    if "PRIVATE" not in text[max(at - 60, 0) : at]:
        yield from _findings(text, _lines_from(text, run_start(text, at, _BASE64, 8)))


def _lines_from(text: str, at: int) -> list[Span]:
    lines: list[Span] = []
    limit = at + _LONGEST
    while at < limit and (line := _next_line(text, at)):
        lines.append(line.span())
        at = line.end()
    last = regex(_LAST_LINE).match(text, at) if lines and not text.endswith("=", 0, at) else None
    if last and (last[1].endswith("=") or "-END" in text[last.end() : last.end() + 60]):
        lines.append(last.span(1))
    return lines


def _next_line(text: str, at: int) -> re.Match[str] | None:
    start = at
    while (line := regex(_LINE).search(text, at, at + 120)) and regex(_BETWEEN).fullmatch(text, start, line.start()):
        line = regex(_LINE).match(text, line.start(), line.start() + _LONGEST)
        if not line or _is_key_material(line[0]):
            return line
        at = line.end()
    return None


def _lines_before(text: str, at: int) -> list[Span]:
    """The lines of a key whose beginning is not shown."""
    floor = max(at - 3400, 0)
    if text.find("-----", floor, at) >= 0 and "BEGIN" in text[floor:at].rpartition("-END")[2]:
        return []
    start = None
    for line in reversed(list(regex(_LINE).finditer(text, floor, at))):
        if not (regex(_BETWEEN).fullmatch(text, line.end(), at) and _is_key_material(line[0])):
            break
        start = at = line.start()
    return [] if start is None else _lines_from(text, start)


def _is_key_material(line: str) -> bool:
    return "AAAA" in line or (looks_random(line) and "XXXXX" not in line.upper())


def _findings(text: str, lines: list[Span]) -> Iterator[Finding]:
    if len(lines) > 1 and all(text[start] == "+" for start, _ in lines[1:]):  # a diff's signs
        lines = [(start + (text[start] == "+"), end) for start, end in lines]
    key = "".join(text[start:end] for start, end in lines)
    for start, end in lines:
        yield Finding(start, end, "private-key", text[start:end], key[:256], Confidence.VENDOR)


ARMOUR = ("PRIVATE KEY", "PRIVATE+KEY", "Private-Lines: ", "Static key V1")
RULES = (
    Rule([Trigger(label) for label in ARMOUR], _by_armour, 4000, _LONGEST),
    Rule([Trigger(opening) for opening in _OPENINGS], _by_opening, after=_LONGEST),
)
