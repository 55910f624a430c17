"""How text is divided into the terms that ranked search looks up. The index and the query use the same rules."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

_NAMES_WITH_SIGNS = {"c++": "cpp", "c#": "csharp", "f#": "fsharp"}  # without its signs, each would be one letter

# One of those names, or a run of ASCII letters and digits and of anything outside ASCII. See also `split_word`.
WORD = re.compile(r"[Cc]\+\+|[CcFf]#(?![A-Za-z0-9])|[^\x00-/:-@\[-`{-\x7f]+")
_SPACES_BETWEEN_WORDS = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "+#" else 32 for b in range(256))

_NAME_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z][A-Z0-9]+(?![a-z])|[A-Za-z0-9][a-z0-9]+")
_LONGEST_NAME = 80  # anything longer is encoded data
_REMEMBERED_WORDS = 60_000

# Scripts that put no spaces between words, and Korean, which joins particles to them.
_UNSPACED = (
    ("\u0e00", "\u0eff"),  # Thai and Lao
    ("\u1000", "\u11ff"),  # Myanmar to Hangul Jamo
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3000", "\ud7ff"),  # kana, Han and Hangul
    ("\uf900", "\ufaff"),
    ("\uff66", "\uff9f"),  # half-width kana
    ("\U00020000", "\U0003ffff"),
)
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x653)])  # and vowel points
_PLAIN_LETTERS = _ACCENTS | str.maketrans("łøđı", "lodi")  # Unicode does not take these four apart


class Span(NamedTuple):
    term: str
    start: int  # in characters, within the word
    end: int


def split_word(word: str) -> list[Span]:
    """A name such as `getUserID` gives itself and its parts. Text without spaces gives each pair of characters."""
    if term := _NAMES_WITH_SIGNS.get(word.lower()):
        return [Span(term, 0, len(word))]
    if word.isascii():
        return list(_name_and_parts(word, 0))
    spans: list[Span] = []
    start = 0
    for script, characters in groupby(word, _script):
        run = "".join(characters)
        if script == "unspaced":
            spans += _characters_and_pairs(unicodedata.normalize("NFKC", run), start)
        elif script == "spaced":
            spans += _name_and_parts(run, start)
        start += len(run)
    return spans


def is_unspaced(term: str) -> bool:
    return _script(term[0]) == "unspaced"


def fold(text: str) -> str:
    """The text without differences of case, accents and character width."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS))


def distinct_terms(text: bytes) -> bytes:
    """All terms of a UTF-8 text, with spaces between them. Indexing spends much of its time here."""
    words = set(text.translate(_SPACES_BETWEEN_WORDS).split())
    return b" ".join(map(_TERMS_BY_WORD.__getitem__, words))


class _TermsByWord(dict[bytes, bytes]):
    def __missing__(self, word: bytes) -> bytes:
        text = word.decode(errors="ignore")
        if word.isalnum():  # so it is ASCII, whose case the full-text table folds
            terms = " ".join([text, *_NAME_PART.findall(text)]).encode() if _has_parts(text) else word
        elif (words := WORD.findall(text)) != [text]:
            terms = b" ".join(self[each.encode()] for each in words)
        else:
            terms = " ".join({span.term for span in split_word(text)}).encode()
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_NAME:
            self[word] = terms
        return terms


_TERMS_BY_WORD = _TermsByWord()


@cache
def _script(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return ""
    return "unspaced" if any(first <= character <= last for first, last in _UNSPACED) else "spaced"


def _name_and_parts(name: str, start: int) -> Iterator[Span]:
    if term := "".join(WORD.findall(fold(name))):  # folding can bring in punctuation, as in ½
        yield Span(term, start, start + len(name))
    cases = name if name.isascii() else "".join("A" if each.isupper() else "a" for each in name)
    for part in _NAME_PART.finditer(cases) if _has_parts(cases) else ():
        if part[0] != cases and (term := "".join(WORD.findall(fold(name[part.start() : part.end()])))):
            yield Span(term, start + part.start(), start + part.end())


def _has_parts(name: str) -> bool:
    return not (name[1:].islower() or name.isupper() or name.isdigit() or len(name) > _LONGEST_NAME)


def _characters_and_pairs(run: str, start: int) -> Iterator[Span]:
    for offset, character in enumerate(run, start):
        if character >= "\u3400" or len(run) == 1:  # one Han character or Hangul syllable can be a word
            yield Span(character, offset, offset + 1)
        if len(pair := run[offset - start : offset - start + 2]) == 2:
            yield Span(pair, offset, offset + 2)
