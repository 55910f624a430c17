import click

from archive.cli import options
from archive.cli.output import print_json, report
from archive.cli.pager import page
from archive.cli.tables import table_lines
from archive.recall.selectors import Selection
from archive.recall.stats import GROUPINGS, Total, totals
from archive.system.dirs import pretty

_COUNTS = ("input", "output", "cache_read", "cache_write")


@click.command(epilog=options.epilog("stats", "stats --by day --since 30d", "stats --by model --project . --json"))
@options.selectors()
@click.option("--by", type=click.Choice(GROUPINGS, False), default="month", help="What each row is. Default: month.")
@options.as_json
def command(selection: Selection, by: str, as_json: bool) -> int:
    """Count sessions and tokens, including those of sessions that Claude Code has deleted.

    Each reply is counted once, even if forks hold copies of it. A session is counted in every
    row in which it has a reply.
    """
    context = options.open_context()
    matches = options.matches(context, selection)
    groups = totals(matches, selection, by)
    if as_json:
        print_json([{"key": key, **_numbers(total)} for key, total in groups.items()])
    elif groups:
        everything = Total({session for total in groups.values() for session in total.sessions})
        for total in groups.values():
            everything.add(total)
        rows = [*((pretty(key) or "unknown", total) for key, total in groups.items()), ("Total", everything)]
        head = [by.upper(), "SESSIONS", *(name.upper().replace("_", " ") for name in _COUNTS)]
        cells = ([key, *map(_rounded, _numbers(total).values())] for key, total in rows)
        page(table_lines(head, cells, right=head[1:]))
    if not groups:
        options.say_why_none(context, selection)
    return report(matches.index.failures)


def _numbers(total: Total) -> dict[str, int]:
    return {"sessions": len(total.sessions), **{name: getattr(total, name) for name in _COUNTS}}


def _rounded(number: int) -> str:
    return f"{number:,}" if number < 1_000_000 else f"{number / 1_000_000:,.1f} M"
