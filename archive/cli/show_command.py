import re
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise

import click
from msgspec.structs import replace

from archive.cli import asking, options
from archive.cli.output import columns, has_colour
from archive.cli.pager import page
from archive.cli.results import short_ids
from archive.context import Context
from archive.errors import UsageError
from archive.recall.reading import turns_of
from archive.recall.selection import Session
from archive.recall.selectors import Selection
from archive.render import text
from archive.render.document import Document
from archive.units import parse_turns

_MORE_TURNS = 10  # on each side, in the command that is offered after one turn


@click.command(
    epilog=options.epilog(
        "show", "show 62914bde:40", "show 62914bde --turns 30-60", "show 62914bde --full | grep error"
    )
)
@options.selectors()
@click.option("--turns", metavar="A-B", help="Only these turns, as numbered by show and search.")
@click.option("--full", is_flag=True, help="Do not shorten long commands and outputs.")
def command(selection: Selection, turns: str | None, full: bool) -> int:
    """Read a conversation in the pager.

    ID:TURN shows that turn and a few on each side of it. With no id, you can pick a session
    from a list that you search by typing.
    """
    part = None if turns is None else parse_turns(turns)
    for first, second in pairwise(selection.ids):
        if ":" not in first and re.fullmatch(r"[0-9]{1,3}(-[0-9]{1,4})?", second):
            remedy = f"Run `archive show {first}:{second}`. If it is the start of an id, type more of it."
            raise UsageError(f"{second!r} looks like a turn, which is joined to the id by a colon.", remedy)
    places = [_split(typed) for typed in selection.ids]
    if part and any(asked for _, asked in places):
        raise UsageError("ID:TURN and --turns cannot be combined.", "Leave out one of them.")
    context = options.open_context()
    if not selection and asking.is_interactive():
        from archive.cli.picker import pick

        places = [(pick(context, "Show").id, None)]
    selection = replace(selection, ids=[typed for typed, _ in places])
    if not any(asked for _, asked in places):
        sessions, status = options.required(context, selection)
        page(piece for session in reversed(sessions) for piece in _turns(context, session, part, full))
        return status
    found = [(options.required(context, replace(selection, ids=[typed])), asked) for typed, asked in places]
    page(piece for (sessions, _), asked in found for piece in _at(context, sessions, asked, full))
    return max(status for (_, status), _ in found)


def _split(typed: str) -> tuple[str, range | None]:
    session, colon, turns = typed.partition(":")
    return session, parse_turns(re.sub(r"[\[\]]", "", turns)) if colon else None


def _at(context: Context, sessions: Sequence[Session], asked: range | None, full: bool) -> Iterator[str]:
    for session in sessions:
        if asked and len(asked) == 1:
            yield from _around(context, session, asked.start, full)
        else:
            yield from _turns(context, session, asked, full)


def _turns(context: Context, session: Session, part: range | None, full: bool) -> Iterator[str]:
    document = Document.read(session.id, session.summary, turns_of(context, session), part)
    return text.render(document, colour=has_colour(sys.stdout), full=full, width=columns())


def _around(context: Context, session: Session, turn: int, full: bool) -> Iterator[str]:
    if full:
        first = max(turn - 3, 1) if turn <= session.summary.turns else turn
        yield from _turns(context, session, range(first, turn + 4), full)
        return
    source = turns_of(context, session)
    shown = text.around(session.id, session.summary, source, turn, colour=has_colour(sys.stdout), width=columns())
    yield shown.text
    start = f"archive show {short_ids(context)[session.id]} --turns"
    first, last = max(turn - _MORE_TURNS, 1), min(turn + _MORE_TURNS, session.summary.turns)
    offers = []
    if turn in shown.shortened:
        offers.append(f"This turn in full: {start} {turn} --full")
    if first not in shown.turns or last not in shown.turns or shown.shortened - {turn}:
        offers.append(f"More of the conversation: {start} {first}-{last}")
    if offers:
        yield "\n" + "".join(f"{each}\n" for each in offers)
