"""Tells what a generator made from what a person or a programmer wrote."""

from functools import lru_cache
from itertools import pairwise

from archive.redact.engine.rule import regex
from archive.redact.judging.vocabulary import ORDINARY, SHORT_WORDS

# For each letter, those that often follow it in English words and in identifiers.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxyz b:aeijlorsuy c:acehiklorstuy d:adegilorsu e:abcdefgilmnopqrstvwxy f:aefilortu
    g:aeghilnorsu h:aeiortu i:abcdefgklmnoprstvxz j:aeosu k:aeisu l:adefgilopstuvy m:abeilmopsu
    n:acdefgijklnopstuvy o:abcdfgijklmnoprstuvwx p:adehiloprstuy q:lu r:abcdefgiklmnoprstuvy
    s:acehiklmnopqstuwy t:acehilmoprstuwy u:abcdefgilmnprst v:aeio w:aehinors x:ceipt y:elmnpst z:aeio
"""
_PAIRS = {(entry[0], follower) for entry in _FOLLOWERS.split() for follower in entry[2:]}
_PART = r"(?=[A-Za-z][a-z]{0,3}[aeiouy]|[AEIOUaeiou])[A-Za-z][a-z]{2,11}+"
_IDENTIFIER = rf"[&*$@]?{_PART}(?:(?:[_.-]|(?=[A-Z])){_PART})++(?:'s)?"  # whether or not we know its words
_RAGGED = r"[A-Z](?=[A-Z][a-z](?![a-z]{2}))|[a-z](?=[A-Z](?![a-z]{2})(?![A-Z]{2}))|\d(?=[a-z])|\d(?=[A-Z]{2})"


def words(text: str) -> list[str]:
    """The words of a name in any case style, in lower case, each run of digits as a word."""
    return [word.lower() for word in regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(text)]


@lru_cache(16)
def wordiness(text: str) -> float:
    """The share of the letters and digits that stand in words. Short numbers count for neither side."""
    parts = words(text[:256])
    in_words = sum(len(part) for part in parts if _is_word(part))
    numbers = [len(part) for part in parts if part.isdigit()]
    excused = sum(numbers) if len(numbers) <= 2 and sum(numbers) <= 6 else 0
    return in_words / (sum(map(len, parts)) - excused or 1)


def repeats(text: str) -> bool:
    """Whether its beginning comes again, as in filler."""
    return len(text) >= 32 and text.find(text[:24], 1, 256) > 0


def looks_random(text: str) -> bool:
    if repeats(text):
        return False
    if regex(r"(?:0x)?[0-9a-f-]{12,}|[0-9A-F-]{12,}").fullmatch(text):
        return len(set(text)) > 6
    if regex(_IDENTIFIER).fullmatch(text):
        return False
    if regex(r"[a-z\d]{1,10}(?:[._-][a-z\d]{1,10}){2,}").fullmatch(text) and wordiness(text) > 0.4:
        return False
    if len(set(text)) <= min(len(text) // 3, 9):
        return False
    # Chance makes some words too, but short ones, and with capitals in the wrong places.
    ragged = len(regex(_RAGGED).findall(text[:256]))
    return wordiness(text) < 0.5 + 2.5 * ragged / min(len(text), 256)


@lru_cache(4096)
def _is_word(part: str) -> bool:
    if part in SHORT_WORDS or (len(part) > 2 and part in ORDINARY):
        return True
    if len(part) < 3 or set(part).isdisjoint("aeiouy"):
        return False
    return sum(pair not in _PAIRS for pair in pairwise(part)) <= (len(part) - 1) // 4
