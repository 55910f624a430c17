"""Whether a value is a secret, given what its name says and what else could stand in its place.

Where the place is certain, any value is a secret unless it is a placeholder, a reference or code. Where the place
is doubtful, the value must also look like a secret.
"""

from functools import lru_cache

from archive.redact.engine.rule import Finding, any_of, regex
from archive.redact.judging.lookalikes import is_masked, lookalike
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.randomness import is_clearly_random, looks_random, randomness, repeats
from archive.redact.judging.shapes import (
    can_only_be_password,
    is_chosen,
    is_hash,
    is_passphrase,
    is_words,
    looks_like_password,
    looks_like_token,
)
from archive.redact.secrets import Confidence

_SHORTEST = 5
_TELLING = 200  # a value is judged by this many characters

# As the keys of caches and buckets are: several parts, of which one is a hash.
_COMPOSED = any_of(
    r"[:#]|\.[a-z]{2,4}\Z|\A[a-z]{4,}/(?![A-Za-z\d/]*+(?:\+|=+\Z))",  # but not base64 that begins so by chance
    r"[_-].*[a-z\d]{3}[_-][0-9a-f]{16}",
    r"\A[A-Za-z]*[g-z][a-z]{2,}[_-][0-9a-f]{12}",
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
    match held:
        case Holds.TOKEN | Holds.KEY if place is Place.LITERAL:
            is_path = held is Holds.KEY and regex(r"[a-z]+:.*:").match(value)  # in a key-value store
            shortest = 8 if held is Holds.TOKEN else 12
            return not is_path and (looks_like_token(value, shortest=shortest) or _is_made_up(value, held))
        case Holds.TOKEN:
            return looks_like_token(value, shortest=14 if place is Place.DOUBTFUL else 10)
        case Holds.KEY:
            return looks_like_token(value, shortest=14) and not regex(_COMPOSED).search(value)
        case Holds.PERHAPS_KEY:
            return looks_like_token(value, shortest=24) and not (is_hash(value) or regex(_COMPOSED).search(value))
        case Holds.RARELY_PASSWORD:
            return can_only_be_password(value) and (is_clearly_random(value) or bool(regex("[!@#$%^&*]").search(value)))
        case _:
            return (place is Place.LITERAL and not value.isdigit()) or looks_like_password(value)


def _is_made_up(value: str, held: Holds) -> bool:
    """Whether it is a token that chance has made look like words, or one that a person invented."""
    if regex(r"(?=.*\d)(?=.*[a-z])[A-Za-z\d]{12,}").fullmatch(value) and randomness(value) > -8:
        return True
    if len(value) >= 10 and regex(r"[^\s:]*[!#$%^&*][^\s:]*").fullmatch(value) and can_only_be_password(value):
        return not lookalike(value, Place.DOUBTFUL)
    has_digits = held is Holds.TOKEN and regex(r"(?=.*\d.*\d)[^:\s]{10,}").fullmatch(value)
    return bool(has_digits) and looks_like_password(value) and not lookalike(value, Place.DOUBTFUL)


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
        parts = len(regex(r"[A-Za-z][a-z]{2,}").findall(value))
        several = is_passphrase(value) or parts > 2 or (parts == 2 and " " not in value and is_chosen(value))
        return len(value) >= 12 and value.isascii() and bool(several) and confidence is not Confidence.DOUBTFUL
    return confidence is not Confidence.DOUBTFUL or looks_random(value) or can_only_be_password(value)
