"""The words and times that all views share."""

import time

from archive.claude.transcript.facts import moment
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Entry, Image, Kind, Step, Subagent, Text
from archive.render.safe import one_line
from archive.units import count

LABELS: dict[Kind, str] = {
    "prompt": "User",
    "reply": "Claude",
    "thinking": "Thinking",
    "plan": "Plan",
    "summary": "Conversation compacted",
    "output": "Output",
    "notice": "Notice",
    "brief": "Told to the subagent",
}
REWOUND = "Rewound"
MARKER = r"\[REDACTED:[\w.-]{1,60}\]"


def title(summary: Summary) -> str:
    return one_line(summary.title) or "Untitled session"


def facts(session_id: str, summary: Summary) -> list[tuple[str, str]]:
    """The names and values that head a session, each on one line."""
    named = {
        "Project": summary.project,
        "Branch": ", ".join(summary.branches),
        "When": span(summary),
        "Session": session_id,
    }
    return [(name, one_line(value)) for name, value in named.items() if value]


def local(seconds: float | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return "" if seconds is None else time.strftime(form, time.localtime(seconds))


def when(timestamp: str) -> str:
    return local(moment(timestamp))


def span(summary: Summary) -> str:
    start, end = local(summary.started), local(summary.ended)
    until = f" to {end.removeprefix(start[:11])}" if end and end != start else ""
    return f"{start}{until} {local(summary.started, '%Z')}".strip()


def clipped(text: str, length: int) -> str:
    """The start of a text, on one line."""
    line = one_line(text[: length * 8])
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def relative(path: str, project: str) -> str:
    inside = project and path.startswith((project + "/", project + "\\"))
    return path[len(project) + 1 :] if inside else path


def by_claude(entry: Entry) -> bool:
    return isinstance(entry, Step) or (isinstance(entry, Text) and entry.kind in ("reply", "thinking"))


def work(subagent: Subagent) -> str:
    return count(sum(isinstance(entry, Step) for entry in subagent.entries), "call")


def image(shown: Image) -> str:
    return f"Image, {max(len(shown.data) * 3 // 4000, 1):,} kB"
