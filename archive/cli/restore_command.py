import os
import shlex
import shutil
import sys
from pathlib import Path

import click
from msgspec.structs import replace

from archive.claude.files.find_project import Projects
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import scan
from archive.cli import asking, options, restoring_memory
from archive.cli.output import progress, report, say
from archive.cli.results import short_ids
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.memory_ids import is_memory
from archive.recall.selection import Selection, select
from archive.render.terminal_text import one_line
from archive.restore.destinations import of_sessions, remembered_for_sessions
from archive.restore.sessions import restore
from archive.restore.write_files import Branch, Restored, RestoreJob, RestoreOptions
from archive.store.catalog import REPAIR
from archive.store.moves import Move
from archive.system.dirs import pretty
from archive.units import count, local_time

MOST_COMMANDS = 3


@click.command(
    epilog=options.epilog("restore", "restore 62914bde --resume", "restore 62914bde --to ~/code/shop", "restore --all")
)
@options.selectors()
@click.option(
    "--to", type=click.Path(file_okay=False), metavar="DIR", help="Put the session in this project, also if it is live."
)
@click.option("--resume", is_flag=True, help="Then go to the project and start `claude --resume`.")
@click.option("--force", is_flag=True, help="Replace a live transcript that differs. It is archived first.")
@click.option("--snapshot", metavar="HASH", default="", help="Restore this branch of a session that has several.")
def command(selection: Selection, to: str | None, resume: bool, force: bool, snapshot: str) -> int:
    """Put sessions back where Claude Code finds them, and print the command that resumes each.

    With no id, a terminal shows a list to pick from. A live transcript that is at least as
    complete is left alone, and only gets back the side files that it has lost.
    --all first fetches what is new from the mirror, and also restores the files of Claude's
    memory that are missing.
    With --project OLD --to NEW, what was in OLD/shop goes to NEW/shop.
    Together with --all, this machine remembers that for later restores.
    """
    context = options.open_context()
    if not selection and asking.is_interactive():
        from archive.cli.picker import pick

        selection = Selection(ids=[pick(context, "Restore").id])
    if selection.everything and context.settings.mirror:
        from archive.cli.mirroring import get_newest

        get_newest(context)
    takes_all = selection.everything and not selection.ids and not replace(selection, project=None).has_filter
    has_memory = takes_all and len(context.catalog.sessions) > len(context.catalog.conversations)
    if has_memory and not to:
        restoring_memory.follow_other_machines(context)
    is_empty = selection.everything and not selection.ids and not context.catalog.conversations
    ids = [] if is_empty else options.required_ids(context, selection)
    if memory := next(filter(is_memory, ids), None):
        raise UsageError(f"{memory} is memory, not a session.", f"Run `archive memory restore {memory}`.")
    if (resume or snapshot) and len(ids) != 1:
        raise UsageError(f"--{'resume' if resume else 'snapshot'} takes one session, not {len(ids)}.", "Give an id.")
    move = Move.parse(selection.project, to) if to else None
    targets = _targets(context, selection, ids, move) if move else remembered_for_sessions(context, ids)
    if move and not (move.old or selection.ids or _may_merge_projects(context, ids, move.new)):
        return 1
    if move and not restoring_memory.confirm_destinations({*targets.values()} or {move.new}):
        return 1
    if move and move.old and takes_all:
        context.moves.remember(move)
    with progress("Restoring") as update:
        done, failures = restore(context, ids, RestoreOptions(targets, force, snapshot), update)
    status = report(failures)
    _explain(context, done)
    is_repeated = any(job.live for job, _ in done) and not any(outcome.was_written for _, outcome in done)
    if selection.ids or not is_repeated:
        _mention_missing_transcripts(context, done)
    resumable = [job for job, outcome in done if outcome.was_written or job.live]
    projects = {_project(context, job) for job, outcome in done if outcome.was_written or job.was_moved}
    if has_memory:
        notes = restoring_memory.restore_missing_memory(context, selection.project, move, force=force)
        status, projects = status | notes.status, projects | {*notes.projects}
    elif move and resumable:
        restoring_memory.mention_memory_left_behind(context, {job.meta.project for job in resumable}, move)
    if not (done or status or has_memory):
        say("The archive is empty so far.")
    if not resume:
        _print_resume_commands(context, resumable)
    if move:
        restoring_memory.warn_of_missing_folders(projects)
    elif len(done) > 1 or has_memory:
        restoring_memory.advise_moving(projects, "restore --all")
    elif resumable and (project := _project(context, resumable[0])) and not os.path.isdir(project):
        remedy = "Resume it from any folder, or move it with --to DIR."
        say(f"Its folder, {one_line(project)}, is not on this machine. {remedy}")
    if resume and resumable:
        _resume(context, resumable[0])
    return status or int(resume or bool(selection.ids and not resumable))


def _targets(context: Context, selection: Selection, ids: list[str], move: Move) -> dict[str, Path]:
    if not (move.old and ids):
        return dict.fromkeys(ids, move.new)
    return dict.fromkeys(ids, move.new) | of_sessions(context, select(context, selection)[0], move)


def _may_merge_projects(context: Context, ids: list[str], to: Path) -> bool:
    """If the sessions come from several projects, the user has probably left out --project."""
    projects = {heads[0].meta.project for heads in context.catalog.describe_sessions(ids)[0].values()}
    if len(projects) < 2:
        return True
    cause = f"This would put the sessions of {count(len(projects), 'project')} into the one project {pretty(to)}."
    remedy = "To keep them apart, use --project OLD --to NEW."
    if asking.is_interactive():
        say(f"{cause} {remedy}")
        return asking.confirmed("Restore anyway?", yes=False)
    if any(each.folder != folder_name(str(to)) for each in scan(context.dirs.claude, set(ids)).sessions):
        raise UsageError(cause, f"{remedy} To move them all there, give their ids.")
    return True


def _project(context: Context, job: RestoreJob) -> str:
    """The records of a session that was moved earlier still name its old project."""
    if not job.to and job.live and job.live.folder != folder_name(job.meta.project):
        moved_to = Projects(context.dirs.claude, [job.live], follow_links=True).of_folder(job.live.folder)
        if folder_name(moved_to) == job.live.folder:
            return moved_to
    return str(job.to or job.meta.project)


def _resume_folder(context: Context, job: RestoreJob) -> str:
    """Where to resume, or "" if that folder is not on this machine. Any other folder works too."""
    project = _project(context, job)
    return project if project.isprintable() and os.path.isabs(project) and os.path.isdir(project) else ""


def _print_resume_commands(context: Context, jobs: list[RestoreJob]) -> None:
    if len(jobs) > MOST_COMMANDS:
        say("To pick a session, run this in its project's folder:")
        print("claude --resume")
    else:
        for job in jobs:
            project = _resume_folder(context, job)
            print(f"cd {shlex.quote(project)} && " * bool(project) + f"claude --resume {job.meta.id}")


def _explain(context: Context, done: list[tuple[RestoreJob, Restored]]) -> None:
    lost = {each.session for each in context.catalog.lost}
    for job, outcome in done:
        if (session := job.meta.id) in lost:
            say(f"A snapshot of {session} is damaged or missing, so this may not be its latest state. {REPAIR}")
        if outcome.diverging:
            say(f"Session {session} has several branches. Chose {outcome.branch.hash}, {_about(outcome.branch)}.")
            for other in outcome.diverging:
                say(f"For the one {_about(other)}:")
                say(f"  archive restore {session} --snapshot {other.hash} --force")
    written = sum(outcome.was_written for _, outcome in done)
    live = sum(bool(job.live) and not outcome.was_written for job, outcome in done)
    if written:
        say(f"Restored {count(written, 'session')} to {pretty(context.dirs.claude)}.")
    moved = [job.to for job, outcome in done if job.to and job.was_moved and not outcome.was_written]
    if stayed := live - len(moved):
        say(f"{count(stayed, 'session')} {'is' if stayed == 1 else 'are'} already in Claude Code's folder.")
    if moved:
        where = f"the project {pretty(moved[0])}" if len({*moved}) == 1 else f"{len({*moved}):,} projects"
        say(f"Moved {count(len(moved), 'live session')} to {one_line(where)}.")


def _mention_missing_transcripts(context: Context, done: list[tuple[RestoreJob, Restored]]) -> None:
    if bare := [job.meta.id for job, outcome in done if not (outcome.was_written or job.live)]:
        first = short_ids(context).get(bare[0], bare[0])
        read = f"Read it with `archive show {first}`." if len(bare) == 1 else "`archive list` marks them."
        say(f"{count(len(bare), 'session')} had no transcript to restore, and cannot be resumed. {read}")


def _about(branch: Branch) -> str:
    meta = branch.head.meta
    active = f"last active {local_time(meta.ended)} in {pretty(meta.project) or 'no project'}"
    when = "set aside earlier" if branch.is_set_aside else active
    unsigned = "" if meta.is_signed else " (not signed with your key)"
    return f"with {count(branch.entry.conversation_records, 'record')}, {when}{unsigned}"


def _resume(context: Context, job: RestoreJob) -> None:
    session = job.meta.id
    if not (program := shutil.which("claude")):
        raise ArchiveError("`claude` is not on PATH.", f"The session is restored. Run `claude --resume {session}`.")
    program = os.path.abspath(program)
    if project := _resume_folder(context, job):
        os.chdir(project)
        os.environ["PWD"] = project
    sys.stdout.flush()
    os.execv(program, ["claude", "--resume", session])
