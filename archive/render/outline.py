"""What a page must know about its turns before it shows the first."""

from collections.abc import Iterable
from typing import NamedTuple

from archive.claude.transcript.summarizing import is_housekeeping
from archive.claude.transcript.turns import Call, Text, Turn
from archive.render import wording


class Heading(NamedTuple):
    number: int
    text: str
    is_aside: bool  # on another branch


class Outline(NamedTuple):
    headings: list[Heading]  # from the request that began the session
    prompts: int
    last_reply: int  # 0 if there is none
    unclaimed: set[int]  # numbers that no prompt, reply or call has, such as that of interrupted thinking


def has_own_number(turn: Turn) -> bool:
    if turn.envelope.agent:
        return False
    return (
        bool(turn.tool)
        if type(turn) is Call
        else type(turn) is Text and turn.kind in ("prompt", "teammate", "memory", "reply")
    )


def outline_of(turns: Iterable[Turn]) -> Outline:
    headings: list[Heading] = []
    housekeeping: list[Heading] = []
    unclaimed = set()
    prompts = last_reply = claimed = 0
    for turn in turns:
        if has_own_number(turn):
            unclaimed.discard(claimed := turn.number)
        elif turn.number > claimed:
            unclaimed.add(turn.number)
        if type(turn) is not Text or turn.envelope.agent:
            continue
        if turn.kind == "reply":
            last_reply = turn.number
        elif turn.kind == "memory":
            headings.append(Heading(turn.number, wording.clipped(turn.name, 120), False))
        elif turn.kind == "prompt" or (turn.kind == "teammate" and not headings):
            heading = Heading(turn.number, wording.clipped(turn.text, 120), bool(turn.envelope.branch))
            if turn.kind == "prompt" and not prompts and is_housekeeping(turn.text):
                housekeeping.append(heading)
            else:
                headings.append(heading)
                prompts += turn.kind == "prompt"
    return Outline(headings or housekeeping, prompts or len(housekeeping), last_reply, unclaimed)
