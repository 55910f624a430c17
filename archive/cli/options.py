"""Options that several commands share, above all those that choose the sessions to work on."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import click

from archive.cli.asking import ask_secret, is_interactive
from archive.cli.output import is_run_by_claude, progress, report, say
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.recall.selectors import Selection, parse_commit, parse_pull_request
from archive.system.dirs import Dirs
from archive.units import parse_moment

if TYPE_CHECKING:  # the index is slow to import, and `sync` and `status` do not need it
    from archive.recall.selection import Matches, Session

Command = Callable[..., Any]

_SELECTORS = ("ids", "everything", "since", "until", "project", "branch", "file", "commit", "pr")
_REMOVING = ("forget", "prune")
_WITH_MEMORY = ("prune", "search")  # forget and redact have their own rules: see maintenance/select_memory.py

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")


def epilog(*examples: str, failure: str = "failed") -> str:
    """Click does not rewrap a paragraph that starts with \\b."""
    lines = "\n".join(f"  archive {example}" for example in examples)
    return f"\b\nExamples:\n{lines}\n\nExit status: 0 done, 1 {failure}, 2 wrong usage, 130 interrupted."


def open_context() -> Context:
    """When Claude runs a command, nobody is there to type a passphrase or to answer a password manager."""
    unattended = is_run_by_claude()
    ask = ask_secret if is_interactive() and not unattended else None
    return Context(Dirs.from_environment(), ask, unattended=unattended)


def _complete_id(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Uses only the manifest, because reading the settings would make completion noticeably slow."""
    from archive.store.manifest import known_sessions

    return [each for each in known_sessions(Dirs.from_environment().state) if each.startswith(typed.lower())]


def _selection(
    ids: Sequence[str], everything: bool, since: str | None, until: str | None, **named: str | None
) -> Selection:
    if "" in named.values():
        raise UsageError("A selector was given an empty value.", "Check whether a shell variable is unset.")
    command = click.get_current_context().command.name
    selection = Selection(
        ids=ids,
        everything=everything,
        since=None if since is None else parse_moment(since),
        until=None if until is None else parse_moment(until, end_of_day=True),
        project=named["project"],
        branch=named["branch"],
        file=named["file"],
        commit=named["commit"] and parse_commit(named["commit"]),
        pr=named["pr"] and parse_pull_request(named["pr"]),
        memory=command in _WITH_MEMORY,
        is_widened=command not in _REMOVING,
    )
    if selection.since and selection.until and selection.since > selection.until:
        raise UsageError("--since is later than --until.", "Swap them.")
    return selection


def selectors(*, ids_by_option: bool = False) -> Callable[[Command], Command]:
    """The options that choose sessions. The command receives them as `selection`."""
    parameters = [
        click.option("--project", metavar="DIR", help="Only sessions in or under this folder, in any git worktree."),
        click.option("--since", metavar="WHEN", help="Only sessions active since this date or age (2026-03-31, 7d)."),
        click.option("--until", metavar="WHEN", help="Only sessions started before this date or age."),
        click.option("--branch", metavar="NAME", help="Only sessions on this git branch."),
        click.option(
            "--file",
            metavar="PATH",
            help="Only sessions that read or changed this file. The end of the path is enough.",
        ),
        click.option("--commit", metavar="HASH", help="Only sessions that made this commit."),
        click.option("--pr", metavar="NUMBER", help="Only sessions that opened or linked this pull request."),
        click.option("--all", "everything", is_flag=True, help="All sessions."),
    ]
    if ids_by_option:
        naming = click.option(
            "--session", "ids", metavar="ID", multiple=True, shell_complete=_complete_id, help="Only this session."
        )
    else:
        naming = click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=_complete_id)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_selection(**given: Any) -> Any:
            selection = _selection(**{name: given.pop(name) for name in _SELECTORS})
            return command(selection=selection, **given)

        decorated: Command = with_selection
        for parameter in reversed([naming, *parameters]):
            decorated = parameter(decorated)
        return decorated

    return decorate


def selected(context: Context, selection: Selection, limit: int | None = None) -> tuple[list["Session"], int]:
    """The sessions, and an exit status. Sessions that cannot be read are reported here, and make that status 1."""
    from archive.recall.selection import select

    with progress("Indexing") as update:
        sessions, failures = select(context, selection, update, limit)
    return sessions, report(failures)


def matches(context: Context, selection: Selection) -> "Matches":
    """For commands that go on to query the index. They report `index.failures` when they are done."""
    from archive.recall.index import Index
    from archive.recall.selection import Matches

    with progress("Indexing") as update:
        return Matches(context, selection, Index(context, update))


def required(context: Context, selection: Selection) -> tuple[list["Session"], int]:
    """Like `selected`, for a command that must be told which sessions to take, and must find some."""
    _insist(selection)
    sessions, status = selected(context, selection)
    if not sessions and not status and (selection.has_filter or selection.ids):
        raise no_match(context, selection)
    return sessions, status


def required_ids(context: Context, selection: Selection, also: Collection[str] = ()) -> list[str]:
    from archive.recall.selection import select_ids

    _insist(selection)
    with progress("Indexing") as update:
        sessions = select_ids(context, selection, also, update)
    if not sessions:
        raise no_match(context, selection)
    return sessions


def no_match(context: Context, selection: Selection) -> ArchiveError:
    from archive.recall.selection import select
    from archive.recall.suggestions import suggest

    if not selection.has_filter:
        return ArchiveError("The archive has no sessions yet.", "Run `archive sync` to archive those that exist now.")
    if nearest := suggest(selection, select(context, Selection())[0]):
        return ArchiveError(
            "No archived session matches.", "Did you mean:" + "".join(f"\n         {each}" for each in nearest)
        )
    return ArchiveError("No archived session matches.", "Run `archive list` to see all sessions.")


def say_why_none(context: Context, selection: Selection) -> None:
    """For commands to which an empty result is no failure."""
    say(str(no_match(context, selection)).replace("\n       ", "\n"))


def _insist(selection: Selection) -> None:
    if not selection:
        remedy = "Give an id from `archive list`, a selector such as --project, or --all."
        raise UsageError("No session was chosen.", remedy)


def at_least_one(_context: click.Context, _option: click.Parameter, number: int | None) -> int | None:
    """A callback in place of `click.IntRange`, which adds "[x>=1]" to the help."""
    if number is not None and number < 1:
        raise click.BadParameter("It must be 1 or more.")
    return number
