"""The first stage of ranking: BM25 from the full-text table alone, which knows only which pieces hold a term.

How rare a term is, is judged among the sessions that are searched: a name can be everywhere in one project.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from archive.recall.index.blocks import PROMPT, PROSE, TRAIT_BITS, WORK, group_and_length
from archive.recall.index.entries import Listing
from archive.recall.index.tables import SESSION_SHIFT, Tables
from archive.recall.ranking.matching import PREFIX_STRENGTH
from archive.recall.ranking.query import Query, Term

_K1, _B, _USUAL_LENGTH = 1.2, 0.6, 300  # BM25's parameters; the length is that of a message, in bytes
_GROUP_WEIGHTS = {PROMPT: 1.1, PROSE: 1.0, WORK: 0.8}
_SESSION_WEIGHT = 0.7  # of the score of the session as a whole, beside that of its best piece
_ENOUGH_PIECES = 3000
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
    weak: _Postings  # other pieces, which hold a word that starts like the term
    weight: float


def piece_score(row: int, frequency: float) -> float:
    """What a term of weight 1 adds to a piece that holds it that many times."""
    group, length = group_and_length(row)
    return _GROUP_WEIGHTS.get(group, 0) * _saturated(frequency, length / _USUAL_LENGTH)


def rarity(found: int, total: int) -> float:
    return math.log(1 + (max(total - found, 0) + 0.5) / (found + 0.5))


def find_candidates(tables: Tables, query: Query, sessions: Mapping[int, Listing], *, prompts: bool) -> Candidates:
    pieces = sum(each.pieces for each in sessions.values())
    terms = [_look_up(tables, term, sessions, pieces, prompts=prompts) for term in query.terms]
    mask = (1 << TRAIT_BITS) - 1
    factors = [piece_score(traits, _USUAL_FREQUENCY) for traits in range(mask + 1)]
    scores = {row: weight * factors[row & mask] for row, weight in _weight_by_row(terms).items()}
    rows: dict[int, list[int]] = {}
    for row in sorted(scores, key=scores.__getitem__, reverse=True):
        rows.setdefault(row >> SESSION_SHIFT, []).append(row)

    session_scores, usual_pieces = dict.fromkeys(sessions, 0.0), max(pieces / len(sessions), 1)
    for term in terms:
        counts = term.exact.counts or term.weak.counts
        weight = _SESSION_WEIGHT * term.term.weight * rarity(len(counts), len(sessions))
        for number, count in counts.items():
            session_scores[number] += weight * _saturated(count, sessions[number].pieces / usual_pieces)
    prefixes = [each.term.prefix if each.weak.rows else "" for each in terms]
    return Candidates(rows, scores, session_scores, [each.weight for each in terms], prefixes)


def _weight_by_row(terms: Sequence[_FoundTerm]) -> dict[int, float]:
    """The weight of the terms that each piece holds."""
    required = [{*each.exact.rows, *each.weak.rows} for each in terms if each.term.required]
    sums = dict.fromkeys(set.intersection(*required), 0.0) if required else {}
    present = sorted((each for each in terms if each.exact.rows or each.weak.rows), key=lambda each: -each.weight)
    remaining = total = sum(each.weight for each in present)
    for term in present:
        # A piece that has none of the rarer terms cannot rank high, if those make up most of the query.
        adds_no_pieces = required or (len(sums) > _ENOUGH_PIECES and remaining < total / 2)
        for rows, weight in ((term.exact.rows, term.weight), (term.weak.rows, term.weight * PREFIX_STRENGTH)):
            known = {row: sums[row] + weight for row in sums.keys() & rows}
            sums |= {} if adds_no_pieces else dict.fromkeys(rows, weight)
            sums |= known
        remaining -= term.weight
    return sums


def _saturated(frequency: float, relative_length: float) -> float:
    return frequency * (_K1 + 1) / (frequency + _K1 * (1 - _B + _B * relative_length))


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
    postings, start = _Postings([], {}), 0
    while start < len(rows):
        number = rows[start] >> SESSION_SHIFT
        end = bisect_left(rows, (number + 1) << SESSION_SHIFT, start)
        if number in sessions:
            postings.rows.extend(rows[start:end])
            postings.counts[number] = end - start
        start = end
    return postings
