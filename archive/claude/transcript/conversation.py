"""A session as it is read: results beside their calls, subagents under them, rewound branches set apart."""

from collections.abc import Iterator
from itertools import chain, groupby, islice

from msgspec.structs import replace

from archive.claude.transcript.reader import DEEPEST, Reader
from archive.claude.transcript.turns import Call, Entry, Image, Result, Rewound, Step, Subagent, Text, Turn
from archive.content import Files

# Turns are held back for their results to arrive: until a pause once they weigh this many characters,
_ENOUGH = 1 << 20
# and never beyond this many. What then comes late stands alone.
_TOO_MUCH = 12 << 20
# A view copies a text several times, so a longer one is handed over as several.
_LONGEST_TEXT = 2 << 20


def conversation(files: Files) -> Iterator[Entry]:
    """All that a person saw, in order, in memory that does not grow with the session."""
    replaced = _replaced_prompts(files)
    branch = until = ""

    def branch_of(entry: Entry) -> str:
        nonlocal branch, until
        if isinstance(entry, Text) and entry.uuid and (not branch or entry.uuid == until):
            until = replaced.get(entry.uuid, "")
            branch = until and entry.uuid
        return branch

    for rewound, entries in groupby(_nested(Reader(files)), branch_of):
        yield from [Rewound(entries)] if rewound else entries  # noqa: B031


def _replaced_prompts(files: Files) -> dict[str, str]:
    """A rewind leaves two prompts that follow one record. Maps the uuid of the earlier to the later."""
    latest: dict[str, str] = {}
    replaced = {}
    for turn in Reader(dict(islice(files.items(), 1))).turns():
        if type(turn) is Text and turn.kind == "prompt" and turn.parent and turn.uuid:
            if (earlier := latest.get(turn.parent, turn.uuid)) != turn.uuid:
                replaced[earlier] = turn.uuid
            latest[turn.parent] = turn.uuid
    return replaced


def _nested(reader: Reader) -> Iterator[Entry]:
    held = _Held(reader.subagents.launchers)
    for turn in chain.from_iterable(map(_cut, reader.turns())):
        if held.weight > _ENOUGH and held.may_end_before(turn):
            yield from held.entries
            held = _Held(reader.subagents.launchers)
        held.add(turn)
    yield from held.entries


def _cut(turn: Turn) -> Iterator[Turn]:
    """Cuts at the end of a line where there is one."""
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


class _Held:
    """A stretch of the conversation that is still being put together."""

    def __init__(self, launchers: dict[str, str]) -> None:
        self.entries: list[Entry] = []
        self.weight = 0
        self._launchers = launchers
        self._lanes = {"": (self.entries, 0)}  # where each agent's entries go, and how deep that is
        self._steps: dict[str, Step] = {}
        self._unanswered: set[str] = set()

    def may_end_before(self, turn: Turn) -> bool:
        if isinstance(turn, Result) and turn.call in self._unanswered:
            return self.weight > 2 * _TOO_MUCH
        prompt = isinstance(turn, Text) and turn.kind == "prompt"
        return self.weight > _TOO_MUCH or (not turn.agent and (prompt or not self._unanswered))

    def add(self, turn: Turn) -> None:
        self.weight += 300 + _weight(turn)
        entry: Entry
        if isinstance(turn, Call):
            entry = self._steps[turn.id] = Step(turn)
            self._unanswered.add(turn.id)
        elif not isinstance(turn, Result):
            entry = turn
        elif turn.call in self._unanswered:
            self._unanswered.remove(turn.call)
            self._steps[turn.call].result = turn
            return
        else:
            entry = Step(Call(turn.timestamp, turn.agent, turn.call, "", {}), turn)
        self._lane(turn.agent).append(entry)

    def _lane(self, agent: str) -> list[Entry]:
        if agent not in self._lanes:
            subagent, depth = Subagent(agent, []), 0
            step = self._steps.get(self._launchers.get(agent, ""))
            if step and not step.subagent and self._lanes[step.call.agent][1] < DEEPEST:
                step.subagent, depth = subagent, self._lanes[step.call.agent][1]
            else:
                self.entries.append(subagent)
            self._lanes[agent] = (subagent.entries, depth + 1)
        return self._lanes[agent][0]


def _weight(turn: Turn) -> int:
    if isinstance(turn, Call):
        return sum(len(str(value)) for value in turn.input.values())
    if isinstance(turn, Image):
        return len(turn.data)
    return len(turn.text) + (sum(map(_weight, turn.images)) if isinstance(turn, Result) else 0)
