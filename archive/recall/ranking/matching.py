"""Finds a query's terms in a text, to score the text closely and to show the best part of it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from archive.recall.excerpts import Excerpt
from archive.recall.index.database import stemmer
from archive.recall.index.terms import WORD, split_word
from archive.recall.ranking.english import uninflected
from archive.recall.ranking.query import Term

PREFIX_STRENGTH = 0.6
_DERIVED_STRENGTH = 0.8  # of a word with the same stem that is not a form of the term
EXCERPT_LENGTH = 180


class Match(NamedTuple):
    start: int
    end: int
    term: int  # its place in the query
    strength: float


class Matcher:
    def __init__(self, terms: Sequence[Term], prefixes: Sequence[str]) -> None:
        """`prefixes` has, for each term, the prefix that was looked up in the index, or ""."""
        self._stem = stem = stemmer()
        self._by_stem: dict[str, set[int]] = {}
        for number, term in enumerate(terms):
            for form in (term.text, *term.forms):
                self._by_stem.setdefault(stem(form), set()).add(number)
        self._words = {uninflected(form) for term in terms for form in (term.text, *term.forms)}
        self._prefixes = [(number, prefix) for number, prefix in enumerate(prefixes) if prefix]
        # Stemming keeps the start of a word, so most words can be ruled out without it.
        stems = [*self._by_stem, *(prefix for _, prefix in self._prefixes)]
        self._starts = {each[: max(len(each) - 2, 2)] for each in stems}
        self._in_word = cache(self._look_at)

    def matches(self, text: str) -> list[Match]:
        in_word = self._in_word
        return [
            Match(word.start() + start, word.start() + end, term, strength)
            for word in WORD.finditer(text)
            for start, end, term, strength in in_word(word[0])
        ]

    def _look_at(self, word: str) -> list[Match]:
        if word.isascii() and word.isalnum() and not any(map(word.lower().__contains__, self._starts)):
            return []
        found = []
        for term, start, end in split_word(word):
            exact = self._by_stem.get(self._stem(term), ())
            strength = 1 if exact and uninflected(term) in self._words else _DERIVED_STRENGTH
            found += [Match(start, end, each, strength) for each in exact]
            weak = [each for each, prefix in self._prefixes if term.startswith(prefix) and each not in exact]
            found += [Match(start, end, each, PREFIX_STRENGTH) for each in weak]
        return found


def best_excerpt(text: str, matches: Sequence[Match], weights: Sequence[float]) -> Excerpt:
    """The stretch of the text whose matches weigh most, with a little of what comes before it."""
    matches = sorted(matches)[:200]

    def within_reach(first: int) -> list[Match]:
        return [each for each in matches[first : first + 20] if each.end <= matches[first].start + EXCERPT_LENGTH * 0.6]

    def worth(first: int) -> float:
        return sum(weights[term] for term in {each.term for each in within_reach(first)})

    start = 0
    if matches and len(text) > EXCERPT_LENGTH:
        first = matches[max(range(len(matches)), key=worth)].start
        start = max(min(first - EXCERPT_LENGTH // 5, len(text) - EXCERPT_LENGTH), 0)
        start = max(text.rfind("\n", start, first) + 1, text.find(" ", start, first) + 1 if start else 0, start)
    end = start + EXCERPT_LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - 20, end + 1), 0) or end
    marks = [(each.start - start, each.end - start) for each in matches if start <= each.start and each.end <= end]
    return Excerpt(text[start:end], marks, start > 0 and text[start - 1] != "\n", end < len(text))
