"""The words and times that all views share."""

import re

from archive.claude.transcript.conversation import Item, Step, Subagent
from archive.claude.transcript.records import moment
from archive.claude.transcript.summary import Basis, Summary
from archive.claude.transcript.turns import Branch, Image, Kind, Text
from archive.redact import markers
from archive.render.document import Document
from archive.render.terminal_text import one_line
from archive.units import count, local_time, shortened

CLAUDE = "Claude"
MARKER = re.compile(markers.MARKER.pattern.decode())

_LABELS: dict[Kind, str] = {
    "prompt": "User",
    "reply": CLAUDE,
    "thinking": "Thinking",
    "plan": "Plan",
    "teammate": "Teammate",
    "hook": "Hook",
    "document": "Document",
    "summary": "Conversation compacted",
    "recap": "Recap by Claude Code",
    "output": "Output",
    "notice": "Claude Code",
    "memory": "Memory file",
    "brief": "Instructions to the subagent",
}
_NOTES: dict[Basis, str] = {
    "prompts": "Only the prompts of this session were rescued, from Claude Code's history. It cannot be resumed.",
    "side files": "This session's transcript was gone before it was archived. It cannot be resumed.",
}


def label(turn: Text) -> str:
    """Who said it, or what it is."""
    return f"{_LABELS[turn.kind]} ({clipped(turn.name, 80)})" if turn.name else _LABELS[turn.kind]


def branch_label(branch: Branch) -> str:
    if branch.kind == "rewound":
        return "Rewound"
    source = "snapshot" if branch.kind == "snapshot" else "the set-aside transcript"
    return f"Other branch, from {source} {one_line(branch.name)}"


def title(summary: Summary) -> str:
    return one_line(summary.title) or "Untitled session"


def header(document: Document) -> list[tuple[str, str]]:
    """The names and values at the top of a session, each on one line."""
    named = {
        "Project": document.summary.project,
        "Branch": ", ".join(document.summary.git_branches),
        "When": span(document.summary.started, document.summary.ended),
        "Session": document.session_id,
        "Turns": turn_range(document.part) if document.part else "",
        "Note": _NOTES.get(document.summary.basis, ""),
    }
    return [(name, one_line(value)) for name, value in named.items() if value]


def turn_range(turns: range) -> str:
    return str(turns[0]) + f"-{turns[-1]}" * (len(turns) > 1)


def when(item: Item) -> str:
    return local_time(moment(item.envelope.timestamp))


def span(started: float | None, ended: float | None) -> str:
    start, end = local_time(started), local_time(ended)
    until = f" to {end.removeprefix(start[:11])}" if end and end != start else ""
    return f"{start}{until} {local_time(started, '%Z')}".strip()


def clipped(text: str, length: int) -> str:
    """The start of a text, printable and on one line."""
    return shortened(one_line(text[: length * 8]), length)


def relative(path: str, folder: str) -> str:
    inside = folder and path.startswith((folder + "/", folder + "\\"))
    return path[len(folder) + 1 :] if inside else path


def is_by_claude(item: Item) -> bool:
    return isinstance(item, Step) or (isinstance(item, Text) and item.kind in ("reply", "thinking", "plan"))


def calls_made(subagent: Subagent) -> str:
    return count(sum(isinstance(item, Step) for item in subagent.items), "call")


def image(shown: Image) -> str:
    return f"Image, {max(len(shown.data) * 3 // 4000, 1):,} kB"
