"""What every rule is made of: triggers that hyperscan looks for, and a function that decides."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, Protocol

from archive.redact.secrets import Confidence

PASSWORD, SECRET, TOKEN, COOKIE = "password", "secret", "token", "cookie"
GENERAL_KINDS = (PASSWORD, SECRET, TOKEN, COOKIE, "api-key")  # a more specific kind replaces these


class Finding(NamedTuple):
    """A secret, and where it stands in the text that was searched."""

    start: int
    end: int
    kind: str
    value: str  # with its wrappings undone
    part_of: str = ""  # the whole key, where this is one line of it
    confidence: Confidence = Confidence.CERTAIN

    def moved(self, span: tuple[int, int], shift: int) -> "Finding":
        return Finding(span[0] + shift, span[1] + shift, self.kind, self.value, self.part_of, self.confidence)


class Opened(Protocol):
    """Bytes that were encoded, and the way back from a span of them to the encoded ones."""

    @property
    def data(self) -> bytes: ...

    def raw_span(self, start: int, end: int) -> tuple[int, int]: ...


class Wrapped(NamedTuple):
    """Encoded text, which is to be searched in its turn."""

    start: int
    end: int
    opened: Opened


Row = tuple[int, list[Finding]]  # where a row ends, and the secrets in it


class Rows(NamedTuple):
    """Rows that begin at `start` and may go on for any length, as under the heading of a table.

    `read` gets decoded text and a place in it, and returns the next row, or None after the last. It must be hashable.
    """

    start: int
    read: Callable[[str, int], Row | None]


class Question(NamedTuple):
    """A tool call whose result will hold a secret. `read` gets the decoded record of that result, and the call's id."""

    call: str
    read: Callable[[str, str], Iterable[Finding]]


Result = Finding | Wrapped | Rows | Question


class Trigger(NamedTuple):
    literal: str
    tail: str = ""  # a hyperscan pattern that must follow
    caseless: bool = False
    head: str = ""  # a hyperscan pattern that must come before


class Rule(NamedTuple):
    """`find` gets decoded text, one character a byte, and the place where a trigger's literal begins."""

    triggers: Iterable[Trigger]
    find: Callable[[str, int], Iterable[Result | None]]
    before: int = 100  # how much text `find` needs on each side; words are never cut
    after: int = 200
    # A quick look at the trigger's end, before and after decoding.
    prefilter: Callable[[bytes, int], object] | None = None


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compiled at first use, since most runs need few of the patterns."""
    return re.compile(pattern, re.ASCII)


@cache
def raw_regex(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def followed_by(pattern: str) -> Callable[[bytes, int], object]:
    """A prefilter. It costs nothing at start-up, unlike a trigger's tail, but a little at each hit."""
    return lambda raw, end: raw_regex(pattern).match(raw, end, end + 8192)


def as_text(data: bytes) -> str:
    return data.decode("latin-1")


def as_bytes(text: str) -> bytes:
    return text.encode("latin-1")


def found(text: str, span: tuple[int, int], kind: str, confidence: Confidence = Confidence.CERTAIN) -> Finding:
    return Finding(*span, kind, text[span[0] : span[1]], "", confidence)


def run_start(text: str, at: int, characters: str, limit: int) -> int:
    """Where the run of `characters` that ends at `at` begins, at most `limit` back."""
    floor = max(at - limit, 0)
    return floor + len(text[floor:at].rstrip(characters))


def match_around(pattern: str, text: str, at: int, before: int) -> re.Match[str] | None:
    """The match that begins at `at` or, with room `before` it, the one that covers `at`."""
    if not before:
        return regex(pattern).match(text, at)
    for match in regex(pattern).finditer(text, max(at - before, 0), at + 2 * before):
        if match.end() > at:
            return match if match.start() <= at else None
    return None
