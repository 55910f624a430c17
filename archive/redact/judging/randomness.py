"""Tells what a generator made from what a person or a programmer wrote."""

from functools import cache, lru_cache
from math import log2
from operator import getitem
from string import ascii_letters, ascii_lowercase, digits

from archive.redact.engine.rule import raw_regex, regex
from archive.redact.judging.vocabulary import ORDINARY, SHORT_WORDS

# How surprising it is, in bits and at most 9, that the column's letter follows the row's. The underscore is the
# edge of a word. Counted over the words of public source code and of its translations in the Latin script.
_SURPRISE = """
       a b c d e f g h i j k l m n o p q r s t u v w x y z _
    a  6 5 4 4 9 7 5 7 5 8 5 3 5 3 9 5 9 3 4 3 5 6 7 9 6 7 3
    b  3 7 7 7 3 8 8 7 3 6 9 3 7 7 3 8 9 4 5 6 4 9 8 9 5 9 4
    c  3 9 5 9 3 9 9 3 4 9 4 5 9 9 2 9 9 5 7 3 5 9 9 9 6 9 4
    d  3 7 8 6 2 8 8 7 3 8 8 6 7 7 4 8 9 5 5 8 5 8 9 9 7 8 2
    e  5 7 5 4 6 6 6 8 6 8 7 4 5 3 8 6 7 3 3 4 8 6 7 5 7 7 2
    f  3 9 8 9 3 4 8 9 2 9 8 5 8 8 3 9 9 4 7 5 4 9 9 9 5 9 4
    g  3 8 9 8 3 8 6 5 3 9 8 6 8 5 4 8 9 4 5 6 4 9 8 9 7 9 2
    h  2 8 9 8 2 9 9 9 3 8 7 6 7 6 3 7 9 5 7 4 5 8 9 9 7 9 3
    i  5 6 4 5 4 5 5 8 8 7 6 4 5 2 4 6 8 5 4 4 8 5 9 8 8 6 4
    j  2 9 8 6 2 9 8 9 4 9 6 8 7 6 3 7 8 8 4 5 4 8 5 9 9 9 4
    k  3 8 7 8 3 9 8 6 3 9 6 5 8 6 3 9 9 6 4 4 4 9 7 9 7 9 3
    l  3 8 8 5 2 8 7 9 3 8 8 4 7 7 4 7 9 9 5 5 5 7 9 9 5 9 3
    m  2 5 8 8 2 8 9 8 3 9 9 6 5 8 4 4 9 9 5 7 5 8 9 9 7 9 3
    n  4 9 5 4 4 6 3 8 4 8 7 7 8 6 5 8 9 8 4 3 6 7 9 9 6 8 2
    o  6 6 5 5 7 6 6 8 6 7 5 4 4 2 5 5 9 3 4 5 4 5 5 8 8 8 3
    p  3 9 8 7 3 9 8 6 4 9 8 4 8 8 3 4 9 3 5 4 5 9 8 9 7 9 4
    q  3 7 8 8 6 9 9 8 4 9 9 4 7 9 6 9 8 6 7 7 1 9 7 9 9 9 3
    r  3 7 6 5 2 7 6 9 3 9 6 7 5 6 4 8 9 5 4 4 5 7 8 9 6 9 3
    s  5 9 5 8 3 8 9 5 4 9 6 6 7 7 5 5 8 8 4 3 5 8 7 9 7 9 2
    t  3 9 6 9 2 9 9 4 3 9 9 7 8 8 4 7 9 4 5 5 5 9 8 9 6 8 3
    u  5 5 5 5 4 7 6 8 5 7 6 4 4 3 7 4 9 3 3 3 7 8 8 8 8 8 4
    v  2 9 8 9 1 9 8 9 2 9 8 7 9 7 4 9 9 6 8 9 6 8 9 9 8 9 4
    w  2 9 7 6 3 9 9 4 3 9 7 7 9 4 3 8 9 5 5 7 7 9 7 9 6 9 3
    x  4 9 4 8 4 8 9 7 3 9 9 7 5 8 6 3 9 7 6 3 7 9 9 6 6 9 2
    y  4 7 6 6 4 7 8 9 5 9 7 5 5 5 5 4 9 6 4 5 6 9 7 9 8 8 1
    z  2 7 9 7 2 9 7 7 3 7 7 7 6 5 4 9 9 9 8 6 4 6 7 9 6 5 3
    _  4 5 4 4 4 5 5 5 4 6 5 5 4 5 5 4 8 4 3 4 5 5 6 8 7 7 9
"""
_DIGIT = log2(10)
_TELLING = 48  # characters, which are enough to judge by
_SIGNS_AS_EDGES = bytes(byte if chr(byte) in ascii_letters + digits else ord("_") for byte in range(256))
_CASES = bytes.maketrans((ascii_letters + digits).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10)
_RAGGED = (b"aAA", b"AAaA", b"AAa0", b"AAa_", b"AaAa", b"AaAA", b"aA0", b"0aA", b"0a0", b"0A0", b"0Aa0", b"0AA")


def words(text: str) -> list[str]:
    """The words of a name in any case style, in lower case, each run of digits as a word."""
    return [word.lower() for word in regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(text)]


@lru_cache(2048)
def randomness(text: str) -> float:
    """By how many bits a generator explains the text better than words and numbers do.

    Words and names score about -1 for each character, and random text about +1.5.
    """
    sample = b"_%b_" % text[-_TELLING:].encode("latin-1", "replace").translate(_SIGNS_AS_EDGES)
    is_hex = not sample.translate(None, b"_0123456789abcdefABCDEF")
    if not is_hex and b"0" * 7 in sample.translate(_CASES):  # a long number, as of an account, says nothing
        sample = raw_regex(r"\d{7,}").sub(b"_", sample)
    bits = sum(map(getitem, map(_surprises().__getitem__, sample), sample[1:]))
    characters = sample.replace(b"_", b"")
    if is_hex:
        return bits - 4 * len(characters)
    letters = 26
    if not (characters.islower() or characters.isupper()):
        # Pairs cannot show capitals in the wrong places, nor words of one or two letters.
        letters, bits = 52, bits + 3 * sum(map(sample.translate(_CASES).count, _RAGGED))
    return bits - len(characters) * log2(letters + 10 * (not characters.isalpha()))


@lru_cache(2048)
def looks_random(text: str) -> bool:
    return randomness(text) > 4 and len(set(text)) > min(len(text) // 4, 8) and not repeats(text)


def is_clearly_random(text: str) -> bool:
    """Whether no word of any language, and no name in code, could look like this."""
    return len(text) >= 10 and randomness(text) > 12 and looks_random(text)


def repeats(text: str) -> bool:
    """Whether its beginning comes again, as in filler."""
    return len(text) >= 32 and text.find(text[:24], 1, 256) > 0


def wordiness(text: str) -> float:
    """The share of the letters and digits that stand in words."""
    parts = words(text[:256])
    return sum(len(part) for part in parts if _is_word(part)) / (sum(map(len, parts)) or 1)


def _is_word(part: str) -> bool:
    return part in SHORT_WORDS or (len(part) > 2 and part.isalpha() and (part in ORDINARY or randomness(part) < 4))


@cache
def _surprises() -> dict[int, dict[int, float]]:
    """The same for every pair of letters, digits and edges. A change of case or to a digit ends a word."""
    rows = [line.split() for line in _SURPRISE.strip().split("\n")[1:]]
    table = {row[0]: dict(zip(ascii_lowercase + "_", map(int, row[1:]), strict=True)) for row in rows}

    def surprise(first: str, second: str) -> float:
        if first.isdigit() and second.isdigit():
            return _DIGIT + 0.5
        if first.isalpha() and second.isalpha() and not (first.islower() and second.isupper()):
            return table[first.lower()][second.lower()] + 0.5 * first.isupper()
        ending = table[first.lower()]["_"] if first.isalpha() else 2
        if second == "_":
            return ending - 2  # a generator also pays for a sign
        beginning = table["_"][second.lower()] if second.isalpha() else _DIGIT + 2
        return beginning if first == "_" else ending + 1 + beginning

    characters = ascii_letters + digits + "_"
    return {ord(first): {ord(second): surprise(first, second) for second in characters} for first in characters}
