"""What `memory restore` and `restore --all` have in common: they confirm, restore and report."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import click

from archive.claude.files.memory_layout import CUSTOM
from archive.cli import asking
from archive.cli.output import complain, say
from archive.context import Context
from archive.errors import ArchiveError
from archive.memory_ids import is_memory
from archive.render.terminal_text import one_line
from archive.restore.choose_memory import Choice, choose, folders_of, of_project
from archive.restore.memory import NoTargetError, RestoredMemory, archive_now, read_notes, restore_memory, target_of
from archive.snapshots.memory_versions import Version, projects_of, read_versions
from archive.snapshots.write_lock import writing
from archive.store.catalog import REPAIR
from archive.system.dirs import pretty
from archive.units import count, local_time

_MOST_NAMED = 5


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


def restore_missing_memory(context: Context, project: str | None, to: Path | None, *, force: bool) -> int:
    """For `restore --all`, which asks nothing, and for which a file that differs is no failure."""
    versions, failures = read_versions(context)
    for version, error in failures.items():
        complain(error, version)
    versions = of_project(context, versions, project, nested=not to) if project else versions
    if to and (not project or len({each.place.folder for each in versions}) > 1):
        if versions:
            say("Memory was not moved. To move it, run: archive memory restore --project OLD --to NEW")
        return int(bool(failures))
    chosen = list(choose(context, versions, None, _refuse))
    return restore_chosen(context, chosen, to, force=force, only_missing=True) or int(bool(failures))


def restore_chosen(
    context: Context, chosen: Sequence[Choice], to: Path | None, *, force: bool, only_missing: bool = False
) -> int:
    """One failure does not stop the others. Returns the exit status."""
    status, results = 0, []
    if chosen:
        with writing(context) as writer:
            for choice in chosen:
                try:
                    results.append(restore_memory(writer, choice, to, force=force and choice.only is None))
                except (ArchiveError, OSError) as error:
                    if only_missing and isinstance(error, NoTargetError):
                        say(str(error))
                    else:
                        complain(error)
                        status = 1
            for each in results:
                _explain(each)
            # Otherwise a state that the user has just rejected would stay the newest, and a later edit would not be
            # known to have grown out of what was restored.
            if roots := {each.root for each in results if force or each.written}:
                archive_now(writer, roots)
    if to:
        _name_old_copies(context, results)
    else:
        _name_absent_projects(context, results, "restore --all" if only_missing else "memory restore")
    catalog = context.catalog
    if any(is_memory(each.session) for each in catalog.lost):
        say(f"A version of memory is damaged or missing, so this may not be the latest state. {REPAIR}")
    if differs := any(each.differing for each in results):
        again = "Run `archive memory restore --force`" if only_missing else "Add --force"
        say(f"{again} to replace the files that differ. They are archived first.")
    is_incomplete = differs or any(each.obstacles for each in results)
    if results and not (status or only_missing or is_incomplete or any(each.written for each in results)):
        say("Nothing to restore: the live files already match. For an earlier version, add --at WHEN.")
    return int(status or (is_incomplete and not only_missing))


def _explain(result: RestoredMemory) -> None:
    version = result.choice.version
    if result.written:
        files, date = count(len(result.written), "file"), local_time(version.meta.ended)
        say(f"Restored {files} of memory to {one_line(pretty(result.root))}, from the version of {date}.")
    if result.replaced:
        say(f"  {count(len(result.replaced), 'live file')} differed: archived first, and then replaced.")
    for path in result.with_markers:
        say(f"  {one_line(pretty(path))} has [REDACTED] markers where secrets were removed.")
    for path in result.differing:
        say(f"{one_line(pretty(path))} differs from the archived version, and was left as it is.")
    for path in result.obstacles:
        say(f"{one_line(pretty(path))} was not restored: what is there is not in the archive. Move it, and try again.")
    if result.choice.is_unrelated:
        say(f"Another machine has its own versions of files in {one_line(pretty(result.root))}. To use those:")
        say(f"  archive memory restore {version.id} --force")


def _name_old_copies(context: Context, results: Sequence[RestoredMemory]) -> None:
    """A restore deletes nothing, and the old path may still be in use."""
    old = {context.dirs.claude / e.choice.version.place.path for e in results if e.choice.version.place.folder}
    for root in sorted(old):
        if any(root.glob("*")) and not any(root.resolve() == each.root.resolve() for each in results):
            say(f"{one_line(pretty(root))} still has its own copy. Delete it if you no longer use the old path.")


def _name_absent_projects(context: Context, results: Sequence[RestoredMemory], command: str) -> None:
    """Claude finds memory by the project's path, which is often different on a new machine."""
    folders = {each.choice.version.place.folder for each in results if each.written}
    projects = projects_of(read_versions(context)[0]) if folders else {}
    absent = sorted(path for path in set(projects.values()) if not os.path.isdir(path) and folders & folders_of(path))
    if not absent:
        return
    say("Claude finds a project's memory by its path, and these folders are not on this machine:")
    for path in absent[:_MOST_NAMED]:
        say(f"  {one_line(path)}")
    if len(absent) > _MOST_NAMED:
        say(f"  and {len(absent) - _MOST_NAMED:,} more, which `archive memory` lists")
    say(f"For a project that has another path here, run: archive {command} --project OLD --to NEW")


def mention_memory_left_behind(context: Context, projects: Collection[str], to: Path) -> None:
    """For `restore --to`, which moves only sessions."""
    versions = [each for each in read_versions(context)[0] if each.place.folder]
    if of_project(context, versions, str(to), nested=False):
        return
    for project in sorted(projects):
        if project and project.isprintable() and of_project(context, versions, project, nested=False):
            say("Claude's memory of the project was not moved. To move it too, run:")
            say(f"  {shlex.join(['archive', 'memory', 'restore', '--project', project, '--to', str(to)])}")
