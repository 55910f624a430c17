"""Pick a session from a list that narrows as the user types, with a preview of the one under the cursor."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import click
from prompt_toolkit import Application
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output import create_output
from prompt_toolkit.widgets import TextArea

from archive.cli import options
from archive.cli.output import report
from archive.cli.results import Fragment, fragments, project_name, title_of, wrapped
from archive.cli.tables import fit, padded
from archive.context import Context
from archive.errors import UsageError
from archive.recall.excerpts import Excerpt, Hit
from archive.recall.ranking.query import Query
from archive.recall.ranking.search import rank
from archive.recall.selection import Matches, Session
from archive.recall.selectors import Selection
from archive.render.terminal_text import one_line
from archive.system.dirs import pretty
from archive.units import count, local_time

_ROWS, _PREVIEW_ROWS, _PROJECT_WIDTH = 10, 7, 12
_RANKED = 30
_MOVES = {"up": -1, "down": 1, "c-p": -1, "c-n": 1, "pageup": -_ROWS, "pagedown": _ROWS}

Choice = tuple[Session, Sequence[Hit]]


class _Finder:
    def __init__(self, matches: Matches) -> None:
        self._index = matches.index
        self.sessions = {each.id: each for each in matches.load(matches.listings)}
        self._labels = {each.id: _label(each) for each in self.sessions.values()}

    def find(self, typed: str) -> list[Choice]:
        """First the sessions whose title, project, branch, date or id has all the words, then matches in the text."""
        words = typed.casefold().split()
        found: dict[str, Sequence[Hit]] = {
            session: () for session, label in self._labels.items() if all(word in label for word in words)
        }
        with suppress(UsageError):  # a long paste
            query = Query(typed, is_unfinished=not typed.endswith(" "))
            ranking = self._index.read(lambda tables: rank(tables, query, self.sessions, limit=_RANKED, passages=3))
            found |= {result.listing.id: result.hits for result in ranking.results}
        return [(self.sessions[session], hits) for session, hits in found.items()]


def pick(context: Context, action: str) -> Session:
    """`action` is what will be done with the session, such as "Restore"."""
    matches = options.matches(context, Selection())
    report(matches.index.failures)
    if not (finder := _Finder(matches)).sessions:
        raise options.no_match(context, Selection())
    find = lru_cache(16)(finder.find)  # called when the screen is drawn, so quick typing causes only one search
    typed, keys, output = TextArea(prompt=f"{action}: ", multiline=False), KeyBindings(), create_output(sys.stderr)
    cursor = 0

    def screen() -> StyleAndTextTuples:
        choices, room, top = find(typed.text), output.get_size().columns - 1, max(cursor - _ROWS + 1, 0)
        shown: StyleAndTextTuples = [
            ("reverse", padded(_row(">", session, room), room) + "\n")
            if number == cursor
            else ("", _row(" ", session, room) + "\n")
            for number, (session, _) in enumerate(choices[top : top + _ROWS], top)
        ]
        help_line = (
            f"{len(choices):,} of {len(finder.sessions):,}. Type to search, ↑↓ to move, Enter to choose, Esc to cancel."
        )
        shown.append(("italic", fit(help_line, room) + "\n"))
        for line in _preview(*choices[cursor], room)[:_PREVIEW_ROWS] if choices else ():
            shown += [("", "\n"), *(("bold ansired" * is_match, text) for text, is_match in line)]
        return shown

    def move(event: KeyPressEvent) -> None:
        nonlocal cursor
        step = next(step for key, step in _MOVES.items() if key == event.key_sequence[0].key)
        cursor = max(min(cursor + step, len(find(typed.text)) - 1), 0)

    def start_at_the_top(_: object) -> None:
        nonlocal cursor
        cursor = 0

    @keys.add("enter")
    def choose(event: KeyPressEvent) -> None:
        if choices := find(typed.text):
            event.app.exit(result=choices[cursor][0])

    @keys.add("escape", eager=True)
    @keys.add("c-c")
    def cancel(event: KeyPressEvent) -> None:
        event.app.exit(exception=click.Abort())

    for key in _MOVES:
        keys.add(key)(move)
    typed.buffer.on_text_changed += start_at_the_top
    layout = Layout(HSplit([typed, Window(FormattedTextControl(screen), dont_extend_height=True)]))
    return Application[Session](layout, key_bindings=keys, erase_when_done=True, output=output).run()


def _label(session: Session) -> str:
    summary = session.summary
    facts = (
        local_time(session.ended),
        session.id,
        session.repository,
        summary.project,
        session.project,
        summary.title,
        *summary.git_branches,
    )
    return " ".join(facts).casefold()


def _row(marker: str, session: Session, room: int) -> str:
    project = padded(fit(project_name(session), _PROJECT_WIDTH), _PROJECT_WIDTH)
    date = local_time(session.ended, "%Y-%m-%d")
    return fit(f"{marker} {date}  {session.id[:8]}  {project}  {title_of(session)}", room)


def _preview(session: Session, hits: Sequence[Hit], room: int) -> list[list[Fragment]]:
    """The best passages, or the first prompt if nothing in the text was matched."""
    summary, room = session.summary, max(room - 2, 10)
    facts = one_line(", ".join([count(summary.prompts, "prompt"), *summary.git_branches[-1:]]))
    project = fit(one_line(pretty(session.project)), room // 2, keep_end=True)
    lines = [[(fit(f"{project}  {facts}", room), False)]]
    for excerpt in [hit.excerpt for hit in hits] or [Excerpt(summary.first_prompt, ())]:
        lines += wrapped(fragments(excerpt), room, 2 if hits else _PREVIEW_ROWS - 1)
    return [[("  ", False), *line] for line in lines]
