"""Pick a session from a list that narrows as the user types."""

import sys
from collections.abc import Sequence

import click
from prompt_toolkit import Application
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output import create_output
from prompt_toolkit.widgets import TextArea

from archive.cli.output import local_time
from archive.errors import ArchiveError
from archive.recall.selection import Session
from archive.render.safe import one_line
from archive.system.dirs import pretty

ROWS = 12


def _row(session: Session) -> str:
    project = one_line(pretty(session.summary.project)).rpartition("/")[2]
    return f"{local_time(session.ended)}  {session.id[:8]}  {project:<16.16}  {one_line(session.summary.title)}"


def pick(sessions: Sequence[Session]) -> Session:
    if not sessions:
        raise ArchiveError("The archive is empty so far.", "Run `archive sync`.")
    words = [
        (f"{_row(each)} {each.id} {each.summary.project} {each.summary.branches}".casefold(), each) for each in sessions
    ]
    matches, cursor = list(sessions), 0
    typed, keys = TextArea(prompt="Restore: ", multiline=False), KeyBindings()

    def narrow(_: object) -> None:
        nonlocal matches, cursor
        wanted = typed.text.casefold().split()
        matches, cursor = [each for text, each in words if all(word in text for word in wanted)], 0

    def rows() -> StyleAndTextTuples:
        top = max(cursor - ROWS + 1, 0)
        shown: StyleAndTextTuples = [
            ("reverse", f"> {_row(each)}\n") if number == cursor else ("", f"  {_row(each)}\n")
            for number, each in enumerate(matches[top : top + ROWS], top)
        ]
        return [*shown, ("italic", f"{len(matches)} of {len(sessions)}. Type to narrow, ↑↓, Enter, Esc to leave.")]

    @keys.add("up")
    @keys.add("down")
    def move(event: KeyPressEvent) -> None:
        nonlocal cursor
        cursor = max(min(cursor + (1 if event.key_sequence[0].key == "down" else -1), len(matches) - 1), 0)

    @keys.add("enter")
    def choose(event: KeyPressEvent) -> None:
        if matches:
            event.app.exit(result=matches[cursor])

    @keys.add("escape", eager=True)
    @keys.add("c-c")
    def leave(event: KeyPressEvent) -> None:
        event.app.exit(exception=click.Abort())

    typed.buffer.on_text_changed += narrow
    layout = Layout(HSplit([typed, Window(FormattedTextControl(rows), dont_extend_height=True)]))
    return Application[Session](layout, key_bindings=keys, erase_when_done=True, output=create_output(sys.stderr)).run()
