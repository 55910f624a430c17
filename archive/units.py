"""Ages, sizes, dates and turn numbers: as people type them, and as they like to read them."""

import re
import sys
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
_TURNS = re.compile(r"#?([0-9]{1,9})?\s*(?:(-|–|\.\.)\s*#?([0-9]{1,9})?)?")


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


def parse_turns(text: str) -> range:
    """Turn numbers, with both ends included: 5-20, 5, 5- or -20."""
    match = _TURNS.fullmatch(text.strip())
    if not match or not (match[1] or match[3]):
        raise UsageError(f"{text!r} is not a range of turns.", "Give one such as 5-20, 5- or -20, or a single turn.")
    first = int(match[1] or 1)
    turns = range(first, int(match[3]) + 1 if match[3] else sys.maxsize if match[2] else first + 1)
    if not first or not turns:
        raise UsageError(f"{text!r} is not a range of turns.", "Turns start at 1, and the lower number comes first.")
    return turns


def local_time(seconds: float | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return "" if seconds is None else time.strftime(form, time.localtime(seconds))


def utc_time(seconds: float | None) -> str | None:
    """ISO 8601, for JSON output."""
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def shortened(text: str, length: int) -> str:
    """A text on one line. If that is too long, it is cut after a word and ends with an ellipsis."""
    line = " ".join(text.split(maxsplit=length)[: length + 1])
    if len(line) <= length:
        return line
    # Some scripts have no spaces, and paths have none either.
    word = re.search(r" \S{0,30}$|(?<![A-Za-z0-9])[A-Za-z0-9]{0,30}$", line[:length])
    return line[: min(word.start() if word else length, length - 1)].rstrip(" ,;:") + "…"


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
