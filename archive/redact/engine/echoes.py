"""Finds a known secret again, anywhere and however it is spelled."""

import json
from collections.abc import Iterator, Mapping

from archive.redact.engine.layers import base64_reading, in_base64
from archive.redact.engine.matcher import LONGEST_MATCH, Matcher
from archive.redact.engine.records import Edit
from archive.redact.engine.rule import Trigger, as_bytes, as_text, regex
from archive.redact.engine.windows import Window

_SHORTEST_IN_BASE64 = 9
_MANY = 5_000  # values; with more, the rarer spellings would cost too much memory
_PER_MATCHER = 30_000  # spellings; compiling takes far more memory than the result keeps
_MOST_MATCHERS = 12  # each is a pass over the bytes


class Echoes:
    """Made from values, each with the secret that it gives away."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        pairs = [
            (spelling, secret)
            for number, (value, secret) in enumerate(secrets.items())
            for spelling in _spellings(value, every=number < _MANY)
        ]
        size = max(_PER_MATCHER, len(pairs) // _MOST_MATCHERS + 1)
        batches = [pairs[at : at + size] for at in range(0, len(pairs), size)]
        self._batches = [
            (Matcher([Trigger(spelling[:LONGEST_MATCH]) for spelling, _ in batch]), batch) for batch in batches
        ]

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
    elif (plain := base64_reading(value)) and " " not in plain:
        yield plain


def _spellings(value: str, *, every: bool) -> list[str]:
    spellings = {value}
    if not regex(r"[\w.-]+").fullmatch(value):
        text = as_bytes(value).decode(errors="surrogateescape")
        forms = {text, *_quoted(text)} if every else {text}
        for _ in range(3):
            forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
        spellings = {as_text(form.encode(errors="surrogateescape")) for form in forms}
    for phase in range(3 if every else 0):
        encoded = as_text(in_base64(as_bytes(value), phase))
        if len(encoded) >= _SHORTEST_IN_BASE64:
            spellings |= {encoded, encoded.replace("+", "-").replace("/", "_")}
    return sorted(spelling for spelling in spellings if "\0" not in spelling)


def _quoted(text: str) -> Iterator[str]:
    """As URLs, HTML, shells, Compose files and other languages' JSON encoders write it."""
    import html
    from urllib.parse import quote

    for safe in ("", "/", "!*'()", "!$*"):
        url = quote(text, safe, errors="surrogateescape")
        yield from (url, quote(url), url.replace("%20", "+"), regex("%..").sub(lambda m: m[0].lower(), url))
    yield from (html.escape(text), html.escape(text, quote=False))
    yield from (text.replace("'", "'\\''"), text.replace("$", "$$"))
    yield from (regex(signs).sub(r"\\\g<0>", text) for signs in ("[$!`]", r"[^\w./:=,%@+-]"))
    strict = json.dumps(text)[1:-1]
    yield from (strict, strict.replace("/", "\\/"), regex("[<>&]").sub(lambda m: f"\\u{ord(m[0]):04x}", strict))
