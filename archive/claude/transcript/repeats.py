"""Claude Code stores one thing many times. These classes recognise the repeats, in little memory."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """A mapping that remembers at least its last `size` keys. It keeps only their hashes."""

    def __init__(self, size: int = 25_000) -> None:
        self._size = size
        self._newer: dict[int, Value] = {}
        self._older: dict[int, Value] = {}

    def get(self, key: Hashable) -> Value | None:
        digest = hash(key)
        return self._newer[digest] if digest in self._newer else self._older.get(digest)

    def put(self, key: Hashable, value: Value) -> None:
        if len(self._newer) == self._size:
            self._older, self._newer = self._newer, {}
        self._newer[hash(key)] = value


class Seen:
    """A set of hashes. All but the first few are packed into eight bytes each, a tenth of what a Python set needs."""

    def __init__(self, unpacked: int = 25_000) -> None:
        self._room = unpacked
        self._first: set[int] = set()
        self._buckets: defaultdict[int, bytes] = defaultdict(bytes)

    def first(self, key: Hashable) -> bool:
        """Whether this is the first time that the key is given."""
        if (digest := hash(key)) in self._first:
            return False
        if len(self._first) < self._room:
            self._first.add(digest)
            return True
        bucket, packed = digest & 0x3FFF, digest.to_bytes(8, signed=True)
        if packed in self._buckets[bucket]:
            return False
        self._buckets[bucket] += packed
        return True


class Deliveries:
    """Texts that are stored once where they are sent and once where they arrive, and may be read in either order.

    Each method returns whether its text is new. A text that really was sent twice is new both times.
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
