"""What redaction reports about each secret that it removed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

MOST_REMOVALS = 200  # reported for one secret in one file


class Confidence(IntEnum):
    """How sure it is that a value is a secret. A greater one is surer."""

    DOUBTFUL = 1  # it looks like a secret, in a place where other text could also stand
    CERTAIN = 2  # it stands where only a secret does, or the user's rule or named value says so
    VENDOR = 3  # it has the format of a known token family, or is a private key


@dataclass(frozen=True)
class Secret:
    """One distinct secret, whatever its spellings and encodings.

    `file` and `offset` give the first place where a rule found it, in the bytes before redaction. If no rule did,
    as with a value recalled from an older snapshot, they give the first place where it was removed.
    """

    value: str = field(repr=False)  # of a private key, the first 256 characters of its base64
    kind: str
    confidence: Confidence
    file: str
    offset: int
    removals: Mapping[str, Sequence[int]] = field(default_factory=dict, compare=False)  # ascending offsets, by file
