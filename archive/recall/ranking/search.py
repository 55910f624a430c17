"""The second stage of ranking: reads the best pieces of the best sessions, scores them closely, and folds copies."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import msgspec

from archive.memory_ids import is_memory
from archive.recall.excerpts import Hit
from archive.recall.index.blocks import StoredPassage
from archive.recall.index.entries import Listing
from archive.recall.index.tables import Tables
from archive.recall.ranking.candidates import Candidates, find_candidates, piece_score
from archive.recall.ranking.dates import date_scores
from archive.recall.ranking.matching import Match, Matcher, best_excerpt
from archive.recall.ranking.query import Query
from archive.store.moves import Moves

_SPARE_SESSIONS, _SPARE_PIECES = 3, 2  # read in addition to those wanted, because the first stage is rough
_NEAR = 50  # characters; the closer two words of the query stand within this, the more they count
_NEAR_WEIGHT = 0.4
_OTHER_ORDER = 0.5  # for two words that do not follow each other in the query
_WEAKEST_PASSAGE = 0.5  # compared with the best passage of its session
_WEAKEST_SESSION = 0.6  # compared with the best session; below this, one that lacks a word is a weak match
_REPEAT_FACTOR = 0.75  # for each better session, after the first, whose best passage differs only in numbers
_NUMBERS = re.compile("[0-9]+")


class _Piece(NamedTuple):
    score: float
    passage: StoredPassage
    text: str
    matches: list[Match]


class Result(msgspec.Struct):
    listing: Listing
    score: float
    hits: list[Hit] = []  # the best first
    copies: list[str] = []  # its forks with the same best passage, or other versions
    missing: list[str] = []  # only for a weak match: the words of the query that none of its hits has


class Ranking(NamedTuple):
    results: list[Result]
    has_more: bool


def rank(
    tables: Tables,
    query: Query,
    ids: Collection[str],
    *,
    limit: int,
    passages: int,
    prompts: bool = False,
    moves: Moves | None = None,
) -> Ranking:
    """The `limit` best of these sessions, each with up to that many `passages`."""
    sessions = {each.number: each for each in tables.listings().values() if each.stamp and each.id in ids}
    if not sessions or not query.terms:
        return Ranking([], False)
    for number, each in sessions.items():
        if moves and is_memory(each.id):  # the versions from before and after a move are relatives
            sessions[number] = each._replace(origin=moves.locate(each.project, each.ended))
    found = find_candidates(tables, query, sessions, limit, prompts=prompts)
    dates, matcher = date_scores(query.text, sessions), Matcher(query.terms, found.prefixes)
    # Relatives share their bonus, so that the newest fork or version of memory wins a tie.
    shared: dict[str, float] = {}
    for number in found.rows:
        origin = sessions[number].origin
        shared[origin] = max(shared.get(origin, 0), found.session_scores[number])
    bonus = {number: shared[sessions[number].origin] + dates.get(number, 0) for number in found.rows}

    def rough_score(number: int) -> tuple[float, object]:
        return found.scores[found.rows[number][0]] + bonus[number], sessions[number].recency

    best: list[tuple[Result, list[_Piece]]] = []
    originals: dict[tuple[str, str], Result] = {}
    wordings = Counter[str]()
    for number in sorted(found.rows, key=rough_score, reverse=True):
        if len(wordings) == limit + _SPARE_SESSIONS:
            break
        texts = _read(tables, query, found.rows[number])
        if any(found.prefixes):  # the index stems a prefix, so it offers "billions" for "billed"
            texts = (each for each in texts if matcher.matches(each[2]))
        if not (first := next(texts, None)):
            continue
        if original := originals.get(identity := (sessions[number].origin, first[1].file or first[2])):
            original.copies.append(sessions[number].id)
            continue
        wordings[wording := _NUMBERS.sub("", first[2])] += 1
        if wordings[wording] > limit + 1:
            continue
        chosen = [first, *islice(texts, passages + _SPARE_PIECES - 1)]
        pieces = sorted((_scored(*each, matcher, found) for each in chosen), key=lambda piece: -piece.score)
        score = (pieces[0].score + bonus[number]) * _REPEAT_FACTOR ** max(wordings[wording] - 2, 0)
        originals[identity] = result = Result(sessions[number], score)
        best.append((result, pieces))

    best.sort(key=lambda each: -each[0].score)
    for result, pieces in best[:limit]:
        result.hits = _hits(pieces, found.weights)[:passages]
        shown = {hit.passage for hit in result.hits}
        present = {match.term for piece in pieces if piece.passage in shown for match in piece.matches}
        missing = [term.text for number, term in enumerate(query.terms) if number not in present]
        is_far_behind = result.score < _WEAKEST_SESSION * best[0][0].score
        result.missing = missing if is_far_behind or len(missing) > len(present) else []
    return Ranking([result for result, _ in best[:limit]], len(best) > limit)


def _read(tables: Tables, query: Query, rows: Sequence[int]) -> Iterator[tuple[int, StoredPassage, str]]:
    """The text of those rows that hold the query's phrases, each text once."""
    seen = set()
    for row in rows:
        passage, number = tables.piece(row)
        if (text := passage.piece(number).decode(errors="ignore")) not in seen and query.fits_phrases(text):
            seen.add(text)
            yield row, passage, text


def _scored(row: int, passage: StoredPassage, text: str, matcher: Matcher, found: Candidates) -> _Piece:
    """BM25 with the true frequencies, plus a bonus for words that stand together."""
    matches, weights = matcher.matches(text), found.weights
    strengths: dict[int, list[float]] = {}
    for match in matches:
        strengths.setdefault(match.term, []).append(match.strength)
    score = sum(weights[term] * max(each) * piece_score(row, sum(each)) for term, each in strengths.items())
    bonuses: dict[int, float] = {}
    for a, b in pairwise(matches):
        if a.term != b.term:
            closeness = (1 - max(b.start - a.end, 0) / _NEAR) * (1 if b.term == a.term + 1 else _OTHER_ORDER)
            bonuses[b.term] = max(bonuses.get(b.term, 0), closeness * min(weights[a.term], weights[b.term]))
    return _Piece(score + _NEAR_WEIGHT * sum(bonuses.values()), passage, text, matches)


def _hits(pieces: Sequence[_Piece], weights: Sequence[float]) -> list[Hit]:
    """One hit for each passage that is nearly as good as the best."""
    hits: dict[StoredPassage, Hit] = {}
    for piece in pieces:
        if piece.score >= _WEAKEST_PASSAGE * pieces[0].score and piece.passage not in hits:
            hits[piece.passage] = Hit(piece.passage, best_excerpt(piece.text, piece.matches, weights))
    return list(hits.values())
