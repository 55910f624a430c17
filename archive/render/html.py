"""A session as one web page. This module decides what is grouped and folded, and the templates hold the markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from markupsafe import Markup

from archive.claude.transcript.conversation import Item, SideBranch, Step, Subagent
from archive.claude.transcript.reader import AGENT_TOOLS
from archive.claude.transcript.turns import Image, Text
from archive.render import calls, page, wording
from archive.render.document import Document
from archive.render.outline import has_own_number, outline_of

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # SVG can hold a script
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+", re.ASCII)
_OPEN_RUN = 3  # a longer run of calls is folded into one line
_LONGEST_RUN = 1 << 20  # characters, because a run is held in memory until it has been counted
_joined = Markup().join


def render(document: Document) -> Iterator[str]:
    outline = outline_of(document.turns())
    return page.template("session.html").generate(
        title=wording.title(document.summary),
        header=wording.header(document),
        summary=document.summary,
        map_address=document.map_address,
        outline=outline,
        conversation=_PageView(document.summary.project, outline.unclaimed).items(document.items()),
    )


class _PageView:
    def __init__(self, project: str, unclaimed: set[int]) -> None:
        self._project, self._unclaimed = project, unclaimed
        self._macros: Any = page.template("turns.html").module
        self._last_anchor = 0

    def items(self, items: Iterable[Item | SideBranch]) -> Iterator[Markup]:
        for by_claude, spoken in groupby(items, _is_by_claude):
            if by_claude:
                yield self._macros.speaker()
            for is_work, run in groupby(spoken, _is_work):
                yield from (self._work if is_work else self._each)(run)

    def _each(self, items: Iterable[Item | SideBranch]) -> Iterator[Markup]:
        return map(self._item, items)

    def _item(self, item: Item | SideBranch) -> Markup:
        markup: Markup
        match item:
            case Text():
                markup = self._macros.text(item, *self._link(item))
            case Image():
                markup = self._image(item)
            case Step():
                markup = self._step(item)
            case Subagent():
                _, anchor = self._link(item)
                markup = self._macros.lone_subagent(item, self._subagent(item), item.number, anchor)
            case SideBranch():
                markup = self._macros.side_branch(item.branch, _joined(self.items(item.items)))
        return markup

    def _link(self, item: Item) -> tuple[int, bool]:
        """The number to show beside an item, or 0, and whether links to that number lead to this item."""
        turn = item.call if isinstance(item, Step) else item
        is_owner = item.number in self._unclaimed or (not isinstance(turn, Subagent) and has_own_number(turn))
        if is_owner and item.number > self._last_anchor:
            self._last_anchor = item.number
            return item.number, True
        return 0, False

    def _work(self, run: Iterable[Item | SideBranch]) -> Iterator[Markup]:
        rows: list[Markup] = []
        steps: list[tuple[str, int]] = []
        size = 0
        for item in run:
            rows.append(self._item(item))
            if isinstance(item, Step):
                steps.append((item.call.tool or "Output", 0 if item.envelope.agent else item.number))
            if (size := size + len(rows[-1])) > _LONGEST_RUN:
                yield self._run(rows, steps)
                rows, steps, size = [], [], 0
        yield self._run(rows, steps)

    def _run(self, rows: list[Markup], steps: list[tuple[str, int]]) -> Markup:
        if len(steps) <= _OPEN_RUN:
            return _joined(rows)
        tools = Counter(tool for tool, _ in steps).most_common()
        used = ", ".join(f"{tool} ×{times}" if times > 1 else tool for tool, times in tools)
        return Markup(self._macros.run(len(steps), used, _joined(rows), steps[0][1], steps[-1][1]))

    def _step(self, step: Step) -> Markup:
        number, anchor = self._link(step)
        layout, result = calls.layout(step.call, self._project), step.result
        diff = "".join(f"\n{text}" for text, language in layout.parts if language == "diff")
        markup: Markup = self._macros.step(
            step,
            layout,
            subagent=self._subagent(step.subagent) if step.subagent else "",
            images=_joined(map(self._image, result.images)) if result else "",
            added=diff.count("\n+"),
            removed=diff.count("\n-"),
            is_report=step.call.tool in AGENT_TOOLS,
            is_open=_is_shown(step),
            number=number,
            anchor=anchor,
        )
        return markup

    def _subagent(self, subagent: Subagent) -> Markup:
        return Markup(self._macros.subagent(subagent, _joined(self.items(subagent.items))))

    def _image(self, image: Image) -> Markup:
        return Markup(self._macros.image(image, image.media_type in _IMAGE_TYPES and _BASE64.fullmatch(image.data)))


def _is_by_claude(item: Item | SideBranch) -> bool:
    """A subagent's box has its own heading."""
    return not isinstance(item, SideBranch) and not item.envelope.agent and wording.is_by_claude(item)


def _is_work(item: Item | SideBranch) -> bool:
    """Whether it is one of the rows between two messages, which may be folded together."""
    if isinstance(item, Step):
        return not item.subagent and not _is_shown(item)
    return isinstance(item, Text) and item.kind == "thinking"


def _is_shown(step: Step) -> bool:
    """A picture, or a question to the user, is part of the conversation."""
    return step.call.tool == "AskUserQuestion" or bool(step.result and step.result.images)
