import textwrap

import click

from archive.cli import options
from archive.cli.output import columns, print_json, report, say
from archive.cli.restoring_memory import (
    advise_moving,
    confirm_destinations,
    confirm_version,
    follow_other_machines,
    name_of,
    restore_chosen,
    warn_of_missing_folders,
)
from archive.cli.tables import print_table, table_lines
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.recall.selection import resolve
from archive.render.terminal_text import one_line
from archive.restore.choose_memory import Choice, choose, needs_confirmation, of_project, originals
from archive.restore.destinations import of_memory, remembered_for_memory
from archive.snapshots.memory_versions import Version, changes_in, projects_of, read_versions
from archive.store.moves import Move
from archive.system.dirs import pretty
from archive.units import count, local_time, parse_moment, utc_time

_MOST_NAMED = 3
_WIDE = 120  # columns that a terminal needs to show the changes beside the project
_SEE_LIST = "See what there is with `archive memory`."

_project = click.option("--project", metavar="DIR", help="Only the memory of this project, and of those under it.")


@click.group(
    invoke_without_command=True,
    epilog=options.epilog("memory", "memory --project .", "memory restore", "memory restore --project . --at 7d"),
)
@_project
@options.as_json
@click.pass_context
def command(ctx: click.Context, project: str | None, as_json: bool) -> int | None:
    """List the archived versions of Claude's memory, or restore one.

    Memory is each project's memory folder, your CLAUDE.md, agent-memory, and the folder that
    autoMemoryDirectory names. To read a version, run `archive show VERSION`.
    """
    if not ctx.invoked_subcommand:
        return _list(project, as_json)
    if project is not None or as_json:
        raise UsageError("The options come after the subcommand.", f"Run `archive memory {ctx.invoked_subcommand} …`.")
    return None


@command.command("list", epilog=options.epilog("memory list", "memory list --project ~/code/shop --json"))
@_project
@options.as_json
def list_command(project: str | None, as_json: bool) -> int:
    """List the versions, newest first, with what changed in each."""
    return _list(project, as_json)


def _list(project: str | None, as_json: bool) -> int:
    context = options.open_context()
    versions, failures = _versions(context, project, moved_there=True)
    moved = remembered_for_memory(context, versions)
    projects, rows, previous = projects_of(versions), [], dict[tuple[str, bool], Version]()
    for each in versions:
        series = each.id.series, each.meta.is_signed
        rows.append((each, changes_in(each, previous.get(series))))
        previous[series] = each
    projects |= {place.folder: str(to) for place, to in moved.items()}
    rows.sort(key=lambda row: row[0].date, reverse=True)
    if as_json:
        print_json([_facts(each, projects) | changes for each, changes in rows])
    elif rows:
        copies = originals(versions, moved)
        _print_versions(
            [
                (local_time(e.meta.ended), str(e.id), _machine(e), name_of(e, projects), _in_words(changes))
                for e, changes in rows
                if e.snapshot not in copies
            ]
        )
        if copies:
            say(f"Not shown: {count(len(copies), 'version')} with the same notes as a listed one. Add --json for all.")
    elif not failures:
        say("No memory of that project is archived." if project else "No memory is archived yet.")
    return report(failures)


def _print_versions(rows: list[tuple[str, ...]]) -> None:
    """On a narrow terminal, the changes get lines of their own."""
    head = "DATE", "VERSION", "MACHINE", "PROJECT", "CHANGES"
    if not (room := columns()) or room >= _WIDE:
        print_table(head, rows)
        return
    lines = table_lines(head[:-1], (row[:-1] for row in rows))
    print(next(lines), end="")
    for line, row in zip(lines, rows, strict=True):
        print(
            line
            + textwrap.fill(
                one_line(row[-1]), room, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
            )
        )


def _versions(
    context: Context, project: str | None, *, moved_there: bool
) -> tuple[list[Version], dict[str, Exception]]:
    if project == "":
        raise UsageError("--project was given an empty value.", "Check whether a shell variable is unset.")
    versions, failures = read_versions(context)
    return (of_project(context, versions, project, moved_there=moved_there) if project else versions), failures


def _facts(version: Version, projects: dict[str, str]) -> dict[str, object]:
    meta = version.meta
    return {
        "id": meta.id,
        "date": utc_time(meta.ended),
        "machine": meta.host,
        "claude_dir": meta.claude_dir,
        "path": version.place.path,
        "project": projects.get(version.place.folder),
        "signed": meta.is_signed,
        "bytes": meta.size,
        "files": list(version.hashes),
    }


def _machine(version: Version) -> str:
    if not version.meta.is_signed:
        return "unknown (not signed)"
    return version.meta.host.partition(".")[0] + " (source)" * version.meta.from_sources


def _in_words(changes: dict[str, list[str]]) -> str:
    def some(names: list[str]) -> str:
        more = len(names) - _MOST_NAMED
        return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)

    return "; ".join(f"{verb} {some(names)}" for verb, names in changes.items() if names) or "none"


@command.command(
    "restore",
    epilog=options.epilog(
        "memory restore",
        "memory restore --project . --at yesterday --force",
        "memory restore --project ~/old/shop --to ~/code/shop",
        failure="a file differs or could not be restored",
    ),
)
@click.argument("version_id", metavar="[VERSION]", required=False)
@_project
@click.option("--at", metavar="WHEN", help="Restore memory as it was at this date or age (2026-03-31, 7d).")
@click.option("--to", type=click.Path(file_okay=False), metavar="DIR", help="The folder that --project has moved to.")
@click.option("--force", is_flag=True, help="Replace live files that differ. They are archived first.")
def restore_command(version_id: str | None, project: str | None, at: str | None, to: str | None, force: bool) -> int:
    """Restore the newest version of all memory, or another version.

    Missing files are written, and no file is ever deleted. A version that was not signed with
    your key, or that came from one of the `sources`, is shown first and must be confirmed.
    """
    if version_id and (project or at):
        raise UsageError("A VERSION cannot be combined with --project or --at.", "Give one or the other.")
    if to == "":
        raise UsageError("--to was given an empty value.", "Check whether a shell variable is unset.")
    moment = None if at is None else parse_moment(at, end_of_day=True)
    move = Move.parse(project, to) if to else None
    context = options.open_context()
    if not move:
        follow_other_machines(context)
    versions, failures = _versions(context, project, moved_there=not move)
    remembered = remembered_for_memory(context, versions)
    if version_id:
        versions = [version := _named(context, versions, version_id, failures)]
        if move and not (version.place.folder or version.place.is_custom):
            raise UsageError(f"{version.place.path} belongs to no project, so it cannot be moved.", "Leave out --to.")
    elif move and not project:
        versions = [each for each in versions if each.place.folder]
        if len({each.place.folder for each in versions}) > 1:
            raise UsageError("The archive has the memory of several projects.", "Add --project with the old path.")
    status = 0 if version_id else report(failures)
    targets = of_memory(versions, move) if move else remembered
    if not (versions := [each for each in versions if each.place in targets or not move]):
        raise ArchiveError(f"No memory{f' of {pretty(project)}' if project else ''} is archived.", _SEE_LIST)
    if move and not confirm_destinations(targets.values()):
        return 1
    offered: list[Version] = []

    def confirm(version: Version) -> bool:
        offered.append(version)
        return confirm_version(context, version, targets.get(version.place))

    if version_id:
        chosen = [Choice(each) for each in versions if not needs_confirmation(context, each) or confirm(each)]
    else:
        chosen = list(choose(context, versions, targets, moment, confirm))
    if chosen:
        outcome = restore_chosen(context, chosen, targets, force=force, is_move=bool(move))
        if move:
            warn_of_missing_folders(outcome.projects)
        else:
            advise_moving(outcome.projects, "memory restore")
        return outcome.status or status
    if offered:
        return 1
    if moment and (first := min(each.meta.ended for each in versions)) > moment:
        raise ArchiveError(f"No version is that old. The first is from {local_time(first)}.", _SEE_LIST)
    raise ArchiveError(
        "That memory came from one of the `sources`, and is restored only by name.",
        "Find its version with `archive memory`, and run `archive memory restore VERSION`.",
    )


def _named(context: Context, versions: list[Version], typed: str, failures: dict[str, Exception]) -> Version:
    by_id = {str(each.id): each for each in versions}  # of two snapshots with one id, a signed one comes last
    if (name := resolve(context, typed, {*context.catalog.sessions})) in by_id:
        return by_id[name]
    raise failures.get(name) or UsageError(f"{name} is a session, not memory.", f"Run `archive restore {name}`.")
