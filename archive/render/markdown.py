"""A session as Markdown. A transcript's text is never altered: it stands as it is, or inside a fence."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from archive.claude.transcript.conversation import conversation
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Entry, Image, Rewound, Step, Subagent, Text
from archive.content import Files
from archive.render import calls, wording
from archive.render.prose import LONGEST, is_web_link
from archive.render.safe import one_line, printable

# Without one of these, a text has no tag, link, image or fence.
_ACTIVE = re.compile(r"<|\][(:]|```|~~~")
_END = "end"


def render(session_id: str, summary: Summary, files: Files) -> Iterator[str]:
    yield f"# {_escaped(wording.title(summary))}\n\n"
    yield "".join(f"- **{name}:** {_code(value)}\n" for name, value in wording.facts(session_id, summary))
    for block in _entries(conversation(files), summary.project, 2):
        yield f"\n{block}\n"


def _entries(entries: Iterable[Entry], project: str, level: int) -> Iterator[str]:
    heading, speaker = "#" * min(level, 6), ""
    for entry in entries:
        if wording.by_claude(entry) and speaker != wording.LABELS["reply"]:
            speaker = wording.LABELS["reply"]
            yield f"{heading} {speaker}"
        match entry:
            case Text(kind="prompt"):
                speaker = wording.LABELS["prompt"]
                yield f"{heading} {speaker} · {wording.when(entry.timestamp)}".removesuffix(" · ")
                yield _prose(entry.text)
            case Text(kind="reply"):
                yield _prose(entry.text)
            case Text(kind="notice"):
                yield f"*{wording.LABELS['notice']}:* {_escaped(one_line(entry.text))}"
            case Text():
                yield f"**{wording.LABELS[entry.kind]}**"
                yield _fenced(entry.text) if entry.kind in ("output", "thinking") else _prose(entry.text)
            case Image():
                yield f"*{wording.image(entry)}*"
            case Step():
                yield from _step(entry, project, level)
            case Subagent():
                yield from _aside(f"Subagent {_code(entry.id)}", entry.entries, project, level)
            case Rewound():
                yield from _aside(wording.REWOUND, entry.entries, project, level)
                speaker = ""


def _step(step: Step, project: str, level: int) -> Iterator[str]:
    tool, subject, parts = calls.layout(step.call, project)
    result = step.result
    yield f"**▸ {_escaped(tool)}** {_code(subject)}".rstrip() + " (failed)" * bool(result and result.failed)
    yield from (_fenced(*part) for part in parts)
    if step.subagent:
        yield from _entries([step.subagent], project, level)
    if result:
        if result.text.strip():
            yield _fenced(result.text)
        yield from _entries(result.images, project, level)


def _aside(name: str, entries: Iterable[Entry], project: str, level: int) -> Iterator[str]:
    yield f"{'#' * min(level + 1, 6)} {name}"
    yield from _entries(entries, project, level + 2)
    yield f"*End: {name}*"


def _prose(text: str) -> str:
    text = printable(text).strip()
    return text if not _ACTIVE.search(text) or _inert(text) else _fenced(text)


def _inert(text: str) -> bool:
    """Whether a text has no tag, no image and no link but to the web, and leaves nothing open behind it."""
    if len(text) > LONGEST:
        return False
    # A table's `|` cuts a code span in two, so viewers with and without tables see different things.
    for tables in {False, "|" in text}:
        found: dict[str, object] = {}
        tokens = _parser(tables).parse(f"{text}\n\n{_END}", found)
        closed = [(token.type, token.content) for token in tokens[-2:-1]] == [("inline", _END)]
        if found.get("references") or not closed or not all(map(_inert_token, tokens)):
            return False
    return True


def _inert_token(token: Token) -> bool:
    if token.type in ("html_block", "html_inline", "image") or token.level > 15:  # deeper, the parser gives up
        return False
    if token.type == "link_open":
        return is_web_link(str(token.attrs["href"]))
    if token.type == "text":  # another viewer may make a tag or a link of what this parser did not
        return not re.search(r"\]\(|<[a-zA-Z]", token.content)
    return all(map(_inert_token, token.children or ()))


@cache
def _parser(tables: bool) -> MarkdownIt:
    return MarkdownIt().enable(["table"] * tables)


def _fenced(text: str, language: str = "") -> str:
    text = printable(text).rstrip()
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _code(text: str) -> str:
    text = one_line(text)
    ticks, space = _backticks(text, 1), " " * ("`" in text)
    return text and f"{ticks}{space}{text}{space}{ticks}"


def _backticks(text: str, least: int) -> str:
    """More of them than the text has in a row."""
    runs = re.findall("`+", text) if "`" * least in text else []
    return "`" * max(least, max(map(len, runs), default=0) + 1)


def _escaped(line: str) -> str:
    return re.sub(r"[\\`*\[\]<>&~#|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)
