"""What several commands take from the user: the sessions to work on, and common flags."""

import functools
from collections.abc import Callable, Collection
from typing import Any

import click

from archive.cli.output import progress, report
from archive.cli.prompts import ask_secret, is_interactive
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.recall.selection import Selection, Session, select, select_ids
from archive.system.dirs import Dirs
from archive.units import parse_moment

Command = Callable[..., Any]

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = click.option("-y", "--yes", is_flag=True, help="Act without asking.")


def epilog(*examples: str, failure: str = "failed") -> str:
    """Click leaves the lines of a paragraph that begins with \\b as they are."""
    lines = "\n".join(f"  archive {example}" for example in examples)
    return f"\b\nExamples:\n{lines}\n\nExit status: 0 done, 1 {failure}, 2 wrong usage, 130 interrupted."


def open_context() -> Context:
    return Context(Dirs.from_environment(), ask_secret if is_interactive() else None)


def _complete_id(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """From the manifest alone, for reading the settings would be felt."""
    from archive.store.manifest import known_sessions

    return [each for each in known_sessions(Dirs.from_environment().state) if each.startswith(typed.lower())]


def selectors(*, ids_by_option: bool = False) -> Callable[[Command], Command]:
    """The options that choose sessions. The command receives them as `selection`."""
    parameters = [
        click.option("--project", metavar="DIR", help="Sessions started in or under this folder."),
        click.option("--since", metavar="WHEN", help="Sessions active since a date, or for an age such as 7d."),
        click.option("--until", metavar="WHEN", help="Sessions begun by a date, or by an age ago."),
        click.option("--branch", metavar="NAME", help="Sessions on this git branch."),
        click.option("--file", metavar="PATH", help="Sessions that read or changed a path that ends so."),
        click.option("--all", "everything", is_flag=True, help="Every session."),
    ]
    if ids_by_option:
        naming = click.option(
            "--session", "ids", metavar="ID", multiple=True, shell_complete=_complete_id, help="This one."
        )
    else:
        naming = click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=_complete_id)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_selection(**given: Any) -> Any:
            since, until = given.pop("since"), given.pop("until")
            selection = Selection(
                ids=given.pop("ids"),
                since=None if since is None else parse_moment(since),
                until=None if until is None else parse_moment(until, end_of_day=True),
                **{name: given.pop(name) for name in ("everything", "project", "branch", "file")},
            )
            if "" in (selection.project, selection.branch, selection.file):
                raise UsageError("A selector was given an empty value.", "Is a shell variable unset?")
            if selection.since and selection.until and selection.since > selection.until:
                raise UsageError("--since is later than --until.", "Swap them.")
            return command(selection=selection, **given)

        decorated: Command = with_selection
        for parameter in reversed([naming, *parameters]):
            decorated = parameter(decorated)
        return decorated

    return decorate


def selected(context: Context, selection: Selection) -> tuple[list[Session], int]:
    """The sessions, and the exit status that those which cannot be read call for. They are named here."""
    with progress("Indexing") as update:
        sessions, failures = select(context, selection, update)
    return sessions, report(failures)


def _insist(selection: Selection) -> None:
    if not selection:
        raise UsageError("Which sessions?", "Give an id from `archive list`, a selector such as --project, or --all.")


_NO_MATCH = ArchiveError("No archived session matches.", "See what there is with `archive list`.")


def required(context: Context, selection: Selection) -> tuple[list[Session], int]:
    """As `selected`, for a command that must be told which sessions and must find some."""
    _insist(selection)
    sessions, status = selected(context, selection)
    if not sessions and not status and (selection.has_filter or selection.ids):
        raise _NO_MATCH
    return sessions, status


def required_ids(context: Context, selection: Selection, also: Collection[str] = ()) -> list[str]:
    _insist(selection)
    if sessions := select_ids(context, selection, also):
        return sessions
    raise _NO_MATCH
