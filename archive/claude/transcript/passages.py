"""A session as searchable passages and a summary."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from archive.claude.transcript.reader import TurnReader, Watch
from archive.claude.transcript.records import Record
from archive.claude.transcript.rewinds import branch_changes
from archive.claude.transcript.sidefiles import SideFiles
from archive.claude.transcript.summarizing import Facts
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Call, Result, Text, Turn
from archive.content import Files

_ROLES = {"notice": "output", "brief": "command", "recap": "summary"}


class Passage(msgspec.Struct, frozen=True, gc=False):
    role: str  # prompt, reply, thinking, command, output, plan, summary, teammate, hook, document or memory
    timestamp: str  # as recorded, or ""
    agent: str  # the subagent's id, or ""
    text: str
    turn: int
    tool: str  # of a call and of its results, "!" for a `!` command and its output, or else ""
    call: str  # the id that those share, or the name of a memory file
    branch: str  # the name of its `Branch`, or "" on the main line


def index(
    files: Files,
    emit: Callable[[Passage], None],
    watch: Watch | None = None,
    keep: Callable[[Turn], None] | None = None,
) -> Summary:
    """Gives `emit` everything that a person saw, in order. No input makes it fail.

    `keep` is given the turns as a view needs them. That takes one more pass, to find the abandoned branches.
    """
    side = SideFiles(files)
    facts = Facts(side.session_id)

    def see(batch: list[Record], agent: str) -> None:
        facts.add_records(batch, agent)
        if watch:
            watch(batch, agent)

    for turn in TurnReader(files, see, branch_changes(files) if keep else None).turns():
        if keep:
            keep(turn)
        facts.add_turn(turn)
        if type(turn) is Call:
            arguments = {"command": None, **turn.input}.values()  # with the command first
            role, text, tool, call = "command", "\n".join(_strings(arguments)), turn.tool, turn.id
        elif type(turn) is Result:
            role, text, tool, call = "output", turn.text, turn.tool, turn.call
        elif type(turn) is Text:
            role, text, tool = _ROLES.get(turn.kind, turn.kind), turn.text, "!" * turn.call.startswith("!")
            call = turn.call if tool else turn.name if turn.kind == "memory" else ""
        else:
            continue
        if text:
            envelope = turn.envelope
            branch = envelope.branch.name if envelope.branch else ""
            emit(Passage(role, envelope.timestamp, envelope.agent, text, turn.number, tool, call, branch))
    summary = facts.summary(side.transcript, files.get(side.transcript, ()), side.custom_title())
    return replace(summary, basis=side.basis)


def _strings(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, (dict, list)):
            yield from _strings(value.values() if isinstance(value, dict) else value)
        elif value and value is not True:
            yield str(value)
