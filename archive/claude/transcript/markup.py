"""Tells what a person typed or saw from the tags and boilerplate that Claude Code wraps around it."""

import re
from collections.abc import Iterator

from archive.claude.transcript.turns import Kind

_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_UNSEEN = re.compile(r"\s*<(system-reminder|local-command-caveat|ide_\w+)>.*?</\1>\s*", re.DOTALL)
_OPENING_TAG = re.compile(r"<([\w-]+)>")
_PASTE = re.compile(r'</?pasted_content(?: id="\w*")?>\n?')
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_REFUSAL = "The user doesn't want to proceed with this tool use."


def said(text: str) -> Iterator[tuple[Kind, str]]:
    """What the text of a record in the user's name really is. Parts may be empty."""
    start = 0
    while unseen := _UNSEEN.match(text, start):
        start = unseen.end()
    text = without_reminders(text[start:]).strip()
    opening = _OPENING_TAG.match(text)
    match opening[1] if opening and f"</{opening[1]}>" in text else "":
        case "command-name" | "command-message" | "command-args" if name := inside("command-name", text):
            yield "prompt", f"/{name.removeprefix('/')} {inside('command-args', text)}".strip()
        case "bash-input":
            yield "prompt", "!" + inside("bash-input", text)
        case "user-memory-input":
            yield "prompt", "#" + inside("user-memory-input", text)
        case "bash-stdout" | "bash-stderr" | "local-command-stdout" | "local-command-stderr" as tag:
            for stream in ("out", "err"):
                yield "output", uncoloured(inside(tag[:-3] + stream, text)).removeprefix("(no content)")
        case "task-notification":
            yield "notice", inside("summary", text)
            yield "output", inside("result", text) or inside("event", text)
        case _ if text.startswith("[Request interrupted by user") and text.find("]") == len(text) - 1:
            yield "notice", text[1:-1]
        case _:
            yield "prompt", _PASTE.sub("", text).strip()


def inside(tag: str, text: str) -> str:
    """What stands between the first opening and the last closing of that tag."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def without_reminders(text: str) -> str:
    """Drops the notes for the model from the end. One further up is quoted, as in a file that was read."""
    end = len(text)
    while (close := text.rfind(_REMINDER_END, max(end - len(_REMINDER_END) - 4, 0), end)) >= 0:
        start = text.rfind(_REMINDER, 0, close)
        if start < 0 or text[close + len(_REMINDER_END) : end].strip():
            break
        end = start
    return text if end == len(text) else text[:end].rstrip()


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def failure(text: str) -> tuple[str, str]:
    """A failed call's message, and what the user typed on refusing the call."""
    if text.startswith(_REFUSAL):
        return _REFUSAL, text.partition("the user said:\n")[2].strip()
    return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"), ""


def report(text: str) -> tuple[str, str]:
    """A subagent's answer without the lines meant for the model, and the subagent's id."""
    before, found, after = text.rpartition("agentId: ")
    if not found or not (agent := re.match(r"[\w-]+(?= \(|$)", after)):
        return text, ""
    return "" if before.startswith("Async agent launched") else before.strip(), agent[0]


def approval(text: str) -> tuple[str, str]:
    """The message that a plan was approved, and the plan that it repeats."""
    message, _, rest = text.partition("\n## Approved Plan")
    return message.rstrip(), rest.partition("\n")[2]
