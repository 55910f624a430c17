"""Reads a query as words and quoted phrases. Nothing else in it has a special meaning."""

import re
from itertools import pairwise

import msgspec

from archive.errors import UsageError
from archive.recall.index.terms import WORD, fold, is_unspaced, split_word
from archive.recall.ranking.english import OTHER_FORMS, STOP_WORDS

MOST_TERMS = 200
_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_LATIN_ENDING = re.compile(r"(?<=.{5})(e[mnrs]?|[ao]s?|[ins])$")  # as in German, Spanish or Italian
# Arabic and Hebrew join the article, "and" and short prepositions to the start of a word.
_PARTICLES = {
    re.compile("[\u0621-\u064a]{2,}"): ("وال", "بال", "فال", "كال", "ال", "لل", "و", "ب", "ل"),
    re.compile("[\u05d0-\u05ea]{2,}"): ("וה", "שה", "מה", "ה", "ו", "ב", "ל", "מ", "ש"),
}


class Term(msgspec.Struct):
    text: str
    forms: set[str] = set()  # other terms that count the same as `text`
    weight: float = 1
    required: bool = False
    is_unfinished: bool = False

    @property
    def prefix(self) -> str:
        """Words that start with this count as a weaker match: they complete the term, or inflect it."""
        text = self.text
        if is_unspaced(text) or len(text) < 3:
            return ""
        if text.isalpha():
            return (
                _LATIN_ENDING.sub("", text) if text.isascii() else text[: max(len(text) - 2, min(len(text) - 1, 4), 3)]
            )
        return text if re.fullmatch("[0-9a-f]{7,}|[a-z]{2,}[0-9]+", text) else ""  # a hash, or a name such as sha256


class Query:
    def __init__(self, text: str, *, is_unfinished: bool = False) -> None:
        """If the text `is_unfinished`, the user is still typing its last word."""
        self.text = text
        self._terms: dict[str, Term] = {}
        quoted = [phrase for phrase in _QUOTED.findall(text) if _words(phrase)]
        self._phrases = [_phrase_pattern(phrase) for phrase in quoted]
        self.has_phrase = bool(quoted)
        words = _words(text)
        # One name, such as `max_retry_count`, asks for all its parts and not for any one of them.
        is_one_name = len(text.split()) == 1 and text.isascii()
        for word in words if is_one_name else [each for each in words if fold(each) not in STOP_WORDS] or words:
            self._add(word, required=is_one_name)
        for phrase in quoted:
            for word in _words(phrase):
                self._add(word, required=True)
        for pair in pairwise(map(fold, words)):  # "multi session" also finds "multisession"
            joined = "".join(pair)
            if joined.isascii() and joined.isalnum() and min(map(len, pair)) > 1 and not STOP_WORDS.issuperset(pair):
                for term in filter(None, map(self._terms.get, pair)):
                    term.forms.add(joined)
        self.terms = list(self._terms.values())
        if is_unfinished and self.terms:
            self.terms[-1].is_unfinished = True
        if len(self.terms) > MOST_TERMS:
            raise UsageError(
                f"The query has more than {MOST_TERMS} different words.",
                "Keep the few that matter most, or add --exact to find the text as it is.",
            )

    def fits_phrases(self, text: str) -> bool:
        """Whether the text holds every quoted phrase."""
        folded = fold(text) if self.has_phrase else text
        return all(phrase.search(folded) for phrase in self._phrases)

    def _add(self, word: str, *, required: bool) -> None:
        spans = split_word(word)
        for span in spans:
            term = self._terms.setdefault(span.term, Term(span.term, _other_forms(span.term)))
            around = [each for each in spans if each != span and each.start <= span.start and span.end <= each.end]
            has_parts = any(each != span and span.start <= each.start and each.end <= span.end for each in spans)
            if not is_unspaced(span.term):
                term.forms.update(each.term for each in around)
                term.required |= required and not has_parts
            elif not around:
                term.required |= required
            elif len(word) == 2:  # one short word, whose characters alone would mean something else
                del self._terms[span.term]
            else:
                term.weight = 0.5


def _other_forms(term: str) -> set[str]:
    """Forms that the stemmer does not know."""
    if term.isdigit():
        return {f"v{term}"}  # so that 1.2.3 finds v1.2.3
    for script, particles in _PARTICLES.items():
        if script.fullmatch(term):
            bare = {term, *(term.removeprefix(each) for each in particles if len(term) - len(each) > 2)}
            return {particle + each for each in bare for particle in ("", *particles)}
    return set(OTHER_FORMS.get(term, ()))


def _words(text: str) -> list[str]:
    return [word for word in WORD.findall(re.sub("[‘’–—]", " ", text)) if split_word(word)]


def _phrase_pattern(phrase: str) -> re.Pattern[str]:
    """The words in order, with anything but letters and digits between them."""
    words = re.findall(r"[^\W_]+", fold(phrase)) or [fold(phrase)]
    before, after = (r"(?<![a-z0-9])" * words[0].isascii(), r"(?![a-z0-9])" * words[-1].isascii())
    return re.compile(before + r"[\W_]*".join(map(re.escape, words)) + after)
