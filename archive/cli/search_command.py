import sys
from collections.abc import Iterable, Sequence
from itertools import chain

import click
import msgspec

from archive.cli import options
from archive.cli.list_command import short_ids
from archive.cli.output import columns, fit, local_time, paint, progress, report, say, width
from archive.errors import UsageError
from archive.recall.exact_search import Hit, Literal, Regex, hits
from archive.recall.index import Index
from archive.recall.selection import Matches, Selection, Session
from archive.render.safe import one_line, printable
from archive.system.dirs import pretty

ON_A_TERMINAL = 5  # hits of one session


@click.command(
    epilog=options.epilog(
        "search ffmpeg --since 2026-03-01", "search --prompts 'rate limit'", "search --regex 'port \\d+'",
        failure="nothing found",
    )
)  # fmt: skip
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@options.selectors(ids_by_option=True)
@click.option("--regex", is_flag=True, help="TEXT is a regular expression, in Python's syntax.")
@click.option("--prompts", is_flag=True, help="Look only in what you typed.")
@options.as_json
def command(words: Sequence[str], selection: Selection, regex: bool, prompts: bool, as_json: bool) -> int:
    """Find TEXT in prompts, replies, commands, outputs, plans and subagents, whatever its case.

    Each message or output that matches is one hit. A terminal shows a session's first few,
    unless --session names it.
    """
    if not (text := " ".join(words)):
        raise UsageError("There is nothing to look for.", "Give some text.")
    query = Regex(text) if regex else Literal(text)
    context = options.open_context()
    with progress("Indexing") as update:
        matches = Matches(context, selection, Index(context, update))
    sessions = matches.load(matches.listings)
    everywhere = ((each, hits(matches.index, each.id, query, prompts=prompts)) for each in sessions)
    found = ((each, chain([first], rest)) for each, rest in everywhere if (first := next(rest, None)))
    most = ON_A_TERMINAL if columns() and not selection.ids else None
    anything = _print_json(found) if as_json else _print_text(found, short_ids(context), most)
    if not anything:
        say("Nothing found.")
    return report(matches.index.failures) or int(not anything)


def _print_json(found: Iterable[tuple[Session, Iterable[Hit]]]) -> bool:
    separator = b"[\n"
    for session, session_hits in found:
        about = {"project": session.summary.project, "title": session.summary.title}
        for hit in session_hits:
            facts = {"id": session.id, "timestamp": hit.timestamp or None, "role": hit.role}
            more = {"text": hit.before + hit.match + hit.after, "agent": hit.agent or None}
            sys.stdout.buffer.write(separator + msgspec.json.encode(facts | more | about))
            separator = b",\n"
    sys.stdout.buffer.write(b"\n]\n" if separator == b",\n" else b"[]\n")
    return separator == b",\n"


def _print_text(found: Iterable[tuple[Session, Iterable[Hit]]], short: dict[str, str], most: int | None) -> bool:
    room, gap = columns(), ""
    for session, session_hits in found:
        project = one_line(pretty(session.summary.project))
        project = fit(project, room // 4, keep_end=True) if room else project
        about = f"{local_time(session.ended)}  {project}  {one_line(session.summary.title)}"
        about = fit(about, room - len(short[session.id]) - 2) if room else about
        print(f"{gap}{paint(short[session.id], fg='yellow', bold=True)}  {paint(about, bold=True)}")
        gap, number = "\n", 0
        for number, hit in enumerate(session_hits, 1):
            if not most or number <= most:
                sys.stdout.write(_line(hit, room))
        if most and number > most:
            print(paint(f"  and {number - most:,} more; search with --session {short[session.id]} for all", dim=True))
    return bool(gap)


def _line(hit: Hit, room: int | None) -> str:
    label = f"  {'agent ' * bool(hit.agent) + hit.role:<14} "
    if not room:
        return f"{label}{one_line(hit.before + hit.match + hit.after)}\n"
    before, match, after = (printable(part).replace("\t", " ").replace("\n", " ") for part in hit[3:])
    room = max(room - len(label), 10)
    match = fit(match, room - 2)
    room -= width(match)
    before = fit(before.lstrip(), max(room // 3, room - width(after), 1), keep_end=True)
    after = fit(after, room - width(before)) if room > width(before) else ""
    return f"{paint(label, dim=True)}{before}{paint(match, fg='red', bold=True)}{after}\n"
