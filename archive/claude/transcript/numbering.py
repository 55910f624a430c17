"""Gives each turn the number by which search, `show` and every export refer to it.

Prompts, replies and calls count up in order of first appearance. Everything else shares the number of the turn
that it belongs to. A number depends only on what came before, so it stays the same when the session grows.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from archive.claude.transcript.records import moment
from archive.claude.transcript.repeats import Recent
from archive.claude.transcript.turns import Call, Envelope, Result, Text, Turn


def numbered(turns: Iterable[Turn]) -> Iterator[Turn]:
    counter = _Counter()
    for turn in turns:
        turn.number = counter.number_of(turn)
        yield turn


class _Counter:
    def __init__(self) -> None:
        self._times = array("d")  # when each number was given out
        self._claude_has_begun = False  # the latest number is waiting for its reply or call
        self._calls: Recent[int] = Recent()
        self._agents: dict[str, int] = {}

    def number_of(self, turn: Turn) -> int:
        if type(turn) is Result and (number := self._calls.get(turn.call)):
            return number
        number = self._of_subagent(turn.envelope) if turn.envelope.agent else self._of_main(turn)
        if type(turn) is Call:
            self._calls.put(turn.id, number)
        return number

    def _of_subagent(self, envelope: Envelope) -> int:
        """The number of its call. If no call is known, that of the turn during which it started."""
        if envelope.agent not in self._agents:
            number = self._calls.get(envelope.launcher) or bisect_right(self._times, moment(envelope.timestamp) or 0)
            self._agents[envelope.agent] = number or 1
        return self._agents[envelope.agent]

    def _of_main(self, turn: Turn) -> int:
        match turn.kind if type(turn) is Text else "call" if type(turn) is Call else "":
            case "call" | "reply":
                self._advance(turn.envelope, by_claude=True, completes=True)
            case "prompt" | "teammate" | "memory":
                self._advance(turn.envelope, by_claude=False, completes=True)
            case "plan" if type(turn) is Text and (number := self._calls.get(turn.call)):
                return number
            case "thinking" | "plan" if not turn.envelope.unattached:
                self._advance(turn.envelope, by_claude=True, completes=False)
        return len(self._times) or 1

    def _advance(self, envelope: Envelope, *, by_claude: bool, completes: bool) -> None:
        if not (by_claude and self._claude_has_begun):
            self._times.append(max(moment(envelope.timestamp) or 0, self._times[-1] if self._times else 0))
        self._claude_has_begun = not completes
