"""Whether a value is a secret, given what its name says and how surely it is that name's value."""

from enum import Enum, auto
from functools import lru_cache

from archive.redact.engine.layers import base64_reading
from archive.redact.engine.rule import any_of, regex
from archive.redact.judging import vocabulary
from archive.redact.judging.lookalikes import is_code, is_hash, is_lookalike, is_masked
from archive.redact.judging.randomness import looks_random, repeats, wordiness, words
from archive.redact.rules.names import Holds


class Place(Enum):
    PROSE = auto()  # any word may stand here
    CODE = auto()  # an expression or a type may stand here
    SETTING = auto()  # alone after a colon, as in YAML; rarely code
    BARE = auto()  # a value by its syntax, as in NAME=value
    QUOTED = auto()

    @property
    def is_literal(self) -> bool:
        return self in (Place.BARE, Place.QUOTED)


_COMMON = vocabulary.ORDINARY | vocabulary.ABOUT | vocabulary.STAND_INS
_TELLING = 200  # a value is judged by this many characters
_STANDARDS = (
    "aes argon base bcrypt bip chacha cve ed erc es fido float hs http i int ipv iso md oauth oidc p pbkdf pkcs "
    "rfc rs rsa saml secp sha tls u uint utf v win wpa x"
)
_NO_PASSWORD = any_of(
    r"(?i:(?:my|new|old|wrong|bad)?[_-]?(?:pass(?:w[o0]rd)?|secret|abc|token)[_-]?(?:\d|123\d*|456)!?)",  # stock
    r"hunter2|keyboard|[A-Z]{2,6}-\d{1,5}|[\w-]+-[a-z]{3,}(?:(?<!e)ed|ally|only)",  # a joke, a ticket, a description
    rf"(?i:{'|'.join(_STANDARDS.split())})[-#]?\d[\w-]{{0,9}}",
    r"\d{1,4}(?:-[a-z]+)+|\d{1,4}[a-z]{2,9}",  # a measure
    r"[\w.]*(?:Secret|Password|Token|_secret|_password)[A-Za-z_]*|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+",  # a name
    r"[A-Z][a-z\x80-\xff]+[:?]?|[\x80-\xff]+.?",  # a label, in any language
    r"[a-z]{3,9}(?:ed|ing|able|less|tion|al|ly)|[a-z]+\|[a-z].*",  # a state, or the rules of a form
    r"[\W_]*[A-Za-z\d]?[\W_]*",
)
_NO_PASSWORD_IN_CODE = (
    r".{0,6}|(?![A-Z][a-z]+=[A-Z])[A-Za-z_]{3,}=[\w/.-]+|_\w+|-.*|[^A-Za-z]+|[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\d"
)
_JOINED_WORDS = r"[a-z]{3,}(?:[._][a-z]{3,}){2,}|(?!\w*(?:ed|ly|ing|[ai]ble|ions?|al|ive|ous|ity|nt)\Z)[a-z]{14,}"
_NEXT_THING = r"(?:[a-z_]{4,}|id)=[^=]|--|[)}\]\\]"  # in a log line, a command or code
_COMPOSED = r"[:#]|\.[a-z]{2,4}\Z|[0-9a-f]{12}|\A[a-z]{3,}/"  # as the keys of caches and buckets are


@lru_cache(256)
def is_secret(value: str, held: Holds, place: Place) -> bool:
    if len(value) < 5 or (len(value) > _TELLING and is_masked(value[-80:])):
        return False
    value = value[:_TELLING]
    if is_lookalike(value) or _encodes_stand_in(value):
        return False
    if place is Place.PROSE and regex(_NEXT_THING).match(value):
        return False
    if " " in value:
        return held is Holds.PASSWORD and _is_passphrase(value)
    if held is Holds.PASSWORD and place is not Place.CODE and is_joined_words(value) and _is_chosen(value):
        return True
    if place is not Place.QUOTED and is_code(value) and not (place is Place.BARE and looks_random(value)):
        return False
    if held is Holds.PERHAPS_PASSWORD:
        is_likely = looks_random(value) or _is_chosen(value)
        return is_likely and place is not Place.PROSE and _is_password(value, Place.PROSE)
    return _is_password(value, place) if held is Holds.PASSWORD else _is_token(value, held, place)


def spreads(value: str) -> bool:
    """Whether it is so unlike other text that it must be the secret wherever it appears."""
    if value.isdigit():
        return len(value) >= 12
    if len(value) >= 16:
        return not repeats(value)
    if regex(r"[A-Za-z][a-z]*|[A-Z]+").fullmatch(value):
        return len(value) >= 10 and looks_random(value)
    is_words = regex(r"[A-Za-z_. -]+").fullmatch(value) and not looks_random(value)
    return len(value) >= (12 if is_words else 7)


def _encodes_stand_in(value: str) -> bool:
    """As examples of Basic authentication and of Kubernetes' secrets do."""
    plain = len(value) <= 64 and base64_reading(value)
    if not plain or not regex(r"[A-Za-z_ <>-]{4,}\d{0,3}").fullmatch(plain) or wordiness(plain) < 0.7:
        return False
    return plain == "open sesame" or not is_secret(plain, Holds.PASSWORD, Place.QUOTED)


def _is_token(value: str, held: Holds, place: Place) -> bool:
    if not regex(r"[\w+/=.~:|%!@#$^&*-]+").fullmatch(value):
        return held is not Holds.PERHAPS_KEY and place.is_literal and len(value) >= 20 and wordiness(value) < 0.4
    if held is Holds.PERHAPS_KEY:
        return len(value) >= 24 and looks_random(value) and not (is_hash(value) or regex(_COMPOSED).search(value))
    if held is Holds.KEY and regex(r"[a-z]+:.*:").match(value):  # a path in a key-value store
        return False
    # A token may have a word or two in front of its random part.
    parts = [value, *regex(r"[A-Za-z\d]{16,}").findall(value)]
    if len(value) >= (12 if place.is_literal else 16) and any(map(looks_random, parts)):
        return True
    is_made_up = (
        held is Holds.TOKEN and place.is_literal and len(value) >= 12 and regex(r"\d{3}|\d[a-z]+\d").search(value)
    )
    return bool(is_made_up) and ":" not in value and _is_password(value, Place.PROSE)


def _is_password(value: str, place: Place) -> bool:
    if value.isdigit():
        return place is not Place.CODE and 6 <= len(value) <= 12 and not value.startswith("12345")
    in_one_case = not place.is_literal and regex(r"[a-z_-]+|[A-Z_-]+").fullmatch(value)
    if len(value) >= 12 and not in_one_case and looks_random(value):
        return True
    if place.is_literal and regex(r"(?=.*[a-z][A-Z])[A-Za-z]{12,}").fullmatch(value) and wordiness(value) < 0.9:
        return True
    if regex(_NO_PASSWORD).fullmatch(value) or _only_describes(value):
        return False
    if regex(r"[A-Za-z_./:,'?-]+").fullmatch(value):
        return _is_password_of_words(value, place)
    return place.is_literal or _is_no_identifier(value)


def _is_password_of_words(value: str, place: Place) -> bool:
    if len(value) < 6 or not _is_chosen(value) or regex(r"[/:,'?]|\A[_.-]|\A[A-Z_]+\Z").search(value):
        return False
    if place.is_literal or regex(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){2,}").fullmatch(value):
        return True
    return place is not Place.PROSE and value[0].isupper() and len(words(value)) >= 3


def _is_no_identifier(value: str) -> bool:
    """Whether it has more digits or signs than a variable's name or a word would."""
    if regex(_NO_PASSWORD_IN_CODE).fullmatch(value):
        return False
    if regex(r"[\w-]+").fullmatch(value):
        rest = regex(r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:sha|base|aes|rsa|utf|u?int|oauth|md)\d+|_v\d+").sub("", value)
        return sum(map(str.isdigit, rest)) >= (1 if _is_chosen(value) else 2)
    has_signs = regex(r"[A-Za-z][!@#$%^&*+]+[A-Za-z]|[a-z\x80-\xff][A-Z].*[!@#$%*]").search(value)
    return bool(regex(r"\d").search(value) or (has_signs and _is_chosen(value)))


def _is_passphrase(value: str) -> bool:
    shapes = r"[a-z]{3,12}(?: [a-z\d]{2,12}){2,7}|(?:[A-Za-z]{3,12} ){2,5}\d{2,4}[!?]?"
    return bool(regex(shapes).fullmatch(value)) and _is_chosen(value)


def is_joined_words(value: str) -> bool:
    """Whether it is a passphrase in a shape that a variable could have too."""
    return bool(regex(_JOINED_WORDS).fullmatch(value)) and wordiness(value) > 0.6


def _is_chosen(value: str) -> bool:
    """Whether none of its words is one that code and configuration are full of."""
    return _COMMON.isdisjoint(words(value)) and not regex(r"(?i)passw|secret|token").search(value)


def _only_describes(value: str) -> bool:
    """As test-pass-99, at-least-32-characters and MySecurePassword123 do."""
    parts = words(value)
    if any(part.startswith("test") for part in parts) or sum(part in _COMMON for part in parts) >= 4:
        return True
    if not all(len(part) <= 2 or part.startswith(("123", "128", "256", "512")) for part in parts if part.isdigit()):
        return False
    common = [part in _COMMON for part in parts if not part.isdigit()]
    if regex(r"[a-z\d]+(?:[_#-][a-z\d]+)+").fullmatch(value):
        return sum(common) * 2 > len(common)
    return len(common) > 1 and all(common) and bool(regex(r"(?i)password|secret|change").search(value))
