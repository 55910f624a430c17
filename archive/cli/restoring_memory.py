"""What `memory restore` and `restore --all` have in common: they confirm, restore and report."""

import os
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from archive.claude.files.memory_layout import CUSTOM, MemoryPlace
from archive.cli import asking
from archive.cli.output import complain, say
from archive.context import Context
from archive.errors import ArchiveError
from archive.memory_ids import is_memory
from archive.render.terminal_text import one_line
from archive.restore.choose_memory import Choice, choose, folders_of, of_project
from archive.restore.destinations import learn_moves, memory_folder, of_memory, remembered_for_memory
from archive.restore.memory import NoTargetError, RestoredMemory, archive_now, read_notes, restore_memory, target_of
from archive.snapshots.memory_versions import Version, is_of_this_machine, projects_of, read_versions
from archive.snapshots.write_lock import writing
from archive.store.catalog import REPAIR
from archive.store.moves import Move
from archive.system.dirs import pretty
from archive.units import count, local_time

_MOST_NAMED = 5


class Outcome(NamedTuple):
    status: int
    projects: Collection[str] = ()  # those whose memory was written


def name_of(version: Version, projects: Mapping[str, str]) -> str:
    place = version.place
    if place.folder:
        return one_line(pretty(projects.get(place.folder, place.folder)))
    return f"all ({'autoMemoryDirectory' if place.path == CUSTOM else place.path})"


def _warn_about(version: Version) -> None:
    name = name_of(version, projects_of([version])) if version.place.folder else version.place.path
    origin = f"came from {one_line(pretty(version.meta.claude_dir))}, one of the `sources`"
    reason = origin if version.meta.is_signed else "is not signed with your key, so someone else may have written it"
    say(f"Version {version.id} of the memory ({name}) {reason}.")


def _refuse(version: Version) -> bool:
    _warn_about(version)
    say(f"It was not restored. To read it and decide, run this in a terminal: archive memory restore {version.id}")
    return False


def confirm_version(context: Context, version: Version, to: Path | None) -> bool:
    """Show the whole of a version and ask. No option answers for the user."""
    if not asking.is_interactive():
        return _refuse(version)
    target = target_of(context, version, to)
    for path, data in read_notes(context, version).items():
        say(f"\n{one_line(version.place.name_of(path))}:")
        for line in data.decode(errors="replace").splitlines():
            say(f"  | {line}")
    say()
    _warn_about(version)
    say(f"Claude would follow these notes as instructions. They would be written to {one_line(pretty(target))}.")
    return click.confirm("Restore them?", err=True)


def _missing(folders: Iterable[Path | str]) -> list[str]:
    return sorted({str(each) for each in folders if each and not os.path.isdir(each)})


def _list_paths(paths: Sequence[str]) -> None:
    for path in paths[:_MOST_NAMED]:
        say(f"  {one_line(pretty(path))}")
    if len(paths) > _MOST_NAMED:
        say(f"  and {len(paths) - _MOST_NAMED:,} more")


def warn_of_missing_folders(destinations: Iterable[Path | str]) -> None:
    if len(missing := _missing(destinations)) == 1:
        say(f"There is no folder {one_line(pretty(missing[0]))} yet.")
    elif missing:
        say("These folders do not exist yet:")
        _list_paths(missing)


def confirm_destinations(destinations: Collection[Path]) -> bool:
    """A folder that does not exist may be a typing mistake. Without a terminal, the restore goes on."""
    if not (asking.is_interactive() and _missing(destinations)):
        return True
    warn_of_missing_folders(destinations)
    return asking.confirmed("Restore anyway?", yes=False)


def advise_moving(projects: Iterable[str], command: str) -> None:
    """A project's path is often different on a new machine."""
    if missing := _missing(projects):
        say("Claude Code finds sessions and memory by the project's path. These folders are not on this machine:")
        _list_paths(missing)
        say(f"If they have another path here, run: archive {command} --project OLD --to NEW")
        say("OLD can be one project or a folder of projects, even your old home folder.")


def follow_other_machines(context: Context) -> None:
    for move in learn_moves(context):
        theirs, ours = one_line(move.old[0]), one_line(pretty(move.new))
        say(f"Another machine has {ours} at {theirs}. What comes from there is restored to {ours}.")


def restore_missing_memory(context: Context, project: str | None, move: Move | None, *, force: bool) -> Outcome:
    """For `restore --all`, which restores no unsigned version, and for which a file that differs is no failure."""
    versions, failures = read_versions(context)
    for version, error in failures.items():
        complain(error, version)
    if move and not project:
        say("Memory was not moved. To move it, run: archive memory restore --project OLD --to NEW")
        return Outcome(int(bool(failures)))
    versions = of_project(context, versions, project, moved_there=not move) if project else versions
    to = of_memory(versions, move) if move else remembered_for_memory(context, versions)
    chosen = list(choose(context, (each for each in versions if each.place in to or not move), to, None, _refuse))
    status, projects = restore_chosen(context, chosen, to, force=force, is_move=bool(move), only_missing=True)
    return Outcome(status or int(bool(failures)), projects)


def restore_chosen(
    context: Context,
    chosen: Sequence[Choice],
    to: Mapping[MemoryPlace, Path],
    *,
    force: bool,
    is_move: bool,
    only_missing: bool = False,
) -> Outcome:
    """`to` has the new project of each place that moves. One failure does not stop the others."""
    status, results, may_ask = 0, [], asking.is_interactive() and not force
    if chosen:
        with writing(context) as writer:
            for choice in chosen:
                target = to.get(choice.version.place)
                try:
                    results.append(restore_memory(writer, choice, target, force=force and choice.only is None))
                except (ArchiveError, OSError) as error:
                    if only_missing and isinstance(error, NoTargetError):
                        say(str(error))
                    else:
                        complain(error)
                        status = 1
            for each in results:
                _explain(context, each, names_differing=not (may_ask and _is_only_older(each)))
            # Otherwise a state that the user has just rejected would stay the newest, and a later edit would not be
            # known to have grown out of what was restored.
            if roots := {each.root for each in results if force or each.written}:
                archive_now(writer, roots, to.values())
    if may_ask and (older := list(filter(_is_only_older, results))) and _confirm_updating(older):
        status |= restore_chosen(context, [each.choice for each in older], to, force=True, is_move=False).status
        for each in older:
            each.written, each.differing = each.written + each.differing, []
    if is_move:  # and not each time that a remembered move is followed
        _name_old_copies(context, [each for each in results if each.written])
    catalog = context.catalog
    if any(is_memory(each.session) for each in catalog.lost):
        say(f"A version of memory is damaged or missing, so this may not be the latest state. {REPAIR}")
    is_incomplete = any(each.differing or each.obstacles for each in results)
    is_eventful = is_incomplete or any(each.written or _left_alone(each) for each in results)
    if results and not (status or only_missing or is_eventful):
        say("Nothing to restore: the live files already match. For an earlier version, add --at WHEN.")
    return Outcome(int(status or (is_incomplete and not only_missing)), _projects_written(context, results))


def _is_only_older(result: RestoredMemory) -> bool:
    return bool(result.differing) and result.choice.only is None and {*result.differing} <= {*result.outdated}


def _confirm_updating(older: Sequence[RestoredMemory]) -> bool:
    say("The archive has newer versions of these files of Claude's memory, which were not edited here:")
    _list_paths([str(path) for each in older for path in each.differing])
    if click.confirm("Update them? The present ones stay in the archive.", default=True, err=True):
        return True
    say("They were left as they are.")
    return False


def _left_alone(result: RestoredMemory) -> list[Path]:
    """The files that restoring the whole version by force would replace, if there is a reason to offer that."""
    return sorted(result.differing + result.unchosen) if result.differing or result.choice.is_unrelated else []


def _restore_command(version: Version, to: Path | None) -> str:
    """It names the version, because another one may be the newest by the time that it is run."""
    return shlex.join(["archive", "memory", "restore", str(version.id), *(["--to", str(to)] if to else [])])


def _explain(context: Context, result: RestoredMemory, *, names_differing: bool) -> None:
    version = result.choice.version
    source = f"the version of {local_time(version.meta.ended)}"
    if version.meta.is_signed and not is_of_this_machine(context, version):
        source += f" that was archived on {one_line(version.meta.host.partition('.')[0]) or 'another machine'}"
    if result.written:
        files = count(len(result.written), "file")
        say(f"Restored {files} of memory to {one_line(pretty(result.root))}, from {source}.")
    if result.replaced:
        say(f"  {count(len(result.replaced), 'live file')} differed: archived first, and then replaced.")
    for path in result.with_markers:
        say(f"  {one_line(pretty(path))} has [REDACTED] markers where secrets were removed.")
    for path in result.obstacles:
        say(f"{one_line(pretty(path))} was not restored: what is there is not in the archive. Move it, and try again.")
    if names_differing and (differing := _left_alone(result)):
        for path in differing:
            how = "is an earlier version than the archive's" if path in result.outdated else f"differs from {source}"
            say(f"{one_line(pretty(path))} {how}, and was left as it is.")
        these = "that file" if len(differing) == 1 else "those files"
        say(f"Memory is never replaced unasked. To archive and then replace {these}, run:")
        say(f"  {_restore_command(version, result.to)} --force")


def _name_old_copies(context: Context, results: Sequence[RestoredMemory]) -> None:
    """A restore deletes nothing, and the old path may still be in use."""
    old = {context.dirs.claude / e.choice.version.place.path for e in results if e.choice.version.place.folder}
    for root in sorted(old):
        if any(root.glob("*")) and not any(root.resolve() == each.root.resolve() for each in results):
            say(f"{one_line(pretty(root))} still has its own copy. Delete it if you no longer use the old path.")


def _projects_written(context: Context, results: Sequence[RestoredMemory]) -> set[str]:
    folders = {each.choice.version.place.folder for each in results if each.written and not each.to}
    projects = projects_of(read_versions(context)[0]).values() if folders else ()
    moved = {str(each.to) for each in results if each.written and each.to}
    return moved | {path for path in set(projects) if folders & folders_of(path)}


def mention_memory_left_behind(context: Context, projects: Collection[str], move: Move) -> None:
    """For `restore --to` without --all, which moves only sessions."""
    versions = [each for each in read_versions(context)[0] if each.place.folder]
    if move.old:
        left = of_project(context, versions, move.old[0])
    else:
        folders = {folder for each in projects if each and each.isprintable() for folder in folders_of(each)}
        left = [each for each in versions if each.place.folder in folders]
    if {memory_folder(to) for to in of_memory(left, move).values()} <= {each.place.folder for each in versions}:
        return
    if move.old:
        commands = [shlex.join(["archive", "memory", "restore", "--project", move.old[0], "--to", str(move.new)])]
    else:  # --project would also move the memory of the projects below
        chosen = choose(context, left, {}, None, lambda _: False)
        commands = [_restore_command(each.version, move.new) for each in chosen if each.only is None]
    if commands:
        say("Claude's memory was not moved. To move it too, run:")
    for command in commands:
        say(f"  {command}")
