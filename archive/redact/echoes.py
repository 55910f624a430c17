"""Finds a known secret again, anywhere and however it is spelled."""

from collections.abc import Iterator, Mapping
from itertools import islice

from archive.redact.layers import from_base64, in_base64
from archive.redact.matcher import LONGEST_MATCH, Matcher
from archive.redact.records import Edit
from archive.redact.rule import Trigger, as_bytes, as_text, regex
from archive.redact.windows import Window

_PER_MATCHER = 30_000  # bounds the memory that compiling takes
_SHORTEST_IN_BASE64 = 9


class Echoes:
    """Made from values and the secret that each gives away."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        pairs = ((spelling, secret) for value, secret in secrets.items() for spelling in _spellings(value))
        self._batches: list[tuple[Matcher, list[tuple[str, str]]]] = []
        while batch := list(islice(pairs, _PER_MATCHER)):
            self._batches.append((Matcher([Trigger(spelling[:LONGEST_MATCH]) for spelling, _ in batch]), batch))

    def in_window(self, window: Window) -> Iterator[Edit]:
        """Those that begin in the window's own part."""
        reach = window._replace(end=min(window.end + LONGEST_MATCH, len(window.data)))
        for matcher, batch in self._batches:
            for end, number in matcher.in_window(reach):
                spelling, secret = batch[number]
                start = end - min(len(spelling), LONGEST_MATCH)
                if window.start <= start < window.end and window.data.startswith(as_bytes(spelling), start):
                    yield Edit(start, start + len(spelling), secret)


def readings(value: str) -> Iterator[str]:
    """What the value stands for if it is encoded, as a password is in a URL or under Basic authentication."""
    if "%" in value:
        yield regex(r"%([0-9A-Fa-f]{2})").sub(lambda escape: chr(int(escape[1], 16)), value)
    elif len(value) % 4 == 0 and regex(r"[A-Za-z\d+/]{8,400}={0,2}").fullmatch(value):
        plain = regex(r"(?:[\w.@-]*:)?([!-~]+)\n?").fullmatch(as_text(from_base64(as_bytes(value))))
        if plain:
            yield plain[1]


def _spellings(value: str) -> list[str]:
    spellings = {value}
    if not regex(r"[\w.-]+").fullmatch(value):
        spellings |= _escaped(value)
    for phase in range(3):
        encoded = as_text(in_base64(as_bytes(value), phase))
        if len(encoded) >= _SHORTEST_IN_BASE64:
            spellings |= {encoded, encoded.replace("+", "-").replace("/", "_")}
    # Bytes with a line break cannot go from a transcript; such a value is also known line by line.
    return sorted(spelling for spelling in spellings if "\n" not in spelling and "\0" not in spelling)


def _escaped(value: str) -> set[str]:
    import html
    import json
    from urllib.parse import quote

    text = as_bytes(value).decode(errors="surrogateescape")
    forms = {text, html.escape(text), html.escape(text, quote=False), text.replace("'", "'\\''")}
    forms |= {text.replace("$", "$$"), regex(r"[$!`]").sub(r"\\\g<0>", text), regex(r"[^\w./:=,%@+-]").sub(r"\\\g<0>", text)}
    for safe in ("", "/", "!*'()", "!$*"):
        url = quote(as_bytes(value), safe)
        forms |= {url, quote(url), url.replace("%20", "+"), regex("%..").sub(lambda m: m[0].lower(), url)}
    strict = json.dumps(text)[1:-1]
    forms |= {strict, strict.replace("/", "\\/"), regex("[<>&]").sub(lambda m: f"\\u{ord(m[0]):04x}", strict)}
    for _ in range(3):
        forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
    return {as_text(form.encode(errors="surrogateescape")) for form in forms}
