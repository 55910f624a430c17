"""Count the markers in redacted bytes. Every byte that is archived passes through here."""

from collections.abc import Iterator
from functools import cache

from archive.redact.engine.matcher import Matcher
from archive.redact.engine.rule import Trigger
from archive.redact.markers import MARKER

_OPENING = "[REDACTED:"


@cache
def _matcher() -> Matcher:
    return Matcher([Trigger(_OPENING)])


def kinds_in(data: bytes) -> Iterator[str]:
    """The kind of each marker. hyperscan is several times as fast as `find`, and lets other threads run."""
    for end, _ in _matcher().hits(data):
        if found := MARKER.match(data, end - len(_OPENING)):
            yield found[1].decode()
