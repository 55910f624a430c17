from collections import Counter
from collections.abc import Sequence

import click

from archive.claude.files.live import live_ids
from archive.cli import options
from archive.cli.output import columns, iso, local_time, print_json, print_table, say
from archive.context import Context
from archive.recall.selection import Selection, Session
from archive.system.dirs import pretty
from archive.units import show_size

WIDE = 100
_ROOM_NEEDED = {"SIZE": 80, "STATE": 70, "PROJECT": 55}  # a narrow terminal keeps the title before these


@click.command(epilog=options.epilog("list", "list --project . --since 30d", "list --file src/app.py --json"))
@options.selectors()
@options.as_json
def command(selection: Selection, as_json: bool) -> int:
    """List the archived sessions, newest first. A session is live while Claude Code still has it."""
    context = options.open_context()
    sessions, status = options.selected(context, selection)
    if as_json:
        live = live_ids(context.dirs.claude)
        print_json([_facts(context, session, session.id in live) for session in sessions])
    elif sessions:
        print_sessions(context, sessions)
    elif not status:
        say("No archived session matches." if selection.has_filter else "The archive is empty so far.")
    return status


def short_ids(context: Context) -> dict[str, str]:
    """Eight characters, or the whole id where those are not enough to tell it from another."""
    starts = Counter(session[:8] for session in context.catalog.sessions)
    return {session: session[:8] if starts[session[:8]] == 1 else session for session in context.catalog.sessions}


def print_sessions(context: Context, sessions: Sequence[Session]) -> None:
    live, pinned, short = live_ids(context.dirs.claude), context.catalog.marks.pinned, short_ids(context)
    room = columns() or WIDE
    rows = [
        {
            "LAST ACTIVE": local_time(each.ended)[: None if room >= WIDE else 10],
            "ID": short[each.id],
            "SIZE": show_size(each.meta.size),
            "STATE": ("live" if each.id in live else "archived") + ", pinned" * (each.id in pinned),
            "PROJECT": pretty(each.summary.project),
            "TITLE": each.summary.title,
        }
        for each in sessions
    ]
    head = [title for title in rows[0] if room >= _ROOM_NEEDED.get(title, 0)]
    print_table(head, ([row[title] for title in head] for row in rows), right=["SIZE"])


def _facts(context: Context, session: Session, live: bool) -> dict[str, object]:
    return {
        "id": session.id,
        "project": session.summary.project,
        "title": session.summary.title,
        "started": iso(session.started),
        "ended": iso(session.ended),
        "bytes": session.meta.size,
        "live": live,
        "pinned": session.id in context.catalog.marks.pinned,
        "branches": session.summary.branches,
        "prompts": session.summary.prompts,
        "records": session.meta.records,
        "redacted": session.meta.redacted,
        "snapshots": [head.snapshot.name for head in session.heads],
    }
