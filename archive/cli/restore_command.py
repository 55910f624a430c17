import os
import shlex
import shutil
import sys
from pathlib import Path

import click
from msgspec.structs import replace

from archive.cli import asking, options
from archive.cli.output import progress, report, say
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.memory_ids import is_memory
from archive.recall.selection import Selection
from archive.render.terminal_text import one_line
from archive.restore.sessions import restore
from archive.restore.write_files import Branch, Restored, RestoreJob, RestoreOptions
from archive.store.catalog import REPAIR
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
    --all also restores the files of Claude's memory that are missing.
    """
    context = options.open_context()
    if not selection and asking.is_interactive():
        from archive.cli.picker import pick

        selection = Selection(ids=[pick(context, "Restore").id])
    takes_all = selection.everything and not selection.ids and not replace(selection, project=None).has_filter
    has_memory = takes_all and len(context.catalog.sessions) > len(context.catalog.conversations)
    is_empty = selection.everything and not selection.ids and not context.catalog.conversations
    ids = [] if is_empty else options.required_ids(context, selection)
    if memory := next(filter(is_memory, ids), None):
        raise UsageError(f"{memory} is memory, not a session.", f"Run `archive memory restore {memory}`.")
    if (resume or snapshot) and len(ids) != 1:
        raise UsageError(f"--{'resume' if resume else 'snapshot'} takes one session, not {len(ids)}.", "Give an id.")
    target = Path(os.path.realpath(os.path.expanduser(to))) if to else None
    with progress("Restoring") as update:
        done, failures = restore(context, ids, RestoreOptions(target, force, snapshot), update)
    status = report(failures)
    _explain(context, done, target)
    resumable = [job for job, outcome in done if outcome.was_written or job.live]
    if has_memory:
        from archive.cli.restoring_memory import restore_missing_memory

        status |= restore_missing_memory(context, selection.project, target, force=force)
    elif target and resumable:
        from archive.cli.restoring_memory import mention_memory_left_behind

        mention_memory_left_behind(context, {job.meta.project for job in resumable}, target)
    if resume and resumable:
        _resume(resumable[0], target)
    if not (done or status or has_memory):
        say("The archive is empty so far.")
    if len(resumable) > MOST_COMMANDS:
        say("To pick a session, run this in its project's folder:")
        print("claude --resume")
    else:
        for job in resumable:
            project = _project(job, target)
            print(f"cd {shlex.quote(project)} && " * bool(project) + f"claude --resume {job.meta.id}")
    return status or int(resume or bool(selection.ids and not resumable))


def _project(job: RestoreJob, target: Path | None) -> str:
    """Where to resume, or "" if that folder is not on this machine. Any other folder works too."""
    project = str(target or job.meta.project)
    return project if project.isprintable() and os.path.isabs(project) and os.path.isdir(project) else ""


def _explain(context: Context, done: list[tuple[RestoreJob, Restored]], target: Path | None) -> None:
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
    if stayed := live - (moved := sum(job.was_moved and not outcome.was_written for job, outcome in done)):
        transcripts = "its transcript was" if stayed == 1 else "their transcripts were"
        say(f"Claude Code still has {count(stayed, 'session')}, so {transcripts} not changed.")
    if moved and target:
        say(f"Moved {count(moved, 'live session')} to the project {pretty(target)}.")
    if bare := len(done) - written - live:
        first = next(job.meta.id for job, outcome in done if not (outcome.was_written or job.live))
        read = f"Read it with `archive show {first}`." if bare == 1 else "Read them with `archive show ID`."
        say(f"{count(bare, 'session')} had no transcript to restore, and cannot be resumed. {read}")
    if target and not target.is_dir():
        say(f"There is no folder {pretty(target)} yet.")
    elif len(done) == written == 1 and not _project(done[0][0], target) and (project := done[0][0].meta.project):
        say(f"Its folder, {project}, is not on this machine. Resume it from any folder, or move it with --to DIR.")
    elif absent := {job.meta.project for job, each in done if each.was_written and not _project(job, target)} - {""}:
        say(f"This machine has no folder for {count(len(absent), 'project')}, such as {one_line(min(absent))}.")
        say("If a project has another path here, run: archive restore --all --project OLD --to NEW")


def _about(branch: Branch) -> str:
    meta = branch.head.meta
    active = f"last active {local_time(meta.ended)} in {pretty(meta.project) or 'no project'}"
    when = "set aside earlier" if branch.is_set_aside else active
    unsigned = "" if meta.is_signed else " (not signed with your key)"
    return f"with {count(branch.entry.conversation_records, 'record')}, {when}{unsigned}"


def _resume(job: RestoreJob, target: Path | None) -> None:
    session = job.meta.id
    if not (program := shutil.which("claude")):
        raise ArchiveError("`claude` is not on PATH.", f"The session is restored. Run `claude --resume {session}`.")
    program = os.path.abspath(program)
    if project := _project(job, target):
        os.chdir(project)
        os.environ["PWD"] = project
    sys.stdout.flush()
    os.execv(program, ["claude", "--resume", session])
