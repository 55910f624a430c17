"""Separates what was said from the tags and boilerplate that Claude Code wraps around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archive.claude.transcript.turns import Kind

INTERRUPTION = "[Request interrupted by user"

_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_UNSEEN = re.compile(r"\s*<(system-reminder|local-command-caveat|fork-boilerplate|ide_\w+)>.*?</\1>\s*", re.DOTALL)
# Claude Code may introduce a wrapped message with one line for the model.
_OPENING_TAG = re.compile(
    r"(?:(?:Another Claude session sent|A message arrived from|\[SYSTEM NOTIFICATION)[^<]{0,1000})?"
    r"<([\w-]+)(?: [^\n]{0,2000}?)?>"
)
_ATTRIBUTES = r"""((?:\s+[\w:-]+="[^"]*")*)\s*>"""
_SENDER = re.compile(r'.*\b(?:teammate_id|from-name|from)="([^"]*)"')
_FROM_HOOK = re.compile(r"(\w+(?::\S+)?) hook feedback:\s|Operation stopped by hook\b")
_FROM_CLIENT = re.compile(r"\[(Request interrupted by user[^]]*)\]|(Unknown (?:skill|slash command): \S+)")
_PASTE = re.compile(r'</?pasted_content(?: id="\w*")?>\n?')
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_REFUSAL = re.compile(
    r"The user doesn't want to proceed with this tool use\.|Permission for this tool use was denied\."
)


class Said(NamedTuple):
    kind: Kind
    text: str
    name: str = ""
    shell: bool = False  # a `!` command, or its output
    wrapped: bool = True  # the markup told who said it


def said(text: str) -> Iterator[Said]:
    """What the text of a record in the user's name really is. Parts may be empty."""
    start = 0
    while unseen := _UNSEEN.match(text, start):
        start = unseen.end()
    text = without_reminders(text[start:]).strip()
    opening = _OPENING_TAG.match(text)
    match opening[1] if opening and f"</{opening[1]}>" in text else "":
        case "command-name" | "command-message" | "command-args" if name := inside("command-name", text):
            yield Said("prompt", f"/{name.removeprefix('/')} {inside('command-args', text)}".strip())
            yield from _outputs("local-command", text.rpartition("</command-name>")[2])
        case "bash-input":
            yield Said("prompt", "!" + inside("bash-input", text), shell=True)
            yield from _outputs("bash", text.rpartition("</bash-input>")[2])
        case "user-memory-input":
            yield Said("prompt", "#" + inside("user-memory-input", text))
        case "bash-stdout" | "bash-stderr" | "local-command-stdout" | "local-command-stderr" as tag:
            yield from _outputs(tag.rpartition("-")[0], text)
        case "task-notification":
            yield Said("notice", inside("summary", text) or inside("task-notification", text).partition("<")[0].strip())
            yield Said("output", inside("result", text) or inside("event", text))
        case "channel":  # the user, writing from a chat application
            yield from (Said("prompt", body) for _, body in _elements("channel", text))
        case "teammate-message" | "cross-session-message" | "agent-message" as tag:
            yield from (Said("teammate", body, sender) for sender, body in _elements(tag, text))
        case "user-prompt-submit-hook" | "session-start-hook" | "post-tool-use-hook" as tag:
            yield Said("hook", inside(tag, text), tag.removesuffix("-hook").title().replace("-", ""))
        case _ if hook := _FROM_HOOK.match(text):
            yield Said("hook", text[hook.end() :].strip(), hook[1]) if hook[1] else Said("hook", text)
        case _ if notice := _FROM_CLIENT.fullmatch(text):
            yield Said("notice", notice[1] or notice[2])
        case _:
            yield Said("prompt", _PASTE.sub("", text).strip(), wrapped=False)


def inside(tag: str, text: str) -> str:
    """The text between the first opening and the last closing of that tag."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _outputs(source: str, text: str) -> Iterator[Said]:
    for stream in ("stdout", "stderr"):
        if output := uncoloured(inside(f"{source}-{stream}", text)).removeprefix("(no content)"):
            yield Said("output", output, shell=source == "bash")


def _elements(tag: str, text: str) -> Iterator[tuple[str, str]]:
    """The sender and the body of each element. Several messages can be delivered in one record."""
    for element in text.split(f"</{tag}>")[:-1]:
        opening = re.search(f"<{tag}{_ATTRIBUTES}", element)
        sender = opening and _SENDER.match(opening[1])
        yield sender[1] if sender else "", element[opening.end() if opening else 0 :].strip()


def without_reminders(text: str) -> str:
    """Removes the notes for the model from the end. One further up is a quotation, as in a file that was read."""
    if _REMINDER_END not in text[-len(_REMINDER_END) - 4 :]:
        return text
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
    """A failed call's message, and what the user typed when refusing the call."""
    if refusal := _REFUSAL.match(text):
        typed = text.partition("the user said:\n")[2].strip()
        is_clients = typed.startswith("The user wants to clarify these questions.")
        return (typed, "") if is_clients else (refusal[0], typed)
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
