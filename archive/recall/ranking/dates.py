"""A query such as "the login bug in March" favours the sessions of that month."""

import re
import time
from collections.abc import Mapping

from archive.recall.index.entries import Listing
from archive.recall.ranking.candidates import rarity
from archive.recall.ranking.english import MONTHS
from archive.units import DAY

_DATE = re.compile(
    rf"\b(?P<before>(?:in|last|of|during|early|late|mid|since|\d\d?(?:st|nd|rd|th)?)[ -])?"
    rf"(?P<month>{'|'.join(MONTHS)})\b"
    r"(?P<after> \d\d?(?:st|nd|rd|th)?\b)?(?:,? (?P<year>20\d\d)\b)?"
)
_WEIGHT = 2.5
_GRACE = 3 * DAY  # people also talk about what happened a few days ago


def date_scores(query: str, sessions: Mapping[int, Listing]) -> dict[int, float]:
    """What each session gains from the months that the query names."""
    scores: dict[int, float] = {}
    for date in _DATE.finditer(query.lower()):
        if date["month"] in ("may", "march") and not (date["before"] or date["after"] or date["year"]):
            continue  # more likely the verb
        month, year = MONTHS[date["month"]], int(date["year"] or 0)
        matching = [number for number, each in sessions.items() if _is_in(each, month, year)]
        scores |= dict.fromkeys(matching, _WEIGHT * rarity(len(matching), len(sessions)))
    return scores


def _is_in(session: Listing, month: int, year: int) -> bool:
    moments = map(time.localtime, (max(session.started - _GRACE, 0), session.ended))
    return any(each.tm_mon == month and year in (0, each.tm_year) for each in moments)
