"""Undoes escapes so that rules see text as a person would, and maps what they find back to the bytes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate

from archive.redact.markers import KIND

EDGE = b"\0"  # stands for a quote that opens or closes one of the record's own strings
MARKED = b"\2"  # stands for a marker, so that no rule reads the words inside one

_COLOUR = rb"\[[0-9;?]{0,32}[A-Za-z]"
_PUNCTUATION = {
    **dict.fromkeys("“”", b'"'),
    **dict.fromkeys("‘’", b"'"),
    **dict.fromkeys("–—、。，\xa0", b" "),
    "→": b"\t",
    **dict.fromkeys("│┃║", b"|"),
    "：": b":",
}
_PLAIN = {sign.encode(): plain for sign, plain in _PUNCTUATION.items()}
_PLAIN |= {b"&quot;": b'"', b"&amp;": b"&", b"&lt;": b"<", b"&gt;": b">", b"&#39;": b"'"}
_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}

# Any number of backslashes may lead an escape: JSON inside JSON doubles them at each level.
_ESCAPES = [
    rb'\\(?:\\\\){0,15}+"',
    rb"\\\\{0,31}+(?:[nrt/']|(?:u001[bB]|x1[bB]|033)%b|u[dD][89abAB]\w\w\\+u[dD]\w{3}|u\w{4})" % _COLOUR,
    rb"\\\\",
    rb"\x1b" + _COLOUR,
    rb"\[REDACTED:%b\]" % KIND.encode(),
]
_IN_TEXT = re.compile(b"(%b)" % b"|".join([*_ESCAPES, *_PLAIN]))
_IN_JSON = re.compile(b"(%b)" % b"|".join([b'"', *_ESCAPES, *_PLAIN]))


class Decoded:
    """`raw` with each match of `escapes`, a pattern with one group, replaced by its meaning."""

    def __init__(self, raw: bytes, escapes: re.Pattern[bytes], meaning: Callable[[bytes], bytes]) -> None:
        self._raw = escapes.split(raw)
        self._plain = self._raw.copy()
        self._plain[1::2] = map(meaning, self._raw[1::2])
        self.data = b"".join(self._plain)

    def raw_span(self, start: int, end: int) -> tuple[int, int]:
        """The raw bytes that became `data[start:end]`. An escape is never cut."""
        raw, plain = self._offsets
        first, last = bisect_right(plain, start) - 1, bisect_left(plain, end) - 1
        return (
            raw[first] if first % 2 else raw[first] + start - plain[first],
            raw[last + 1] if last % 2 else raw[last] + end - plain[last],
        )

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        return [0, *accumulate(map(len, self._raw))], [0, *accumulate(map(len, self._plain))]


def unescaped(raw: bytes, *, json: bool) -> Decoded:
    """Decodes JSON escapes of any depth, HTML entities and typographic punctuation, and drops colour codes."""
    return Decoded(raw, _IN_JSON if json else _IN_TEXT, _meaning)


@lru_cache(4096)
def _meaning(escape: bytes) -> bytes:
    if escape == b'"':
        return EDGE
    if escape.startswith(b"["):
        return MARKED
    if escape in _PLAIN:
        return _PLAIN[escape]
    body = escape.lstrip(b"\\")
    if b"[" in body:
        return b""
    if body.startswith(b"u"):
        try:
            units = bytes.fromhex(body.translate(None, b"\\u").decode())
        except ValueError:
            return escape
        character = units.decode("utf-16-be", "replace").encode()
        return _PLAIN.get(character, character)
    return _LETTERS.get(body, body or b"\\")
