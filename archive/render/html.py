"""A session as one web page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from archive.claude.transcript.conversation import conversation
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Entry, Image, Rewound, Step, Subagent, Text
from archive.content import Files
from archive.render import calls, code, page, prose, wording
from archive.render.code import escaped
from archive.units import count

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # SVG can hold a script
_OPEN_RUN = 3  # a longer run of calls is folded into one line
_LONGEST_RUN = 2 << 20  # characters, since a run is held back until it has been counted
_LONG_PROMPT, _SHORT_OUTPUT = 3000, 400


def render(session_id: str, summary: Summary, files: Files) -> Iterator[str]:
    view = _View(summary.project)
    yield page.opening(wording.title(summary), wording.facts(session_id, summary), "session")
    yield f"<main>\n{_outcome(summary)}"
    yield from view.entries(conversation(files), outlined=True)
    # The outline is known last. The style sheet puts it first.
    yield f'</main>\n<nav id="outline"><h2>{count(len(view.outline), "prompt")}</h2><ol>'
    yield from view.outline
    yield f'</ol></nav>\n<a class="up" href="#top" aria-label="To the outline">↑</a>\n{page.CLOSING}'


class _View:
    def __init__(self, project: str) -> None:
        self._project = project
        self.outline: list[str] = []

    def entries(self, entries: Iterable[Entry], outlined: bool = False) -> Iterator[str]:
        for working, run in groupby(entries, _is_work):
            if working:
                yield from self._work(run)
            else:
                for entry in run:
                    yield from self._entry(entry, outlined)

    def _entry(self, entry: Entry, outlined: bool = False) -> Iterator[str]:
        match entry:
            case Text(kind="prompt"):
                yield self._prompt(entry, outlined)
            case Text():
                yield _text(entry)
            case Image():
                yield _image(entry)
            case Step():
                yield from self._step(entry)
            case Subagent():
                yield f'<details class="row">{_summary("Subagent", entry.id)}<div class="body">'
                yield from self._subagent(entry)
                yield "</div></details>\n"
            case Rewound():
                yield f'<details class="aside rewound"><summary>{wording.REWOUND}</summary>'
                yield from self.entries(entry.entries)
                yield "</details>\n"

    def _prompt(self, prompt: Text, outlined: bool) -> str:
        anchor, when = "", wording.when(prompt.timestamp)
        if outlined:
            name = f"p{len(self.outline) + 1}"
            self.outline.append(f'<li><a href="#{name}">{escaped(wording.clipped(prompt.text, 90))}</a></li>')
            anchor, when = f' id="{name}"', f'<a href="#{name}">{when}</a>'
        long = " long" * (len(prompt.text) > _LONG_PROMPT or prompt.text.count("\n") > 30)
        heading = f"<h2>{wording.LABELS['prompt']} <small>{when}</small></h2>"
        return f'<section class="prompt{long}"{anchor}>{heading}{prose.verbatim(prompt.text)}</section>\n'

    def _work(self, run: Iterable[Entry]) -> Iterator[str]:
        rows: list[str] = []
        tools: Counter[str] = Counter()
        size = 0
        for entry in run:
            rows.append("".join(self._entry(entry)))
            if isinstance(entry, Step):
                tools[entry.call.tool or "Output"] += 1
            if (size := size + len(rows[-1])) > _LONGEST_RUN:
                yield from _run(rows, tools)
                rows, tools, size = [], Counter(), 0
        if rows:
            yield from _run(rows, tools)

    def _step(self, step: Step) -> Iterator[str]:
        tool, subject, parts = calls.layout(step.call, self._project)
        result = step.result
        note = "".join(_tally(text) for text, language in parts[-1:] if language == "diff" and tool == "Edit")
        if result and result.failed:
            note = '<span class="failed">failed</span>'
        elif step.subagent:
            note = wording.work(step.subagent)
        shown = " open" * _is_shown(step)
        yield f'<details class="row"{shown}>{_summary(tool, subject, note)}<div class="body">'
        for text, language in parts:
            yield _prose(text, "brief") if language == "markdown" else code.block(text, language)
        if step.subagent:
            yield from self._subagent(step.subagent)
        if result:
            if step.call.tool in ("Agent", "Task") and result.text:
                yield _prose(result.text, "report")
            elif result.text.strip():
                yield f'<div class="result">{code.block(result.text)}</div>'
            yield from map(_image, result.images)
        yield "</div></details>\n"

    def _subagent(self, subagent: Subagent) -> Iterator[str]:
        yield f'<div class="subagent"><h3>Subagent <small>{escaped(subagent.id)}</small></h3>'
        yield from self.entries(subagent.entries)
        yield "</div>"


def _is_work(entry: Entry) -> bool:
    """Whether it is one of the rows between two things said, which may be folded together."""
    if isinstance(entry, Step):
        return not entry.subagent and not _is_shown(entry)
    return isinstance(entry, Text) and entry.kind == "thinking"


def _is_shown(step: Step) -> bool:
    """A picture, or a question to the user, is part of the conversation."""
    return step.call.tool == "AskUserQuestion" or bool(step.result and step.result.images)


def _run(rows: list[str], tools: Counter[str]) -> Iterator[str]:
    if tools.total() <= _OPEN_RUN:
        yield from rows
        return
    used = ", ".join(f"{tool} ×{times}" if times > 1 else tool for tool, times in tools.most_common())
    yield f'<details class="row run">{_summary(count(tools.total(), "call"), used)}<div class="body">'
    yield from rows
    yield "</div></details>\n"


def _text(turn: Text) -> str:
    label = wording.LABELS[turn.kind]
    match turn.kind:
        case "reply" | "brief":
            return _prose(turn.text, turn.kind)
        case "notice":
            return f'<p class="notice">{escaped(turn.text)}</p>\n'
        case "plan" | "summary":
            shown = " open" * (turn.kind == "plan")
            return f'<details class="aside"{shown}><summary>{label}</summary>{_prose(turn.text, "")}</details>\n'
        case "thinking":  # one line of it until it is opened
            return f'<details class="row thinking">{_summary(label, turn.text)}</details>\n'
    shown = " open" * (len(turn.text) < _SHORT_OUTPUT)
    body = f'<div class="body result">{code.block(turn.text)}</div>'
    return f'<details class="row"{shown}>{_summary(label, "")}{body}</details>\n'


def _prose(text: str, kind: str) -> str:
    return f'<div class="prose {kind}">{prose.rendered(text)}</div>\n'


def _summary(name: str, subject: str, note: str = "") -> str:
    return f"<summary><b>{escaped(name)}</b> <span>{escaped(subject)}</span> <small>{note}</small></summary>"


def _tally(diff: str) -> str:
    added, removed = (f"\n{diff}".count(f"\n{sign}") for sign in "+-")
    return f"<ins>+{added}</ins> " * bool(added) + f"<del>−{removed}</del>" * bool(removed)


def _image(image: Image) -> str:
    if image.media_type in _IMAGE_TYPES and re.fullmatch(r"[A-Za-z0-9+/=\s]+", image.data, re.ASCII):
        return f'<img alt="{wording.image(image)}" src="data:{image.media_type};base64,{image.data}">\n'
    return f'<p class="notice">{wording.image(image)}, which cannot be shown</p>\n'


def _outcome(summary: Summary) -> str:
    """What the session left behind."""
    counts = {"file": len(summary.changed), "commit": len(summary.commits)}
    if not (told := ", ".join(count(number, noun) for noun, number in counts.items() if number)):
        return ""
    paths = "".join(f"<li>{escaped(wording.relative(path, summary.project))}</li>" for path in summary.changed)
    body = f'{page.commits(summary.commits)}<ul class="paths">{paths}</ul>'
    return f'<details class="row outcome">{_summary("Changes", told)}<div class="body">{body}</div></details>\n'
