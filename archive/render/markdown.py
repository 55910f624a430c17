"""A session as Markdown. A transcript's text is never altered: it is written as it is, or inside a code fence."""

import re
from collections.abc import Iterable, Iterator

from archive.claude.transcript.conversation import Item, SideBranch, Step, Subagent
from archive.claude.transcript.turns import Image, Text
from archive.render import calls, wording
from archive.render.document import Document
from archive.render.safe_markdown import is_inert
from archive.render.terminal_text import one_line, printable


def render(document: Document) -> Iterator[str]:
    yield f"# {_escaped(wording.title(document.summary))}\n\n"
    yield "".join(f"- **{name}:** {_code(value)}\n" for name, value in wording.header(document))
    for block in _items(document.items(), document.summary.project, 2):
        yield f"\n{block}\n"


def _items(items: Iterable[Item | SideBranch], project: str, level: int) -> Iterator[str]:
    hashes = "#" * min(level, 6)
    claudes_heading = 0  # the number of the turn that the current heading is for, if that heading is Claude's
    for item in items:
        if isinstance(item, SideBranch):
            yield from _aside(_escaped(wording.branch_label(item.branch)), item.items, project, level)
            claudes_heading = 0
            continue
        is_reply = isinstance(item, Text) and item.kind == "reply"
        if wording.is_by_claude(item) and (not claudes_heading or (is_reply and item.number != claudes_heading)):
            claudes_heading = item.number
            yield _joined(f"{hashes} {wording.CLAUDE}", _number(item))
        match item:
            case Text(kind="prompt" | "teammate" | "memory"):
                claudes_heading = 0
                yield _joined(f"{hashes} {_escaped(wording.label(item))}", _number(item), wording.when(item))
                yield _prose(item.text)
            case Text(kind="reply"):
                yield _prose(item.text)
            case Text(kind="notice"):
                yield f"*{_escaped(wording.label(item))}:* {_escaped(one_line(item.text))}"
            case Text():
                yield f"**{_escaped(wording.label(item))}**"
                yield _prose(item.text) if item.kind in ("plan", "summary", "recap", "brief") else _fenced(item.text)
            case Image():
                yield f"*{wording.image(item)}*"
            case Step():
                yield from _step(item, project, level)
            case Subagent():
                yield from _aside(f"Subagent {_code(item.envelope.agent)}", item.items, project, level)


def _step(step: Step, project: str, level: int) -> Iterator[str]:
    tool, subject, parts = calls.layout(step.call, project)
    result = step.result
    yield _joined(
        f"**▸ {_escaped(tool)}** {_code(subject)}".rstrip() + " (failed)" * bool(result and result.failed),
        _number(step),
    )
    yield from (_fenced(*part) for part in parts)
    if step.subagent:
        yield from _items([step.subagent], project, level)
    if result:
        if result.text.strip():
            yield _fenced(result.text)
        yield from _items(result.images, project, level)


def _aside(name: str, items: Iterable[Item], project: str, level: int) -> Iterator[str]:
    yield f"{'#' * min(level + 1, 6)} {name}"
    yield from _items(items, project, level + 2)
    yield f"*End: {name}*"


def _number(item: Item) -> str:
    return "" if item.envelope.agent else f"turn {item.number}"


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _prose(text: str) -> str:
    text = printable(text).strip()
    return text if is_inert(text) else _fenced(text)


def _fenced(text: str, language: str = "") -> str:
    text = printable(text).rstrip()
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _code(text: str) -> str:
    text = one_line(text)
    ticks, space = _backticks(text, 1), " " * ("`" in text)
    return text and f"{ticks}{space}{text}{space}{ticks}"


def _backticks(text: str, least: int) -> str:
    """A run of backticks that is longer than any in the text."""
    runs = re.findall("`" * least + "`*", text) if "`" in text else []
    return "`" * max(least, max(map(len, runs), default=0) + 1)


def _escaped(line: str) -> str:
    return re.sub(r"[\\`*\[\]<>&~#|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)
