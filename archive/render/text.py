"""A session as plain text, for a terminal or a file."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archive.claude.transcript.conversation import Item, SideBranch, Step, Subagent
from archive.claude.transcript.reader import TurnSource
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Image, Text
from archive.render import calls, wording
from archive.render.document import Document
from archive.render.terminal_text import display_width, one_line, printable

_BOLD, _DIM, _RED, _GREEN, _USER, _CLAUDE, _MARKER = "1", "2", "31", "32", "1;36", "1;35", "7"
_DIFF = {"+": _GREEN, "-": _RED}
_FOLDED_LINES, _FOLDED_INPUT_LINES, _FOLDED_WIDTH = 4, 12, 200
_HANGING_INDENT = re.compile(r" *(?:[-*•] |[0-9]{1,3}[.)] )?")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m?")
_LONGEST_WRAPPED = 100_000  # a longer line is data, not prose
# Chinese and Japanese have no spaces. A line can break after any of their characters, except before punctuation.
_UNSPACED = "\u3000-\u9fff\uff00-\uffef"
_WORD = re.compile(f"( *)((?:[^ {_UNSPACED}]+|[^ ])[、。，．：；！？）」』]*)")
_NEIGHBOURS = 3
_CUT = "\n… (shortened)\n"


class Vicinity(NamedTuple):
    text: str
    turns: range
    shortened: set[int]  # the turns that were cut to fit the limit


def render(document: Document, *, colour: bool = False, full: bool = True, width: int | None = None) -> Iterator[str]:
    """Unless `full` is set, subagents' calls are hidden and long inputs and outputs are folded."""
    view = _TextView(document.summary.project, colour, full, width)
    yield view.header(document)
    yield from view.items(document.items(), "")


def around(
    session_id: str,
    summary: Summary,
    source: TurnSource,
    turn: int,
    *,
    colour: bool = False,
    width: int | None = None,
    limit: int = 7500,
) -> Vicinity:
    """One turn in full and its neighbours folded, in at most `limit` characters."""
    first = max(turn - _NEIGHBOURS, 1) if turn <= summary.turns else turn
    document = Document.read(session_id, summary, source, range(first, turn + _NEIGHBOURS + 1))
    assert document.part
    by_number: dict[int, list[Item | SideBranch]] = {number: [] for number in document.part}
    for each in document.items():
        for item in each.items if isinstance(each, SideBranch) else [each]:
            by_number[item.number].append(SideBranch(each.branch, [item]) if isinstance(each, SideBranch) else item)
    folded, unfolded = (_TextView(summary.project, colour, full, width) for full in (False, True))
    header = _cut([folded.header(document)], limit // 8)
    neighbours = {number: _without_thinking(items) for number, items in by_number.items() if number != turn}
    shown = {number: _cut(folded.items(items, ""), limit // 14) for number, items in neighbours.items()}
    room = limit - len(header) - sum(map(len, shown.values()))
    # What a subagent concluded matters more than its first few calls.
    has_subagent = any(isinstance(item, Step) and item.subagent for item in by_number[turn])
    shown[turn] = _cut(unfolded.items(by_number[turn], ""), room)
    shortened = {number for number, text in shown.items() if text.endswith(_CUT)}
    if has_subagent and turn in shortened:
        shown[turn] = _cut(folded.items(by_number[turn], ""), room)
    return Vicinity(header + "".join(shown[number] for number in document.part), document.part, shortened)


def _without_thinking(items: list[Item | SideBranch]) -> list[Item | SideBranch]:
    """Thinking comes first in its turn, and would leave no room for the reply."""
    return [item for item in items if not (isinstance(item, Text) and item.kind == "thinking")] or items


def _cut(pieces: Iterable[str], limit: int) -> str:
    text = ""
    for piece in pieces:
        if len(text := text + piece) > limit:
            kept = text[: max(limit - len(_CUT), 0)]
            lines, _, rest = kept.rpartition("\n")
            return (lines if len(rest) < _FOLDED_WIDTH else f"{lines}\n{_COLOUR.sub('', rest)}") + _CUT
    return text


class _TextView:
    def __init__(self, project: str, colour: bool, full: bool, width: int | None) -> None:
        self._project, self._colour, self._full, self._width = project, colour, full, width
        self._bar = (
            self._painted("│", _DIM) + "   " if colour else "    "
        )  # so that a file's text can be copied as it is

    def header(self, document: Document) -> str:
        margin = " " * 9
        facts = "".join(
            self._painted(name.ljust(len(margin)), _DIM) + self._lines(value, margin, _DIM).removeprefix(margin)
            for name, value in wording.header(document)
        )
        return self._lines(wording.title(document.summary), "", _BOLD) + facts

    def items(self, items: Iterable[Item | SideBranch], margin: str) -> Iterator[str]:
        for item in items:
            yield margin.rstrip() + "\n"
            match item:
                case Text():
                    yield from self._text(item, margin)
                case Image():
                    yield self._lines(f"[{wording.image(item)}]", margin, _DIM)
                case Step():
                    yield from self._step(item, margin)
                case Subagent():
                    yield from self._subagent(item, margin, f"[{item.number}] ")
                case SideBranch():
                    yield self._lines(wording.branch_label(item.branch), margin, _DIM)
                    yield from self.items(item.items, margin + self._bar)

    def _text(self, turn: Text, margin: str) -> Iterator[str]:
        label = wording.label(turn)
        match turn.kind:
            case "prompt" | "teammate" | "memory":
                name, when = self._painted(label, _USER), self._painted(wording.when(turn), _DIM)
                yield f"{margin}{self._number(turn)}{name}  {when}".rstrip() + "\n"
                yield self._lines(turn.text, margin, _BOLD if turn.kind == "prompt" else "")
            case "reply":
                if not turn.envelope.agent:
                    yield f"{margin}{self._number(turn)}{self._painted(label, _CLAUDE)}\n"
                yield self._lines(turn.text, margin)
            case "notice":
                yield self._lines(f"[{label}: {turn.text}]", margin, _DIM)
            case "plan" | "recap":
                yield self._lines(label, margin, _BOLD) + self._lines(turn.text, margin + "  ")
            case _:
                yield self._lines(label, margin, _DIM)
                yield self._lines(self._folded(turn.text, _FOLDED_LINES), margin + "  ", _DIM)

    def _step(self, step: Step, margin: str) -> Iterator[str]:
        tool, subject, parts = calls.layout(step.call, self._project)
        result, inner = step.result, margin + "    "
        start = f"{margin}{self._number(step)}▸ {self._painted(tool, _BOLD)}"
        failed = self._painted("  (failed)", _RED) if result and result.failed else ""
        if subject and self._width and display_width(_COLOUR.sub("", f"{start} {subject}{failed}")) > self._width:
            yield f"{start}{failed}\n{self._lines(subject, inner)}"
        else:
            yield f"{start} {subject}".rstrip() + f"{failed}\n"
        for text, language in parts:
            text = self._folded(text, _FOLDED_INPUT_LINES)
            if language == "diff" and self._colour:
                yield "".join(self._lines(line, inner, _DIFF.get(line[:1], "")) for line in text.split("\n"))
            else:
                yield self._lines("$ " * (language == "bash") + text, inner)
        if step.subagent:
            yield from self._subagent(step.subagent, inner)
        if result:
            if text := result.text.rstrip():
                shown = self._lines(self._folded(text, _FOLDED_LINES), inner, _DIM)
                yield f"{margin}  → {shown.removeprefix(inner)}"
            yield from (self._lines(f"[{wording.image(image)}]", inner, _DIM) for image in result.images)

    def _subagent(self, subagent: Subagent, margin: str, number: str = "") -> Iterator[str]:
        replies = [item for item in subagent.items if isinstance(item, Text) and item.kind == "reply"]
        heading = f"{number}Subagent {one_line(subagent.envelope.agent)}, {wording.calls_made(subagent)}"
        yield self._lines(heading, margin, _DIM)
        yield from self.items(subagent.items if self._full else replies, margin + self._bar)

    def _number(self, item: Item) -> str:
        return "" if item.envelope.agent else self._painted(f"[{item.number}]", _DIM) + " "

    def _lines(self, text: str, margin: str, style: str = "") -> str:
        """Each line has its own colour codes, as a pager needs."""
        start, end = (f"{margin}\x1b[{style}m", "\x1b[0m\n") if style and self._colour else (margin, "\n")
        text = printable(text)
        if self._width:
            room = max(self._width - len(_COLOUR.sub("", margin)), 20)
            text = "\n".join(_wrapped(line, room) for line in text.expandtabs(4).split("\n"))
        if self._colour:
            text = wording.MARKER.sub(f"\x1b[{_MARKER}m\\g<0>\x1b[27m", text)
        return start + text.replace("\n", end + start) + end

    def _folded(self, text: str, most: int) -> str:
        if self._full:
            return text
        *head, rest = text.split("\n", most)
        hidden = rest.count("\n") + 1
        head.append(rest if hidden == 1 else f"… {hidden:,} more lines")
        return "\n".join(line if len(line) <= _FOLDED_WIDTH else line[:_FOLDED_WIDTH] + "…" for line in head)

    def _painted(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and text else text


def _wrapped(line: str, width: int) -> str:
    """Paths and addresses stay in one piece, so that they can be copied."""
    if len(line) >= _LONGEST_WRAPPED or display_width(line) <= width:
        return line
    indent = " " * min(hanging.end() if (hanging := _HANGING_INDENT.match(line)) else 0, width // 2)
    pieces, used = list[str](), 0
    for spaces, word in _WORD.findall(line.rstrip()):
        size = display_width(word)
        is_full = pieces and used + len(spaces) + size > width
        pieces.append(f"\n{indent}{word}" if is_full else spaces + word)
        used = (len(indent) if is_full else used + len(spaces)) + size
    return "".join(pieces)
