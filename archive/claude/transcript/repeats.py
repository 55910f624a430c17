"""Claude Code stores one thing many times. These tell the first time from the others, keeping only hashes."""

from collections import Counter
from collections.abc import Hashable

_GENERATION = 400_000


class Seen:
    """Remembers at least the last 400,000 keys, so that memory does not grow with a session."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def first(self, key: Hashable) -> bool:
        digest = hash(key)
        if digest in self._recent or digest in self._older:
            return False
        if len(self._recent) == _GENERATION:
            self._older, self._recent = self._recent, set()
        self._recent.add(digest)
        return True


class Echoes:
    """Texts that are stored once where they are sent and once where they arrive, and read in either order.

    Each method tells whether its text is news. A text that is really sent twice is news twice.
    """

    def __init__(self) -> None:
        self._balance: Counter[int] = Counter()

    def sent(self, text: str) -> bool:
        return self._tip(text, 1)

    def arrived(self, text: str) -> bool:
        return self._tip(text, -1)

    def _tip(self, text: str, side: int) -> bool:
        digest = hash(text.strip())
        self._balance[digest] += side
        return self._balance[digest] * side > 0
