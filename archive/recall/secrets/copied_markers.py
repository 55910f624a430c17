"""A restored note or session has markers. When it is archived again, they are not new secrets."""

from collections import defaultdict
from collections.abc import Sequence

from archive.recall.secrets.origins import Arrival, Way
from archive.recall.secrets.sightings import Sighting


def without_copied_markers(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Leaves out a sighting with no fingerprint if those that have one account for all of its markers."""
    identified: dict[str, _Identified] = defaultdict(_Identified)
    for each in sightings:
        if each.secret.fingerprint:
            identified[each.secret.kind].add(each)
    return [each for each in sightings if each.secret.fingerprint or not identified[each.secret.kind].explains(each)]


class _Identified:
    """Where the secrets of one kind are that have a fingerprint."""

    def __init__(self) -> None:
        self._note_lines: set[bytes] = set()
        self._note_names: set[str] = set()
        self._sessions: dict[Arrival, set[str]] = defaultdict(set)

    def add(self, sighting: Sighting) -> None:
        self._note_lines |= sighting.note_lines
        for arrival in sighting.arrivals:
            if arrival.way is Way.MEMORY:
                self._note_names.add(arrival.detail)
            elif arrival.time:  # it identifies the record, because a fork keeps the times of those that it copies
                self._sessions[arrival].add(sighting.session)

    def explains(self, sighting: Sighting) -> bool:
        if sighting.note_lines:
            return sighting.note_lines <= self._note_lines
        holders = [{""} if self._is_from_note(each) else self._sessions[each] for each in sighting.arrivals]
        # Its own session is not enough: one record can hold an old marker and a secret that newer rules found.
        return all(holders) and any(each != {sighting.session} for each in holders)

    def _is_from_note(self, arrival: Arrival) -> bool:
        folder, _, name = arrival.detail.rpartition("/")
        return arrival.way is Way.FILE and folder.endswith("/memory") and name in self._note_names
