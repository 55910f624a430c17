"""How sessions and search hits are shown in lists: names, headings, and excerpts with highlighted matches."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from archive.cli.output import paint
from archive.cli.tables import fit
from archive.context import Context
from archive.memory_ids import is_memory
from archive.recall.excerpts import Excerpt, Hit
from archive.recall.selection import Session
from archive.render.terminal_text import display_width, one_line, printable
from archive.system.dirs import pretty
from archive.units import local_time

_LABEL_WIDTH = 18
_LONGEST_PROJECT, _LONGEST_TITLE, _LONGEST_FILE = 36, 80, 24
_BASIS_NOTES = {"prompts": "(prompts only, not resumable) ", "side files": "(no transcript, not resumable) "}
_CUT_WORD_AT_START, _CUT_WORD_AT_END = re.compile(r"^…\S{0,15} "), re.compile(r" \S{0,15}…$")
_SPACES = re.compile(r"\s+")

Fragment = tuple[str, bool]  # text, and whether it is a match


def short_ids(context: Context) -> dict[str, str]:
    """The first eight characters of each id, or the whole id if those do not tell it from another."""
    starts = Counter(session[:8] for session in context.catalog.sessions)
    return {
        session: session[:8] if starts[session[:8]] == 1 and not is_memory(session) else session
        for session in context.catalog.sessions
    }


def project_name(session: Session) -> str:
    """A short name for narrow columns. All worktrees have the name of their repository."""
    return one_line(os.path.basename(pretty(session.locate(session.repository))))


def title_of(session: Session) -> str:
    return _BASIS_NOTES.get(session.summary.basis, "") + one_line(session.summary.title)


def heading(session: Session, short_id: str, room: int | None) -> str:
    title = title_of(session)
    if room:
        about = f"{local_time(session.ended, '%Y-%m-%d')}  {fit(project_name(session), room // 4)}  {title}"
        about = fit(about, max(room - len(short_id) - 2, 1))
    else:
        project = one_line(pretty(session.locate(session.repository)))
        project = project if len(project) <= _LONGEST_PROJECT else "…" + project[1 - _LONGEST_PROJECT :]
        about = f"{local_time(session.ended, '%Y-%m-%d')}  {project}  {fit(title, _LONGEST_TITLE)}"
    return f"{paint(short_id, fg='yellow', bold=True)}  {paint(about, bold=True)}\n"


def hit_lines(hit: Hit, room: int | None, most_lines: int) -> Iterator[str]:
    """Without a terminal, a hit is always one line."""
    source = fit(one_line(hit.passage.file), _LONGEST_FILE) or "agent " * bool(hit.passage.agent) + hit.passage.role
    label = f"  {f':{hit.passage.turn}':<5} {source} ".ljust(_LABEL_WIDTH)
    parts = fragments(hit.excerpt)
    for line in wrapped(parts, max(room - display_width(label), 10), most_lines) if room else [parts]:
        text = "".join(paint(text, fg="red", bold=True) if is_match else text for text, is_match in line)
        yield f"{paint(label, dim=True)}{text}\n"
        label = " " * display_width(label)


def fragments(excerpt: Excerpt) -> list[Fragment]:
    """The excerpt as printable text on one line."""
    pieces, position = [("…" * excerpt.cut_before, False)], 0
    for start, end in excerpt.marks:
        if end > position:
            pieces += [(excerpt.text[position:start], False), (excerpt.text[max(start, position) : end], True)]
            position = end
    pieces.append((excerpt.text[position:] + "…" * excerpt.cut_after, False))
    parts = [(_SPACES.sub(" ", printable(text)), is_match) for text, is_match in pieces if text]
    if parts:
        parts[0] = parts[0][0].lstrip(), parts[0][1]
        parts[-1] = parts[-1][0].rstrip(), parts[-1][1]
    return parts


def wrapped(parts: list[Fragment], room: int, most_lines: int) -> list[list[Fragment]]:
    """Breaks lines at spaces where there are any. Text before the first match gives way, so that the match is seen."""
    if first := next((number for number, (_, is_match) in enumerate(parts) if is_match), 0):
        before, rest = "".join(text for text, _ in parts[:first]), parts[first:]
        spare = most_lines * (room - 4) - sum(display_width(text) for text, _ in rest)
        shortened = fit(before, max(spare, room // 3), keep_end=True)
        parts = [(before if shortened == before else _CUT_WORD_AT_START.sub("…", shortened), False), *rest]
    text = "".join(text for text, _ in parts)
    marked = [is_match for part, is_match in parts for _ in part]
    lines, start = list[list[Fragment]](), 0
    while start < len(text) and len(lines) < most_lines:
        line = fit(text[start:], room)
        if len(line) < len(text) - start and len(lines) + 1 < most_lines:
            line = line[: line.rfind(" ", len(line) // 2) + 1 or -1]
        elif len(line) < len(text) - start and not any(marked[start + line.rfind(" ") : start + len(line)]):
            line = _CUT_WORD_AT_END.sub("…", line)
        lines.append(_regrouped(line, marked[start:]))
        start += len(line)
    return lines


def _regrouped(line: str, marked: list[bool]) -> list[Fragment]:
    return [
        ("".join(character for character, _ in run), is_match)
        for is_match, run in groupby(zip(line, marked, strict=False), lambda each: each[1])
    ]
