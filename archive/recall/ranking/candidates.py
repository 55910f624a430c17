"""The first stage of ranking: BM25 from the full-text table alone, which knows only which pieces hold a term.

How rare a term is, is judged among the sessions that are searched: a name can be everywhere in one project.
"""

import math
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import NamedTuple

from archive.recall.index.blocks import PROMPT, PROSE, TRAIT_BITS, WORK, group_and_length
from archive.recall.index.entries import Listing
from archive.recall.index.tables import SESSION_SHIFT, Tables
from archive.recall.ranking.matching import PREFIX_STRENGTH
from archive.recall.ranking.query import Query, Term

_K1, _B, _USUAL_LENGTH = 1.2, 0.6, 300  # BM25's parameters; the length is that of a message, in bytes
_GROUP_WEIGHTS = {PROMPT: 1.1, PROSE: 1.0, WORK: 0.8}
_SESSION_WEIGHT = 0.7  # of the score of the session as a whole, beside that of its best piece
_ENOUGH_PIECES, _MOST_PIECES = 50, 400  # for each session that is wanted
_USUAL_FREQUENCY = 1.5  # of a term in a piece that holds it
_RARE = 3  # an English word that is found in fewer pieces than this is also looked up as a prefix


class Candidates(NamedTuple):
    rows: dict[int, list[int]]  # by session number: its pieces that match, the best first
    scores: dict[int, float]  # by row
    session_scores: dict[int, float]  # by session number
    weights: list[float]  # by term
    prefixes: list[str]  # by term


class _Postings(NamedTuple):
    rows: list[int]
    counts: dict[int, int]  # of those rows, by session number


class _FoundTerm(NamedTuple):
    term: Term
    exact: _Postings
    weak: _Postings  # other pieces, with a word that starts like the term's stem; the second stage checks the word
    weight: float


def _saturated(frequency: float, relative_length: float) -> float:
    return frequency * (_K1 + 1) / (frequency + _K1 * (1 - _B + _B * relative_length))


def piece_score(row: int, frequency: float) -> float:
    """What a term of weight 1 adds to a piece that holds it that many times."""
    group, length = group_and_length(row)
    return _GROUP_WEIGHTS.get(group, 0) * _saturated(frequency, length / _USUAL_LENGTH)


_TRAITS = (1 << TRAIT_BITS) - 1
_FACTORS = [piece_score(traits, _USUAL_FREQUENCY) for traits in range(_TRAITS + 1)]


def rarity(found: int, total: int) -> float:
    return math.log(1 + (max(total - found, 0) + 0.5) / (found + 0.5))


def find_candidates(
    tables: Tables, query: Query, sessions: Mapping[int, Listing], limit: int, *, prompts: bool
) -> Candidates:
    pieces = sum(each.pieces for each in sessions.values())
    terms = [_look_up(tables, term, sessions, pieces, prompts=prompts) for term in query.terms]
    weights = _weight_by_row(terms, limit, keep_all=query.has_phrase)
    scores = {row: weight * _FACTORS[row & _TRAITS] for row, weight in weights.items()}
    rows: dict[int, list[int]] = {}
    for row in sorted(scores, key=scores.__getitem__, reverse=True):
        rows.setdefault(row >> SESSION_SHIFT, []).append(row)

    session_scores, usual_pieces = dict.fromkeys(sessions, 0.0), max(pieces / len(sessions), 1)
    for term in terms:
        counts = term.exact.counts or term.weak.counts
        weight = _SESSION_WEIGHT * term.term.weight * rarity(len(counts), len(sessions))
        weight *= 1 if term.exact.counts else PREFIX_STRENGTH
        for number, count in counts.items():
            session_scores[number] += weight * _saturated(count, sessions[number].pieces / usual_pieces)
    prefixes = [each.term.prefix if each.weak.rows else "" for each in terms]
    return Candidates(rows, scores, session_scores, [each.weight for each in terms], prefixes)


def _weight_by_row(terms: Sequence[_FoundTerm], limit: int, *, keep_all: bool) -> dict[int, float]:
    """The weight of the terms that each piece holds. Pieces that cannot rank high are left out, to save time."""
    most = sys.maxsize if keep_all else _MOST_PIECES * limit
    sums: dict[int, float] = {}
    if required := sorted((each.exact.rows + each.weak.rows for each in terms if each.term.required), key=len):
        rows = sorted(set(required[0]).intersection(*required[1:])) if required[1:] else sorted(required[0])
        sums = dict.fromkeys(_most_promising(rows, most), 0.0)
    present = sorted((each for each in terms if each.exact.rows or each.weak.rows), key=lambda each: -each.weight)
    remaining = float(sum(each.weight for each in present))
    for term in present:
        # Once enough pieces weigh more than all remaining terms together, no other piece can overtake them.
        is_complete = required or sum(map(remaining.__lt__, sums.values())) >= _ENOUGH_PIECES * limit
        for rows, weight in ((term.exact.rows, term.weight), (term.weak.rows, term.weight * PREFIX_STRENGTH)):
            known = {row: sums[row] + weight for row in sums.keys() & rows}
            sums |= {} if is_complete else dict.fromkeys(_most_promising(rows, most), weight)
            sums |= known
        remaining -= term.weight
    return sums


def _most_promising(rows: list[int], most: int) -> list[int]:
    """Of too many pieces, about `most` whose role and length let them score highest, and one of each session."""
    if len(rows) <= most:
        return rows
    sample = sorted((_FACTORS[row & _TRAITS] for row in rows[:: len(rows) // 500 + 1]), reverse=True)
    least = sample[len(sample) * most // len(rows)]
    traits = array("Q", rows).tobytes()[(0 if sys.byteorder == "little" else 7) :: 8]  # the lowest byte of each row
    is_promising = traits.translate(bytes(factor >= least for factor in _FACTORS))
    return [*compress(rows, is_promising), *(rows[start] for _, start, _ in _by_session(rows))]


def _by_session(rows: list[int]) -> Iterator[tuple[int, int, int]]:
    """Each session's number, and where its rows start and end in a sorted list."""
    start = 0
    while start < len(rows):
        number = rows[start] >> SESSION_SHIFT
        end = bisect_left(rows, (number + 1) << SESSION_SHIFT, start)
        yield number, start, end
        start = end


def _look_up(tables: Tables, term: Term, sessions: Mapping[int, Listing], pieces: int, *, prompts: bool) -> _FoundTerm:
    span = range(min(sessions), max(sessions) + 1)
    rows = tables.rows_with({term.text, *term.forms}, span)
    exact, weak = _among(rows, sessions, prompts=prompts), _Postings([], {})
    if term.prefix and (len(exact.rows) < _RARE or term.is_unfinished or not term.text.isascii()):
        others = sorted(set(tables.rows_with([term.prefix], span, as_prefix=True)).difference(rows))
        weak = _among(others, sessions, prompts=prompts)
    return _FoundTerm(term, exact, weak, term.weight * rarity(len(exact.rows or weak.rows), pieces))


def _among(rows: list[int], sessions: Mapping[int, Listing], *, prompts: bool) -> _Postings:
    if prompts:
        rows = [row for row in rows if group_and_length(row)[0] == PROMPT]
    spans = [each for each in _by_session(rows) if each[0] in sessions]
    counts = {number: end - start for number, start, end in spans}
    if sum(counts.values()) < len(rows):
        rows = list(chain.from_iterable(rows[start:end] for _, start, end in spans))
    return _Postings(rows, counts)
