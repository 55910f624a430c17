import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from archive.cli import options, prompts
from archive.cli.output import progress, report, say
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.recall.selection import Selection, Session
from archive.restore.sessions import restore
from archive.restore.write_files import Options, Restored
from archive.snapshots.unpack import summary_of
from archive.store.catalog import REPAIR
from archive.system.dirs import pretty
from archive.units import count

MOST_COMMANDS = 3


@click.command(
    epilog=options.epilog("restore", "restore 62914bde --resume", "restore 62914bde --to ~/code/shop", "restore --all")
)
@options.selectors()
@click.option("--to", type=click.Path(file_okay=False), metavar="DIR", help="The project has moved to this folder.")
@click.option("--resume", is_flag=True, help="Then go to the project and start `claude --resume`.")
@click.option("--force", is_flag=True, help="Replace a live transcript that differs. It is archived first.")
@click.option("--snapshot", metavar="HASH", default="", help="Restore this one, where snapshots diverge.")
def command(selection: Selection, to: str | None, resume: bool, force: bool, snapshot: str) -> int:
    """Put sessions back where Claude Code finds them, and print the command that resumes each.

    With no id, a terminal offers a list to pick from. A live transcript that is equal or fuller
    is left alone, and only gets back the side files that it has lost.
    """
    context = options.open_context()
    if not selection and prompts.is_interactive():
        from archive.cli.picker import pick

        selection = Selection(ids=[pick(options.selected(context, selection)[0]).id])
    sessions, status = options.required(context, selection)
    if (resume or snapshot) and len(sessions) != 1 and not status:
        raise UsageError(
            f"--{'resume' if resume else 'snapshot'} takes one session, not {len(sessions)}.", "Give an id."
        )
    target = Path(os.path.realpath(os.path.expanduser(to))) if to else None
    with progress("Restoring") as update:
        outcomes = restore(context, [each.id for each in sessions], Options(target, force, snapshot), update)
    done = [(session, outcome) for session, outcome in outcomes if isinstance(outcome, Restored)]
    status |= report({session.id: outcome for session, outcome in outcomes if isinstance(outcome, Exception)})
    _tell(context, done, target)
    if resume and done:
        _resume(done[0][0], _project(done[0][0], target))
    if not done and not status:
        say("The archive is empty so far.")
    if len(done) <= MOST_COMMANDS:
        for session, _ in done:
            project = _project(session, target)
            print(f"cd {shlex.quote(project)} && " * bool(project) + f"claude --resume {session.id}")
    else:
        print("claude --resume")
    return status


def _project(session: Session, target: Path | None) -> str:
    """Where to resume, or "" if that folder is not on this machine: any other serves."""
    project = str(target or session.summary.project)
    return project if project.isprintable() and os.path.isabs(project) and os.path.isdir(project) else ""


def _tell(context: Context, done: list[tuple[Session, Restored]], target: Path | None) -> None:
    catalog = context.catalog
    lost = {each.session for each in catalog.damaged + catalog.missing}
    for session, outcome in done:
        if session.id in lost:
            say(f"A snapshot of {session.id} is damaged or missing, so this may not be its latest state. {REPAIR}")
        if others := outcome.diverging:
            say(f"Snapshots of {session.id} differ. This has {count(session.meta.records, 'record')}. For another:")
            for other, meta in others:
                say(f"  with {count(meta.records, 'record')}, in {pretty(summary_of(meta).project) or 'no project'}:")
                say(f"    archive restore {session.id} --snapshot {other.hash} --force")
    restored, live = (sum(outcome.placed for _, outcome in done), sum(not outcome.placed for _, outcome in done))
    if restored:
        say(f"Restored {count(restored, 'session')} to {pretty(context.dirs.claude)}.")
    if live:
        say(f"{count(live, 'session')} {'was' if live == 1 else 'were'} still live, and stayed in place.")
        if target:
            say("It need not move: `claude --resume ID` finds it from any folder, but not if there are two copies.")
    if target and not target.is_dir():
        say(f"There is no folder {pretty(target)} yet.")
    elif len(done) == 1 and not _project(done[0][0], target) and (project := done[0][0].summary.project):
        say(f"Its folder, {project}, is not on this machine. It resumes from any other; --to DIR gives it a new one.")


def _resume(session: Session, project: str) -> None:
    if not (program := shutil.which("claude")):
        raise ArchiveError("`claude` is not on PATH.", f"The session is restored: run `claude --resume {session.id}`.")
    program = os.path.abspath(program)
    if project:
        os.chdir(project)
        os.environ["PWD"] = project
    sys.stdout.flush()
    os.execv(program, ["claude", "--resume", session.id])
