"""Whether a value is a secret, given what its name says and what else could stand in its place.

Where the place is certain, any value is a secret unless it is a placeholder, a reference or code. Where the place
is doubtful, the value must also look like a secret.
"""

from functools import lru_cache

from archive.redact.engine.rule import Finding, regex
from archive.redact.judging.lookalikes import is_masked, lookalike
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.randomness import is_clearly_random, looks_random, randomness, repeats
from archive.redact.judging.shapes import (
    can_only_be_password,
    is_hash,
    is_passphrase,
    is_words,
    looks_like_password,
    looks_like_token,
)
from archive.redact.secrets import Confidence

_SHORTEST = 5
_TELLING = 200  # a value is judged by this many characters
_TOKEN = r"[\w+/=.~|%!@#$^&*-]+"
# As the keys of caches and buckets are.
_COMPOSED = (
    r"[:#]|\.[a-z]{2,4}\Z|\A[a-z]{3,}/|[_-].*[a-z\d]{3}[_-][0-9a-f]{16}|\A[A-Za-z]*[g-z][a-z]{2,}[_-][0-9a-f]{12}"
)


def judged(text: str, span: tuple[int, int], held: Holds, place: Place, kind: str = "") -> Finding | None:
    """The finding for `text[span]`, if that is a secret."""
    value = text[span[0] : span[1]]
    confidence = judge(value, held, place)
    return Finding(span[0], span[1], kind or held.kind, value, "", confidence) if confidence else None


@lru_cache(256)
def judge(value: str, held: Holds, place: Place) -> Confidence | None:
    """How sure it is that the value is a secret, or None if it is not one."""
    if len(value) < _SHORTEST or (len(value) > _TELLING and is_masked(value[-80:])):
        return None
    value = value[:_TELLING]
    if held >= Holds.PERHAPS_PASSWORD:
        place = Place.DOUBTFUL
    if not _fits(value, held, place) or lookalike(value, place):
        return None
    return Confidence.DOUBTFUL if place is Place.DOUBTFUL else Confidence.CERTAIN


def _fits(value: str, held: Holds, place: Place) -> bool:
    """Whether it can be what the name says. "Token" and "key" have other meanings, so they never take mere words."""
    if held is Holds.PASSWORD or held is Holds.PERHAPS_PASSWORD:
        return (place is Place.LITERAL and not value.isdigit()) or looks_like_password(value)
    if held is Holds.RARELY_PASSWORD:
        return can_only_be_password(value) and (is_clearly_random(value) or bool(regex(r"[!@#$%^&*]").search(value)))
    if held is Holds.PERHAPS_KEY:
        return looks_like_token(value, shortest=24) and not (is_hash(value) or regex(_COMPOSED).search(value))
    if held is Holds.KEY and regex(_COMPOSED if place is Place.DOUBTFUL else r"\A[a-z]+:.*:").search(value):
        return False
    if looks_like_token(value, shortest=14 if place is Place.DOUBTFUL else 8 if held is Holds.TOKEN else 12):
        return len(value) >= (12 if place is Place.LITERAL else 20) or bool(regex(_TOKEN).fullmatch(value))
    if (
        place is Place.LITERAL
        and regex(r"(?=.*\d)(?=.*[a-z])[A-Za-z\d]{12,}").fullmatch(value)
        and randomness(value) > -8
    ):
        return True  # chance has made it look like words
    is_made_up = held is Holds.TOKEN and place is Place.LITERAL and regex(r"(?=.*\d.*\d)[^:\s]{10,}").fullmatch(value)
    return bool(is_made_up) and looks_like_password(value) and not lookalike(value, Place.DOUBTFUL)


def spreads(value: str, confidence: Confidence = Confidence.CERTAIN) -> bool:
    """Whether it is so unlike other text that it must be the secret wherever it appears."""
    if value.isdigit():
        return len(value) >= 12
    if is_clearly_random(value) and not value.istitle() and value.isascii():
        return True
    if len(value) < 7 or repeats(value):
        return False
    if is_words(value):
        # Only several words together, which no sentence would hold by chance.
        several = is_passphrase(value) or regex(r"[a-z]{3,}(?:[-_. A-Z][a-z]{3,}){2}").search(value)
        return len(value) >= 12 and value.isascii() and bool(several) and confidence is not Confidence.DOUBTFUL
    return confidence is not Confidence.DOUBTFUL or looks_random(value) or can_only_be_password(value)
