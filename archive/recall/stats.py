"""Sessions and tokens, added up by month, day, project or model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial

import msgspec

from archive.claude.transcript.usage import Reply, unpack_replies
from archive.recall.index.tables import Tables
from archive.recall.selection import Matches
from archive.recall.selectors import Selection
from archive.units import local_time

_QUARTER_HOUR = 900  # every time zone starts its days at a multiple of this


@dataclass
class Total:
    sessions: set[str] = field(default_factory=set)
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def add(self, other: "Reply | Total") -> None:
        self.input += other.input
        self.output += other.output
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write


# From a reply's time, its session's repository and its model.
_KEYS: dict[str, Callable[[float, str, str], str]] = {
    "month": lambda time, _repository, _model: local_time(time, "%Y-%m"),
    "day": lambda time, _repository, _model: local_time(time, "%Y-%m-%d"),
    "project": lambda _time, repository, _model: repository,
    "model": lambda _time, _repository, model: model,
}
GROUPINGS = tuple(_KEYS)


def totals(matches: Matches, selection: Selection, by: str) -> dict[str, Total]:
    """Dates are in order, and projects and models have the most output first.

    A reply that was copied into forks counts once, for the oldest session. With --since or --until, only the
    replies of that time count.
    """
    key_of, groups, counted = lru_cache(64)(_KEYS[by]), dict[str, Total](), dict[int, int]()
    since, until = selection.since or 0, selection.until or float("inf")
    for session in sorted(matches.listings, key=lambda each: (each.started, each.ended)):
        place = matches.repositories.complete(session.place)
        repository, keys = matches.moves.locate(place.repository or place.project, session.ended), set()
        stored = matches.index.read(partial(Tables.usage, session=session.id))
        for reply in _not_yet_counted((reply for each in stored for reply in unpack_replies(each)), counted):
            if since <= (time := reply.time or session.ended) <= until:
                keys.add(key := key_of(time - time % _QUARTER_HOUR, repository, reply.model))
                (groups.get(key) or groups.setdefault(key, Total())).add(reply)
        if not keys and by != "model":
            keys.add(key_of(min(session.ended, until), repository, ""))
        for key in keys:
            groups.setdefault(key, Total()).sessions.add(session.id)
    order = sorted(groups, key=lambda key: (0 if by in ("month", "day") else -groups[key].output, key))
    return {key: groups[key] for key in order}


def _not_yet_counted(replies: Iterable[Reply], counted: dict[int, int]) -> Iterator[Reply]:
    """`counted` has the output of each reply so far. One copy may have been made before the reply was complete."""
    for reply in replies:
        if not reply.id or (known := counted.get(reply.id)) is None:
            counted[reply.id] = reply.output
            yield reply
        elif reply.output > known:
            counted[reply.id] = reply.output
            yield msgspec.structs.replace(reply, input=0, output=reply.output - known, cache_read=0, cache_write=0)
