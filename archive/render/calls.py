"""How a tool call is laid out, in every view."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

import msgspec

from archive.claude.transcript.questions import Question
from archive.claude.transcript.turns import Call
from archive.render import wording
from archive.render.terminal_text import one_line

# The first of these arguments that a call has says what the call is about.
_SUBJECTS = (
    *("subject", "title", "description", "file_path", "notebook_path", "planFilePath"),
    *("pattern", "command", "url", "query", "skill", "status"),
)
_SUBJECT_LENGTH = 160
_TICKS = {"completed": "[x]", "in_progress": "[>]"}
# Comparing lines takes quadratic time. Past this limit, an edit is shown as all old lines and then all new ones.
_MOST_COMPARISONS = 250_000


class Part(NamedTuple):
    text: str
    language: str = ""  # "diff", "bash", "markdown" for prose, or a file name's extension


class Layout(NamedTuple):
    tool: str  # one line
    subject: str  # one line, or ""
    parts: list[Part]


def layout(call: Call, project: str) -> Layout:
    rest = {key: value for key, value in call.input.items() if value not in (None, "") and value is not False}
    parts = list(_parts(call, rest))
    subject = _subject(rest, project)
    if rest:
        parts.insert(0, Part("\n".join(f"{key}: {_spelled(value)}" for key, value in rest.items())))
    return Layout(wording.clipped(call.tool, 80) or "Output", subject, parts)


def _language(call: Call) -> str:
    """The extension of the file that a call is about."""
    extension = str(call.input.get("file_path", "")).rpartition(".")[2].lower()
    return extension if extension.isascii() and extension.isalnum() and len(extension) < 12 else ""


def _subject(rest: dict[str, Any], project: str) -> str:
    """Removes the subject from `rest` if it fits on one line."""
    for key in _SUBJECTS:
        if isinstance(value := rest.get(key), str):
            value = wording.relative(value, project) if key.endswith("_path") else value
            if len(value) <= _SUBJECT_LENGTH and one_line(value) == value:
                del rest[key]
            return wording.clipped(value, _SUBJECT_LENGTH)
    return ""


def _parts(call: Call, rest: dict[str, Any]) -> Iterator[Part]:
    """Removes from `rest` each argument that has a better form than `name: value`."""
    match call.tool, call.input:
        case "Bash", {"command": str()} if "command" in rest:
            yield Part(rest.pop("command"), "bash")
        case "Edit", {"old_string": str(old), "new_string": str(new)}:
            rest.pop("old_string", None), rest.pop("new_string", None)
            yield _diff(old, new)
        case "MultiEdit", {"edits": list(edits)} if all(isinstance(edit, dict) for edit in edits):
            del rest["edits"]
            yield from (_diff(str(e.get("old_string", "")), str(e.get("new_string", ""))) for e in edits)
        case "Write", {"content": str()} if "content" in rest:
            yield Part(rest.pop("content").removesuffix("\n"), _language(call))
        case "Agent" | "Task", {"prompt": str()} if "prompt" in rest:
            yield Part(rest.pop("prompt"), "markdown")
        case "TodoWrite", {"todos": list(todos)} if all(isinstance(todo, dict) for todo in todos):
            del rest["todos"]
            yield Part("\n".join(f"{_TICKS.get(str(t.get('status')), '[ ]')} {t.get('content')}" for t in todos))
        case "AskUserQuestion", {"questions": list(questions)}:
            with suppress(msgspec.ValidationError):
                yield Part("\n\n".join(map(_asked, msgspec.convert(questions, list[Question]))))
                del rest["questions"]


def _asked(question: Question) -> str:
    options = (f"- {option.label}: {option.description}".removesuffix(": ") for option in question.options)
    return "\n".join([question.question, *options])


def _diff(old: str, new: str) -> Part:
    before, after = old.split("\n") if old else [], new.split("\n") if new else []
    # An edit usually has the same lines at its start and its end, and those need no search.
    head = _common_length(before, after)
    tail = _common_length(before[head:][::-1], after[head:][::-1])
    lines, closing = [" " + line for line in before[:head]], [" " + line for line in before[len(before) - tail :]]
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    changes = [("replace", 0, len(before), 0, len(after))]
    if len(before) * len(after) <= _MOST_COMPARISONS and not set(before).isdisjoint(after):
        changes = [*difflib.SequenceMatcher(None, before, after).get_opcodes()]
    for change, start, end, new_start, new_end in changes:
        lines += [(" " if change == "equal" else "-") + line for line in before[start:end]]
        lines += ["+" + line for line in after[new_start:new_end] if change != "equal"]
    return Part("\n".join(lines + closing), "diff")


def _common_length(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value)).decode()
