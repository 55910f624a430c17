"""Finds a known secret again, anywhere and however it is spelled."""

import json
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import compress, count

from archive.redact.engine.layers import base64_reading, in_base64
from archive.redact.engine.matcher import LONGEST_MATCH, Matcher
from archive.redact.engine.records import Edit
from archive.redact.engine.rule import Trigger, as_bytes, as_text, raw_regex, regex
from archive.redact.engine.windows import MARGIN, Window

_ANCHOR = 8  # bytes, which make one machine word
_SHORTEST_IN_BASE64 = 9
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_SLICE = 256 << 10  # bounds the list of edits, however dense they are

# Hyperscan takes as long to compile one anchor as Python takes to look up this many places of a file.
_BYTES_PER_ANCHOR = 500
_MOST_COMPILED = 30_000  # anchors; compiling more would take too much memory


class KnownValues:
    """Made from any number of values, each with the secret that it gives away, for files of this total size.

    Only a few anchors of each value are searched for. An anchor is a run of letters and digits, which every way of
    quoting leaves as it is.
    """

    def __init__(self, secrets: Mapping[str, str], size: int = sys.maxsize) -> None:
        self._secrets = secrets
        self._values: dict[bytes, tuple[str, ...]] = {}  # by anchor
        self._reach = min(max(map(len, secrets), default=0) * 16, MARGIN)
        for value in secrets:
            data = as_bytes(value)
            if not self._anchor(value, data):
                for spelling in _spellings(value):
                    self._anchor_anywhere(value, spelling)
                continue
            for encoded in _in_base64(data):
                if not self._anchor(value, encoded):
                    for spelling in {encoded, encoded.translate(_URL_SAFE)}:
                        self._anchor_anywhere(value, spelling)
        is_few = len(self._values) <= min(size // _BYTES_PER_ANCHOR, _MOST_COMPILED)
        self._compiled = [anchor for anchor in self._values if is_few or len(anchor) != _ANCHOR]
        self._matcher = Matcher([Trigger(as_text(anchor)) for anchor in self._compiled])
        self._words = set() if is_few else {int.from_bytes(a, sys.byteorder) for a in self._values if len(a) == _ANCHOR}

    def in_window(self, window: Window) -> Iterator[Edit]:
        """An edit for each occurrence that begins in the window's own part, in order."""
        data = window.data
        for first in range(window.start, window.end, _SLICE):
            last, edits = min(first + _SLICE, window.end), []
            for at, anchor in self._anchors(memoryview(data)[first : last + self._reach], first):
                for value in self._values.get(anchor, ()):
                    for start, end in _spelled_at(data, at, anchor, value):
                        if first <= start < last:
                            edits.append(Edit(start, end, self._secrets[value]))
            yield from sorted(edits)

    def _anchor(self, value: str, spelling: bytes) -> bool:
        """Takes the last anchor in the spelling that no other value has, if there is one."""
        last = spelling[-_ANCHOR:]
        if len(last) == _ANCHOR and last.isalnum() and last not in self._values:  # as it usually is
            self._values[last] = (value,)
            return True
        for run in reversed(raw_regex(r"[A-Za-z\d]{8,}").findall(spelling)):
            for end in range(len(run), _ANCHOR - 1, -1):
                if (anchor := run[end - _ANCHOR : end]) not in self._values:
                    self._values[anchor] = (value,)
                    return True
        return False

    def _anchor_anywhere(self, value: str, spelling: bytes) -> None:
        """Takes any free run of this one spelling, or else all of it. If values shared anchors, hits would multiply."""
        runs = (spelling[end - _ANCHOR : end] for end in range(len(spelling), _ANCHOR - 1, -1))
        anchor = next((run for run in runs if run not in self._values), spelling[-LONGEST_MATCH:])
        self._values[anchor] = (*self._values.get(anchor, ()), value)

    def _anchors(self, view: memoryview, offset: int) -> Iterator[tuple[int, bytes]]:
        for end, number in self._matcher.hits(view):
            yield offset + end - len(self._compiled[number]), self._compiled[number]
        for shift in range(min(_ANCHOR, len(view)) if self._words else 0):
            words = view[shift : len(view) - (len(view) - shift) % _ANCHOR].cast("Q")
            for at in compress(count(shift, _ANCHOR), map(self._words.__contains__, words)):
                yield offset + at, bytes(view[at : at + _ANCHOR])


def _spelled_at(data: bytes, at: int, anchor: bytes, value: str) -> Iterator[tuple[int, int]]:
    """The span of each spelling of the value that has its anchor at this place."""
    exact = as_bytes(value)
    if 0 <= (lead := exact.rfind(anchor)) <= at and data.startswith(exact, at - lead) and b"\\" not in exact:
        yield at - lead, at - lead + len(exact)
        return
    for spelling in _spellings(value):
        if 0 <= (lead := spelling.rfind(anchor)) <= at and data.startswith(spelling, at - lead):
            yield at - lead, at - lead + len(spelling)


def readings(value: str) -> Iterator[str]:
    """What the value stands for if it is encoded, as a password is in a URL or under Basic authentication."""
    if "%" in value:
        yield regex(r"%([0-9A-Fa-f]{2})").sub(lambda escape: chr(int(escape[1], 16)), value)
    elif (plain := base64_reading(value)) and " " not in plain:
        yield plain


@lru_cache(1024)
def _spellings(value: str) -> list[bytes]:
    data = as_bytes(value)
    spellings = {data}
    if not regex(r"[\w.-]+").fullmatch(value):
        text = data.decode(errors="surrogateescape")
        forms = {text, *_quoted(text)}
        for _ in range(3):
            forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
        spellings = {form.encode(errors="surrogateescape") for form in forms}
    for encoded in _in_base64(data):
        spellings |= {encoded, encoded.translate(_URL_SAFE)}
    return sorted(spelling for spelling in spellings if b"\0" not in spelling)


def _in_base64(data: bytes) -> list[bytes]:
    return [encoded for phase in range(3) if len(encoded := in_base64(data, phase)) >= _SHORTEST_IN_BASE64]


def _quoted(text: str) -> Iterator[str]:
    """The text as URLs, HTML, shells, Compose files and other languages' JSON encoders write it."""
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
