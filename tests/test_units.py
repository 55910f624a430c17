import sys

import pytest

from archive.errors import UsageError
from archive.units import parse_turns


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [("5-20", 5, 20), (" 5 - 20 ", 5, 20), ("#5–20", 5, 20), ("5", 5, 5), ("-20", 1, 20), ("5-", 5, sys.maxsize - 1)],
)
def test_a_range_of_turns_includes_both_ends(typed, first, last):
    assert parse_turns(typed) == range(first, last + 1)


@pytest.mark.parametrize("typed", ["", "-", "0", "0-3", "9-3", "5 20", "1-2-3", "five", "9" * 5000])
def test_anything_else_is_refused(typed):
    with pytest.raises(UsageError, match="not a range of turns"):
        parse_turns(typed)
