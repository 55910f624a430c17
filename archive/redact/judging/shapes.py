"""What a value looks like, wherever it stands: words, a password that a person made up, or a generated token."""

from functools import lru_cache

from archive.redact.engine.rule import any_of, regex
from archive.redact.judging import vocabulary
from archive.redact.judging.randomness import is_clearly_random, looks_random, randomness, words

COMMON = vocabulary.ORDINARY | vocabulary.ABOUT | vocabulary.NEUTRAL - {"b", "v"} | vocabulary.STAND_INS
STANDARD = rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:(?:{'|'.join(sorted(vocabulary.STANDARDS))})[-#]?\d+|2fa)"

_ACCENTED = r"[\xc3-\xc9][\x80-\xbf]|\xe1[\xb8-\xbb][\x80-\xbf]"  # the Latin script's letters outside ASCII
_WORD = r"(?:[A-Z]?[a-z]++(?:[A-Z][a-z]{2,}+)*+(?:(?<=[a-z]{3})[A-Z]{2,3})?|[A-Z]++(?:[a-z]{3,}+)?)"
_WORDS = rf"[(\[]?{_WORD}(?:[-_./:'&]{_WORD})*[.,:!?)\]]*"
_SIGN = r"[!@#$%^&*+]"
_PASSPHRASE = any_of(
    r"[A-Za-z][a-z]{2,11}(?:([-._])[A-Za-z][a-z]{2,11})(?:\1[A-Za-z][a-z]{2,11})+",
    r"[a-z]{3,12}(?: [a-z]{3,12}){3,7}",
    r"(?:[A-Za-z][a-z]{2,11} ){2,5}\d{2,4}[!?]?",
    r"(?:[A-Z][a-z]{2,11}){3,}",
    r"(?![a-z]*(?:ed|ly|ing|[ai]ble|ions?|al|ive|ous|ity|nt|en|ung)\Z)[a-z]{14,40}",  # unless it ends as long words do
)
GROUPS = r"[a-z]{4}(?: [a-z]{4}){3}|[A-Za-z\d]{4}(?: [A-Za-z\d]{4}){3,7}"  # as app passwords are shown


def plain(value: str) -> str:
    """The value with an ASCII letter in place of each accented one."""
    return value if value.isascii() else regex(_ACCENTED).sub("e", value)


@lru_cache(16)
def is_words(value: str) -> bool:
    """Whether it could be a word, a name or a message, in any script."""
    if " " in value or not (value.isascii() or regex(r"[\d@#$%^&*+]").search(value)):
        return True
    if not (value := plain(value)).isascii():
        return not regex(rf"[\x80-\xff]\d{{3,}}{_SIGN}?\Z").search(value)
    if not value.isalpha():
        value = regex(STANDARD).sub("A", value) if randomness(value) < 8 else value
    if not regex(_WORDS).fullmatch(value):
        return False
    in_one_case = value.islower() or value.isupper()
    return value.istitle() or not (is_clearly_random(value) if in_one_case else randomness(value) > 10)


def is_chosen(value: str) -> bool:
    """Whether none of its words is one that prose, code and settings are full of."""
    return COMMON.isdisjoint(words(value)) and not regex(r"(?i)passw|secret|token").search(value)


def is_passphrase(value: str) -> bool:
    if (
        regex(GROUPS).fullmatch(value)
        and randomness(value.replace(" ", "")) > 6
        and (is_chosen(value) or not value.islower())
    ):
        return True
    return bool(regex(_PASSPHRASE).fullmatch(value)) and is_chosen(value)


def is_hash(value: str) -> bool:
    """Whether it has the shape of a digest or a uuid, as many keys also have."""
    return bool(regex(r"(?i)(?:[a-z_-]{0,24}[_:-])?(?:0x)?[0-9a-f-]{16,}").fullmatch(value))


def looks_like_password(value: str) -> bool:
    """Whether it is random, several unrelated words, or words with the digits and signs that people add."""
    if value.isdigit():
        return 6 <= len(value) <= 12
    if len(value) < 6 or is_words(value):
        if regex(r"[a-z]{8,}").fullmatch(value) and randomness(value) > 8:
            return True
        return is_passphrase(value) or bool(regex(r"(?:[A-Z][a-z]{2,}){2,}!").fullmatch(value) and is_chosen(value))
    value = plain(value)
    if not regex(r"[A-Za-z\x80-\xff]").search(value):
        return False
    if looks_random(value) or regex(rf"\d.*\d|\d.*{_SIGN}|{_SIGN}.*\d").search(value):
        return True
    return bool(regex(rf"\d|[A-Za-z]{_SIGN}").search(value)) and is_chosen(value)


def can_only_be_password(value: str) -> bool:
    """Whether it is too unlike the name of a user, a machine or a variable to be one."""
    value = plain(value)
    if regex(r"[\w.:/-]+=*").fullmatch(value):
        is_capitalised = regex(r"[A-Z][a-z]{3,}[\w.-]*\d\d").fullmatch(value) and is_chosen(value)
        is_mixed = len(value) >= 8 and not (value.islower() or value.isupper()) and looks_random(value)
        return bool(is_capitalised or is_mixed or is_clearly_random(value)) and not is_hash(value)
    return len(value) >= 8 and bool(regex(_SIGN).search(value)) and looks_like_password(value)


def looks_like_token(value: str, *, shortest: int) -> bool:
    if len(value) < shortest or not value.isascii():
        return False
    if " " in value:
        return bool(regex(GROUPS).fullmatch(value)) and is_passphrase(value)
    if value.isdigit():
        return len(value) >= 24 and len(set(value)) > 6
    if looks_random(value):
        if value.isalpha() and value.islower():  # as long words of other languages are
            return len(value) >= 20 or (shortest <= 12 and is_clearly_random(value))
        return len(value) >= 16 or not is_words(value) or (shortest <= 8 and randomness(value) > 10)
    # A token may have a word or two in front of its random part.
    return any(map(looks_random, regex(r"[A-Za-z\d]{16,}").findall(value)))
