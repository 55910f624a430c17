"""A session as plain text, for a terminal or a file."""

import re
from collections.abc import Iterable, Iterator

from archive.claude.transcript.conversation import conversation
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Entry, Image, Rewound, Step, Subagent, Text
from archive.content import Files
from archive.render import calls, wording
from archive.render.safe import one_line, printable

_BOLD, _DIM, _RED, _GREEN, _USER, _CLAUDE, _MARKER = "1", "2", "31", "32", "1;36", "1;35", "7"
_DIFF = {"+": _GREEN, "-": _RED}
_FOLDED_LINES, _FOLDED_INPUT_LINES, _FOLDED_WIDTH = 4, 12, 200


def render(
    session_id: str, summary: Summary, files: Files, *, colour: bool = False, full: bool = True
) -> Iterator[str]:
    """Unless `full`, subagents' calls are folded, and all that is long but prompts, replies and plans."""
    view = _View(summary.project, colour, full)
    yield view.lines(wording.title(summary), "", _BOLD)
    for name, value in wording.facts(session_id, summary):
        yield view.lines(f"{name:8} {value}", "", _DIM)
    yield from view.entries(conversation(files), "")


class _View:
    def __init__(self, project: str, colour: bool, full: bool) -> None:
        self._project, self._colour, self._full = project, colour, full
        self._bar = self._painted("│", _DIM) + "   " if colour else "    "  # a file's text can be copied as it is

    def entries(self, entries: Iterable[Entry], margin: str, speaker: str = "") -> Iterator[str]:
        for entry in entries:
            yield margin.rstrip() + "\n"
            if wording.by_claude(entry) and speaker != "reply":
                speaker = "reply"
                yield self.lines(wording.LABELS["reply"], margin, _CLAUDE)
            match entry:
                case Text(kind="prompt"):
                    speaker = "prompt"
                    when = self._painted(wording.when(entry.timestamp), _DIM)
                    yield f"{margin}{self._painted(wording.LABELS['prompt'], _USER)}  {when}".rstrip() + "\n"
                    yield self.lines(entry.text, margin, _BOLD)
                case Text(kind="reply"):
                    yield self.lines(entry.text, margin)
                case Text(kind="notice"):
                    yield self.lines(f"[{entry.text}]", margin, _DIM)
                case Text(kind="plan"):
                    yield self.lines("Plan", margin, _BOLD) + self.lines(entry.text, margin + "  ")
                case Text():
                    yield self.lines(wording.LABELS[entry.kind], margin, _DIM)
                    yield self.lines(self._folded(entry.text, _FOLDED_LINES), margin + "  ", _DIM)
                case Image():
                    yield self.lines(f"[{wording.image(entry)}]", margin, _DIM)
                case Step():
                    yield from self._step(entry, margin)
                case Subagent():
                    yield from self._subagent(entry, margin)
                case Rewound():
                    yield self.lines(wording.REWOUND, margin, _DIM)
                    yield from self.entries(entry.entries, margin + self._bar)

    def lines(self, text: str, margin: str, style: str = "") -> str:
        """Each line has its own colour codes, as a pager needs."""
        start, end = (f"{margin}\x1b[{style}m", "\x1b[0m\n") if style and self._colour else (margin, "\n")
        text = printable(text)
        if self._colour:
            text = re.sub(wording.MARKER, f"\x1b[{_MARKER}m\\g<0>\x1b[27m", text)
        return start + text.replace("\n", end + start) + end

    def _step(self, step: Step, margin: str) -> Iterator[str]:
        tool, subject, parts = calls.layout(step.call, self._project)
        result, inner = step.result, margin + "    "
        failed = self._painted("  (failed)", _RED) if result and result.failed else ""
        yield f"{margin}▸ {self._painted(tool, _BOLD)} {subject}".rstrip() + f"{failed}\n"
        for text, language in parts:
            text = self._folded(text, _FOLDED_INPUT_LINES)
            if language == "diff" and self._colour:
                yield "".join(self.lines(line, inner, _DIFF.get(line[:1], "")) for line in text.split("\n"))
            else:
                yield self.lines("$ " * (language == "bash") + text, inner)
        if step.subagent:
            yield from self._subagent(step.subagent, inner)
        if result:
            if text := result.text.rstrip():
                shown = self.lines(self._folded(text, _FOLDED_LINES), inner, _DIM)
                yield f"{margin}  → {shown.removeprefix(inner)}"
            yield from (self.lines(f"[{wording.image(image)}]", inner, _DIM) for image in result.images)

    def _subagent(self, subagent: Subagent, margin: str) -> Iterator[str]:
        said = [entry for entry in subagent.entries if isinstance(entry, Text) and entry.kind == "reply"]
        yield self.lines(f"Subagent {one_line(subagent.id)}, {wording.work(subagent)}", margin, _DIM)
        yield from self.entries(subagent.entries if self._full else said, margin + self._bar, "reply")

    def _folded(self, text: str, most: int) -> str:
        if self._full:
            return text
        *head, rest = text.split("\n", most)
        hidden = rest.count("\n") + 1
        head.append(rest if hidden == 1 else f"… {hidden:,} more lines")
        return "\n".join(line if len(line) <= _FOLDED_WIDTH else line[:_FOLDED_WIDTH] + "…" for line in head)

    def _painted(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and text else text
