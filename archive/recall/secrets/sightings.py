"""A sighting is one secret in one session or file. Both the archive and Claude Code's own files yield them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from archive.content import Files
from archive.recall.secrets.assigned_names import Candidates
from archive.recall.secrets.origins import Arrival, Arrivals
from archive.redact.secrets import Secret
from archive.store.capture_record import Plaintext
from archive.store.meta import Meta, RemovedSecret


class Sighting(NamedTuple):
    secret: RemovedSecret
    session: str  # "" for a file that belongs to no session
    arrivals: Sequence[Arrival]
    time: float  # when it was there at the latest
    live: Sequence[str] = ()  # the paths of the files that hold it in plaintext
    note_lines: frozenset[bytes] = frozenset()  # in a version of memory, the lines that have its marker
    names: Sequence[Candidates] = ()

    @property
    def first_seen(self) -> float:
        return min((each.time for each in self.arrivals if each.time), default=self.time)


@dataclass
class Contents:
    """What a group of Claude Code's files holds in plaintext."""

    plaintext: Plaintext = Plaintext()  # noqa: RUF009 (it is frozen)
    secrets: list[Secret] = field(default_factory=list)
    learned: Sequence[Secret] = ()  # those of them that only other files revealed
    sightings: list[Sighting] = field(default_factory=list)
    markers: Counter[str] = field(default_factory=Counter)  # that redaction would write, of the kinds that are new

    def explains(self, secret: RemovedSecret, meta: Meta) -> bool:
        """Whether the files still hold the values behind markers for which a snapshot has no fingerprint."""
        return not secret.fingerprint and self.markers[secret.kind] >= meta.redacted.get(secret.kind, 1)


def in_session(session: str, secrets: Sequence[RemovedSecret], redacted: Files, ended: float) -> list[Sighting]:
    wanted = {(key, number) for each in secrets for key, numbers in each.lines.items() for number in numbers}
    arrivals = Arrivals(redacted if secrets else {}, wanted)
    return [Sighting(each, session, arrivals.of(each.kind, each.lines), ended) for each in secrets]
