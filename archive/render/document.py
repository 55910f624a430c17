"""What a view is given: a session, or some of its turns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from archive.claude.transcript.conversation import Item, SideBranch, arranged
from archive.claude.transcript.reader import TurnSource
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Turn
from archive.errors import UsageError
from archive.units import count


@dataclass(frozen=True)
class Document:
    session_id: str
    summary: Summary
    turns: Callable[[], Iterator[Turn]]  # each call reads the session again
    part: range | None = None  # the numbers of the turns, if these are not all
    map_address: str = ""  # of the project's map, if the page is one of a folder

    @classmethod
    def read(cls, session_id: str, summary: Summary, source: TurnSource, turns: range | None = None) -> "Document":
        """Raises UsageError if the session has none of `turns`."""
        if turns is not None:
            if turns.start > summary.turns:
                cause = (
                    f"Session {session_id[:8]} has {count(summary.turns, 'turn')}, so there is no turn {turns.start}."
                )
                raise UsageError(cause, f"See its turn numbers with `archive show {session_id[:8]}`.")
            turns = range(max(turns.start, 1), min(turns.stop, summary.turns + 1))
        return cls(session_id, summary, lambda: source(turns), turns)

    def items(self) -> Iterator[Item | SideBranch]:
        return arranged(self.turns())
