"""How long jobs report their progress."""

from collections.abc import Callable

# Called with how much is done and how much there is in all, in any one unit.
Progress = Callable[[int, int], None]


def no_progress(_done: int, _total: int) -> None:
    """For callers that show none."""
