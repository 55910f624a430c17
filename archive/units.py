"""Ages, sizes and dates: as people type them, and as they like to read them."""

import re
import time
from calendar import monthrange
from datetime import datetime, timedelta

from archive.errors import UsageError

MINUTE, HOUR, DAY = 60, 3600, 86400

_AGES = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "wk", "week", "weeks"), 7 * DAY),
    **dict.fromkeys(("mo", "month", "months"), 30 * DAY),  # a bare "m" could be minutes
    **dict.fromkeys(("y", "yr", "year", "years"), 365 * DAY),
}
_SIZES = {"b": 1, "bytes": 1} | {
    letter + ending: base**power
    for power, letter in enumerate("kmgt", 1)
    for ending, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_QUANTITY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?)\s*([a-z]+)")
_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_MONTH = re.compile(r"([0-9]{4})-([0-9]{2})")


def _quantity(text: str, units: dict[str, int]) -> int:
    match = _QUANTITY.fullmatch(text.strip().lower())
    return round(float(match[1]) * units.get(match[2], 0)) if match else 0


def parse_age(text: str) -> int:
    """Seconds, above zero."""
    if seconds := _quantity(text, _AGES):
        return seconds
    raise UsageError(f"{text!r} is not an age.", "Give a number above zero and a unit: 12h, 90d, 6 months, 2y.")


def parse_size(text: str) -> int:
    """Bytes, above zero."""
    if size := _quantity(text, _SIZES):
        return size
    raise UsageError(f"{text!r} is not a size.", "Give a number above zero and a unit: 500MB, 2GB, 1.5 GiB.")


def parse_moment(text: str, *, end_of_day: bool = False) -> float:
    """A local date or time, or an age counted back from now, as epoch seconds."""
    word = text.strip().lower()
    if seconds := _quantity(word.removesuffix("ago"), _AGES):
        return time.time() - seconds
    try:
        if word in ("today", "yesterday"):
            midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
            day = midnight - timedelta(days=word == "yesterday")
        elif match := _DATE.fullmatch(word):
            day = datetime(int(match[1]), int(match[2]), int(match[3]))
        elif match := _MONTH.fullmatch(word):
            year, month = int(match[1]), int(match[2])
            day = datetime(year, month, monthrange(year, month)[1] if end_of_day else 1)
        elif ":" in word:
            return datetime.fromisoformat(word.upper()).timestamp()
        else:
            raise ValueError(text)
        return (day + timedelta(days=1, microseconds=-1) if end_of_day else day).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text!r} is not a date.", "Give one with the year first, such as 2026-03-31, or an age such as 7d."
        ) from None


def show_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.{int(size < 9.95 and unit != 'B')}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def show_age(seconds: float) -> str:
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
