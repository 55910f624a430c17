from collections.abc import Iterator, Sequence

import click

from archive.claude.files.live import live_ids
from archive.claude.files.sources import find_sources
from archive.cli import options
from archive.cli.output import columns, print_json
from archive.cli.pager import page
from archive.cli.results import project_name, short_ids, title_of
from archive.cli.tables import table_lines
from archive.context import Context
from archive.recall.selection import Session
from archive.recall.selectors import Selection
from archive.system.dirs import pretty
from archive.units import local_time, show_size, utc_time

# A narrow terminal leaves out columns and shortens others, so that titles keep most of the room.
WIDE = 140
_ROOM_NEEDED = {"SIZE": 120, "STATE": 100, "PROJECT": 55}


@click.command(
    epilog=options.epilog(
        "list --limit 20", "list --project . --since 30d", "list --commit 9419515", "list --file src/app.py --json"
    )
)
@options.selectors()
@click.option("-n", "--limit", type=int, callback=options.at_least_one, metavar="N", help="Only the newest N sessions.")
@options.as_json
def command(selection: Selection, limit: int | None, as_json: bool) -> int:
    """List the archived sessions, newest first.

    A session is "live" as long as Claude Code still has its own copy.
    """
    context = options.open_context()
    sessions, status = options.selected(context, selection, limit)
    if as_json:
        live = _live_ids(context)
        print_json([_facts(context, session, session.id in live) for session in sessions])
    elif sessions:
        page(_table(context, sessions))
    if not sessions and not status:
        options.say_why_none(context, selection)
    return status


def print_sessions(context: Context, sessions: Sequence[Session]) -> None:
    print(*_table(context, sessions), sep="", end="")


def _table(context: Context, sessions: Sequence[Session]) -> Iterator[str]:
    live, pinned, short = _live_ids(context), context.catalog.marks.pinned, short_ids(context)
    room = columns() or WIDE
    rows = [
        {
            "LAST ACTIVE" if room >= WIDE else "DATE": local_time(each.ended)[: None if room >= WIDE else 10],
            "ID": short[each.id],
            "SIZE": show_size(each.meta.size),
            "STATE": ("live" if each.id in live else "archived") + ", pinned" * (each.id in pinned),
            "PROJECT": pretty(each.project) if room >= WIDE else project_name(each),
            "TITLE": title_of(each),
        }
        for each in sessions
    ]
    head = [title for title in rows[0] if room >= _ROOM_NEEDED.get(title, 0)]
    return table_lines(head, ([row[title] for title in head] for row in rows), right=["SIZE"])


def _facts(context: Context, session: Session, live: bool) -> dict[str, object]:
    return {
        "id": session.id,
        "project": session.project,
        "title": session.summary.title,
        "started": utc_time(session.started),
        "ended": utc_time(session.ended),
        "bytes": session.meta.size,
        "live": live,
        "resumable": session.is_resumable,
        "pinned": session.id in context.catalog.marks.pinned,
        "branches": session.summary.git_branches,
        "prompts": session.summary.prompts,
        "records": session.meta.files[0].records,
        "redacted": session.meta.redacted,
        "snapshots": [head.snapshot.name for head in session.heads],
    }


def _live_ids(context: Context) -> set[str]:
    return set[str]().union(*map(live_ids, (context.dirs.claude, *find_sources(context.settings.sources))))
