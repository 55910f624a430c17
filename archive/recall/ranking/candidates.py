"""The first stage of ranking: BM25 from the full-text table alone, which knows only which pieces hold a term.

How rare a term is, is judged among the sessions that are searched: a name can be everywhere in one project.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

from archive.recall.index.blocks import PROMPT, PROSE, TRAIT_BITS, WORK, group_and_length
from archive.recall.index.entries import Listing
from archive.recall.index.tables import SESSION_SHIFT, Tables
from archive.recall.ranking.matching import PREFIX_STRENGTH
from archive.recall.ranking.query import Query, Term

_K1, _B, _USUAL_LENGTH = 1.2, 0.6, 300  # BM25's parameters; the length is that of a message, in bytes
_GROUP_WEIGHTS = {PROMPT: 1.0, PROSE: 1.0, WORK: 0.8}
_SESSION_WEIGHT = 0.5  # of the score of the session as a whole, beside that of its best piece
_ENOUGH_PIECES = 3000  # from then on, a common term only adds to the pieces that rarer terms have found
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


def piece_score(row: int, frequency: float) -> float:
    """What a term of weight 1 adds to a piece that holds it that many times."""
    group, length = group_and_length(row)
    return _GROUP_WEIGHTS.get(group, 0) * _saturated(frequency, length / _USUAL_LENGTH)


def rarity(found: int, total: int) -> float:
    return math.log(1 + (max(total - found, 0) + 0.5) / (found + 0.5))


def find_candidates(tables: Tables, query: Query, sessions: Mapping[int, Listing], *, prompts: bool) -> Candidates:
    total = sum(each.pieces for each in sessions.values())
    usual_pieces = max(total / len(sessions), 1)
    found = [_look_up(tables, term, sessions, prompts=prompts) for term in query.terms]
    weights = [term.weight * rarity(len(each[0].rows), total) for term, each in zip(query.terms, found, strict=True)]
    weights = [
        weight if exact.rows or not weak.rows else term.weight * rarity(len(weak.rows), total)
        for weight, term, (exact, weak) in zip(weights, query.terms, found, strict=True)
    ]

    required = [
        {*exact.rows, *weak.rows} for term, (exact, weak) in zip(query.terms, found, strict=True) if term.required
    ]
    sums = dict.fromkeys(set.intersection(*required), 0.0) if required else {}
    session_scores = dict.fromkeys(sessions, 0.0)
    for weight, (exact, weak) in sorted(zip(weights, found, strict=True), key=lambda each: -each[0]):
        for postings, gain in ((exact, weight), (weak, weight * PREFIX_STRENGTH)):
            is_closed = required or (len(sums) > _ENOUGH_PIECES and len(postings.rows) > _ENOUGH_PIECES)
            for row in sums.keys() & postings.rows if is_closed else postings.rows:
                sums[row] = sums.get(row, 0) + gain
        counts = exact.counts or weak.counts
        gain = _SESSION_WEIGHT * rarity(len(counts), len(sessions))
        for number, count in counts.items():
            session_scores[number] += gain * _saturated(count, sessions[number].pieces / usual_pieces)

    mask = (1 << TRAIT_BITS) - 1
    factors = [piece_score(traits, 1.5) for traits in range(mask + 1)]
    scores = {row: total * factors[row & mask] for row, total in sums.items()}
    rows: dict[int, list[int]] = {}
    for row in sorted(scores, key=scores.__getitem__, reverse=True):
        rows.setdefault(row >> SESSION_SHIFT, []).append(row)
    prefixes = [term.prefix if weak.rows else "" for term, (_, weak) in zip(query.terms, found, strict=True)]
    return Candidates(rows, scores, session_scores, weights, prefixes)


def _saturated(frequency: float, relative_length: float) -> float:
    return frequency * (_K1 + 1) / (frequency + _K1 * (1 - _B + _B * relative_length))


def _look_up(tables: Tables, term: Term, sessions: Mapping[int, Listing], *, prompts: bool) -> tuple[_Postings, ...]:
    """The pieces that hold the term, and the others that hold a word which starts like it."""
    span = range(min(sessions), max(sessions) + 1)
    rows = tables.rows_with({term.text, *term.forms}, span)
    exact, weak = _among(rows, sessions, prompts=prompts), _Postings([], {})
    if term.prefix and (len(exact.rows) < _RARE or term.is_unfinished or not term.text.isascii()):
        others = sorted(set(tables.rows_with([term.prefix], span, as_prefix=True)).difference(rows))
        weak = _among(others, sessions, prompts=prompts)
    return exact, weak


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
