import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import click
from msgspec.structs import replace

from archive.cli import options
from archive.cli.output import columns, encode_json, paint, report, say
from archive.cli.pager import page
from archive.cli.results import heading, hit_lines, short_ids
from archive.cli.tables import fit
from archive.errors import UsageError
from archive.memory_ids import is_memory
from archive.recall import exact_search
from archive.recall.excerpts import Hit
from archive.recall.ranking.query import Query
from archive.recall.ranking.search import rank
from archive.recall.secrets.resemblance import resembles_secret
from archive.recall.selection import Matches, Session
from archive.recall.selectors import Selection
from archive.units import count

# With these, the default output stays under 8,000 characters.
_SESSIONS = 10
_HITS = (3, 3, 3, 2)  # for the first session, the second, and so on; the last number is for all others
_HITS_IN_ONE_SESSION = 20
_LONGEST_NOTE = 60
_EXACT_HITS_ON_A_TERMINAL = 5

_DASH_HINT = "To search for text that starts with a dash, put -- before it:"


class _Found(NamedTuple):
    session: Session
    hits: Iterable[Hit]
    copies: Sequence[str] = ()
    lacks: Sequence[str] = ()  # for a weak match, the words that its hits do not have


class _SearchCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = [each for each in args if each.startswith("-")]
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            from shlex import quote

            text = next((each for each in typed if each.startswith(error.option_name)), error.option_name)
            example = f"archive search -- {quote(text)}"
            raise UsageError(error.format_message(), f"{_DASH_HINT}\n         {example}") from None


@click.command(
    cls=_SearchCommand,
    epilog=options.epilog(
        "search why did we drop the retry queue",
        "search --project . --since 30d '\"rate limit\" redis'",
        "search --exact -- --no-verify",
        "search --regex 'port \\d+'",
        failure="nothing found",
    ),
)
@click.argument("words", metavar="WORDS...", nargs=-1, required=True)
@options.selectors(ids_by_option=True)
@click.option("--exact", is_flag=True, help="Find every place that has exactly this text, ignoring case.")
@click.option("--regex", is_flag=True, help="Find every match of this regular expression, in Python's syntax.")
@click.option("--prompts", is_flag=True, help="Search only what you typed.")
@click.option(
    "-n",
    "--limit",
    type=int,
    callback=options.at_least_one,
    metavar="N",
    help="Show N sessions. Default: 10, or all with --exact and --regex.",
)
@options.as_json
def command(
    words: Sequence[str],
    selection: Selection,
    exact: bool,
    regex: bool,
    prompts: bool,
    limit: int | None,
    as_json: bool,
) -> int:
    """Find conversations from a few words or a question, best match first.

    This searches prompts, replies, commands, outputs, plans and subagents. The words can be in
    any order and form, and a session need not have them all. Put double quotes around a phrase
    that it must have. Each passage is shown with its turn number, for `archive show ID:TURN`.
    A weak match is marked, with the words that its passages lack.

    --exact and --regex list every match, newest session first.
    """
    if not (text := " ".join(words)) or not (exact or regex or text.strip()):
        raise UsageError("There is nothing to search for.", "Give a few words.")
    if exact and regex:
        raise UsageError("--exact and --regex cannot be combined.", "Choose one of them.")
    query = exact_search.Regex(text) if regex else exact_search.Literal(text) if exact else Query(text)
    if isinstance(query, Query) and not query.terms:  # symbols such as => or an emoji are not indexed as words
        query, limit = exact_search.Literal(text), limit or _SESSIONS
    context = options.open_context()
    matches = options.matches(context, replace(selection, memory=not prompts))
    if not selection.ids:  # the session that is asking knows what it said
        matches.listings = [each for each in matches.listings if each.id != os.environ.get("CLAUDE_CODE_SESSION_ID")]

    found: Iterator[_Found]
    has_more, most_hits, ranked = False, None, list[_Found]()
    if isinstance(query, Query):
        ranked, has_more = _ranked(matches, query, limit, prompts, in_one_session=len(selection.ids) == 1)
        found = iter(ranked)
    else:
        found = islice(_exact(matches, query, prompts), limit)
        if not (exact or regex):
            most_hits = _HITS[-1]
        elif columns() and not selection.ids:
            most_hits = _EXACT_HITS_ON_A_TERMINAL
    if first := next(found, None):
        found = chain([first], found)
    if as_json:
        sys.stdout.buffer.writelines(text.encode() for text in _as_json(found))
    elif first:
        page(_as_text(found, short_ids(context), most_hits, has_more, is_ranked=not (exact or regex)))
    if not first and not matches.listings and selection.has_filter:
        options.say_why_none(context, selection)
    elif not first:
        where = f" in the {count(len(matches.listings), 'selected session')}" if selection.has_filter else ""
        say(f"Nothing found{where}." + " To also search inside words, add --exact." * isinstance(query, Query))
    if not regex and (resembles_secret(text, was_found=bool(first)) or text in context.values):
        if first and (not isinstance(query, Query) or _shows_secret(text, ranked)):
            say("That looks like a secret, and the archive holds it. To remove it, run: archive redact --value -")
        else:
            say("That looks like a secret, and secrets are removed from the archive, so search cannot find them.")
        say("To see whether it leaked, and where, run: archive secrets --value -")
    return report(matches.index.failures) or int(not first)


def _ranked(
    matches: Matches, query: Query, limit: int | None, prompts: bool, *, in_one_session: bool
) -> tuple[list[_Found], bool]:
    ids, hits = {each.id for each in matches.listings}, (limit or _HITS_IN_ONE_SESSION,) if in_one_session else _HITS
    ranking = partial(rank, limit=limit or _SESSIONS, passages=hits[0], prompts=prompts, moves=matches.moves)
    results, has_more = matches.index.read(lambda tables: ranking(tables, query, ids))
    sessions = {each.id: each for each in matches.load([result.listing for result in results])}
    found = (
        _Found(
            sessions[result.listing.id], result.hits[: hits[min(number, len(hits) - 1)]], result.copies, result.missing
        )
        for number, result in enumerate(results)
        if result.listing.id in sessions
    )
    return list(found), has_more


def _shows_secret(text: str, ranked: Sequence[_Found]) -> bool:
    """A ranked hit may have only the other words of the query, or only the prefix of a key."""
    words = [word.strip("\"'") for word in text.split()]
    wanted = [word for word in words if resembles_secret(word, was_found=True)] or [" ".join(words)]
    passages = (hit.passage.text.decode(errors="replace") for each in ranked for hit in each.hits)
    return any(word in passage for passage in passages for word in wanted)


def _exact(matches: Matches, query: exact_search.Literal | exact_search.Regex, prompts: bool) -> Iterator[_Found]:
    for listing, hits in exact_search.search(matches.index, matches.listings, query, prompts=prompts):
        yield from (_Found(session, hits) for session in matches.load([listing]))


def _as_json(found: Iterable[_Found]) -> Iterator[str]:
    separator = "[\n"
    for session, hits, _, lacks in found:
        for passage, excerpt in hits:
            facts = {
                "id": session.id,
                "timestamp": passage.timestamp or None,
                "role": passage.role,
                "text": excerpt.text,
                "agent": passage.agent or None,
                "project": session.project,
                "title": session.summary.title,
                "turn": passage.turn,
                "weak": bool(lacks),
            }
            yield separator + encode_json(facts, indent=-1)
            separator = ",\n"
    yield "\n]\n" if separator == ",\n" else "[]\n"


def _as_text(
    found: Iterable[_Found], short: dict[str, str], most_hits: int | None, has_more: bool, *, is_ranked: bool
) -> Iterator[str]:
    room, first_place = columns(), ""
    for session, hits, copies, lacks in found:
        name, number = short[session.id], 0
        yield "\n" * bool(first_place) + heading(session, name, room)
        if lacks:
            yield _note(fit(f"  weak match, without: {', '.join(lacks)}", min(room or _LONGEST_NOTE, _LONGEST_NOTE)))
        for number, hit in enumerate(hits, 1):
            first_place = first_place or f"{name}:{hit.passage.turn}"
            if not most_hits or number <= most_hits:
                yield from hit_lines(hit, room, 2 if is_ranked else 1)
        if most_hits and number > most_hits:
            yield _note(f"  and {number - most_hits:,} more: add --session {name}")
        if copies:
            named = ", ".join(short[each] for each in copies[:1]) + ", …" * (len(copies) > 1)
            yield _note(
                f"  also in {count(len(copies), 'other version' if is_memory(session.id) else 'fork')}: {named}"
            )
    if is_ranked:
        yield "\n" + _note("More sessions match. To see them, add --limit N.") * has_more
        yield f"Read the first match: archive show {first_place}\n"


def _note(text: str) -> str:
    return paint(text, dim=True) + "\n"
