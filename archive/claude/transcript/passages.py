"""A session as searchable passages and a summary."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from archive.claude.transcript.facts import Facts
from archive.claude.transcript.reader import Reader
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Call, Result, Text
from archive.content import Files

_ROLES = {"notice": "output", "brief": "command"}


class Passage(NamedTuple):
    role: str  # prompt, reply, thinking, command, output, plan or summary
    timestamp: str  # as recorded, or ""
    agent: str  # "" or the subagent's id
    text: str


def index(files: Files, emit: Callable[[Passage], None]) -> Summary:
    """Hands `emit` all that a person saw, in order. No bytes make it fail."""
    facts = Facts()
    reader = Reader(files, watch=facts.records)
    for turn in reader.turns():
        if type(turn) is Call:
            facts.call(turn)
            role, text = "command", "\n".join(_strings(turn.input.values()))
        elif type(turn) is Result:
            facts.result(turn)
            role, text = "output", turn.text
        elif type(turn) is Text:
            facts.text(turn)
            role, text = _ROLES.get(turn.kind, turn.kind), turn.text
        else:
            continue
        if text:
            emit(Passage(role, turn.timestamp, turn.agent, text))
    return facts.summary(reader.side.custom_title(), reader.side.transcript, files.get(reader.side.transcript, ()))


def _strings(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, (dict, list)):
            yield from _strings(value.values() if isinstance(value, dict) else value)
        elif value and value is not True:
            yield str(value)
