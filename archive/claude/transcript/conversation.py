"""Arranges turns for reading: results beside their calls, subagents under them, and other branches set apart."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import msgspec
from msgspec.structs import replace

from archive.claude.transcript.reader import DEEPEST
from archive.claude.transcript.turns import Branch, Call, Envelope, Image, Result, Text, Turn

# Turns are held back until their results arrive. Past this many characters they are released at the next pause,
_ENOUGH = 1 << 20
# and past this many at once. A result that comes later still is shown by itself.
_TOO_MUCH = 12 << 20
# A view copies a text several times, so a longer one is split.
_LONGEST_TEXT = 512 << 10


class Step(msgspec.Struct):
    """A call with everything that came of it. A result that is shown by itself gets a call with no tool."""

    call: Call
    result: Result | None = None
    subagent: "Subagent | None" = None

    @property
    def envelope(self) -> Envelope:
        return self.call.envelope

    @property
    def number(self) -> int:
        return self.call.number


class Subagent(msgspec.Struct, frozen=True):
    envelope: Envelope  # of its first turn
    number: int
    items: "list[Item]"


class SideBranch(msgspec.Struct, frozen=True):
    """Consecutive items that are not on the main line of the conversation."""

    branch: Branch
    items: "list[Item]"


Item = Text | Image | Step | Subagent


def arranged(turns: Iterable[Turn]) -> Iterator[Item | SideBranch]:
    """Uses memory that does not grow with the session."""
    stretch = _Stretch()
    for turn in chain.from_iterable(map(_split, turns)):
        if stretch.weight > _ENOUGH and stretch.may_end_before(turn):
            yield from stretch.by_branch()
            stretch = _Stretch()
        stretch.add(turn)
    yield from stretch.by_branch()


def _split(turn: Turn) -> Iterator[Turn]:
    """Splits at the end of a line where there is one."""
    if not isinstance(turn, (Text, Result)) or len(turn.text) <= _LONGEST_TEXT:
        yield turn
        return
    text, start = turn.text, 0
    while start < len(text):
        end = start + _LONGEST_TEXT
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        yield replace(turn, text=text[start:end])
        turn, start = replace(turn, images=()) if isinstance(turn, Result) else turn, end


class _Stretch:
    """A part of the conversation that is still being put together."""

    def __init__(self) -> None:
        self.weight = 0
        self._items: list[Item] = []
        self._lanes = {"": (self._items, 0)}  # for each agent, the list of its items and how deeply that is nested
        self._steps: dict[str, Step] = {}
        self._unanswered: set[str] = set()

    def may_end_before(self, turn: Turn) -> bool:
        if isinstance(turn, Result) and turn.call in self._unanswered:
            return self.weight > 2 * _TOO_MUCH
        prompt = isinstance(turn, Text) and turn.kind == "prompt"
        return self.weight > _TOO_MUCH or (not turn.envelope.agent and (prompt or not self._unanswered))

    def add(self, turn: Turn) -> None:
        self.weight += 300 + _weight(turn)
        item: Item
        if isinstance(turn, Call):
            item = self._steps[turn.id] = Step(turn)
            self._unanswered.add(turn.id)
        elif not isinstance(turn, Result):
            item = turn
        elif turn.call in self._unanswered:
            self._unanswered.remove(turn.call)
            self._steps[turn.call].result = turn
            return
        else:
            item = Step(Call(turn.envelope, turn.call, "", {}, turn.number), turn)
        self._lane(turn).append(item)

    def by_branch(self) -> Iterator[Item | SideBranch]:
        for branch, group in groupby(self._items, lambda item: item.envelope.branch):
            items = list(group)
            yield from [SideBranch(branch, items)] if branch else items

    def _lane(self, turn: Turn) -> list[Item]:
        agent = turn.envelope.agent
        if agent not in self._lanes:
            subagent, depth = Subagent(turn.envelope, turn.number, []), 0
            step = self._steps.get(turn.envelope.launcher) if turn.envelope.launcher else None
            if step and not step.subagent and self._lanes[step.envelope.agent][1] < DEEPEST:
                step.subagent, depth = subagent, self._lanes[step.envelope.agent][1]
            else:
                self._items.append(subagent)
            self._lanes[agent] = (subagent.items, depth + 1)
        return self._lanes[agent][0]


def _weight(turn: Turn) -> int:
    if isinstance(turn, Call):
        return sum(len(str(value)) for value in turn.input.values())
    if isinstance(turn, Image):
        return len(turn.data)
    return len(turn.text) + (sum(map(_weight, turn.images)) if isinstance(turn, Result) else 0)
