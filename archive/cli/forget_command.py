import click

from archive.cli import options, prompts
from archive.cli.list_command import print_sessions
from archive.cli.mirroring import follow
from archive.cli.output import report, say
from archive.errors import ArchiveError, UsageError
from archive.maintenance.forget import forget
from archive.maintenance.select_everywhere import select_everywhere
from archive.recall.selection import Selection, select
from archive.snapshots.writer import writing
from archive.units import count


@click.command(epilog=options.epilog("forget 62914bde", "forget --project ~/clients/acme --yes", failure="not done"))
@options.selectors()
@options.yes
def command(selection: Selection, yes: bool) -> int:
    """Remove sessions permanently from the archive, the trash, the search index and the mirror.

    They are never archived again. This includes live sessions that have not been archived yet.
    Claude Code's own files are not deleted: `claude purge` does that.
    """
    if not selection:
        raise UsageError("Which sessions?", "Give an id from `archive list`, a selector such as --project, or --all.")
    context = options.open_context()
    sessions, untested = select_everywhere(context, selection, live=True)
    status = report(untested)
    if not sessions:
        raise ArchiveError("No session matches.", "See what there is with `archive list`.")
    archived = [each for each in sessions if each in context.catalog.sessions]
    shown = select(context, Selection(archived))[0] if archived and context.access.can_read() else []
    if shown:
        print_sessions(context, shown)
    for session in sorted(set(sessions) - {each.id for each in shown}):
        print(session)
    say(f"This removes {count(len(sessions), 'session')} permanently. There is no trash and no undo.")
    if pinned := context.catalog.marks.pinned.intersection(sessions):
        say(f"That includes pinned sessions: {', '.join(sorted(each[:8] for each in pinned))}.")
    if not prompts.confirmed("Forget?", yes):
        return 1
    with writing(context) as writer:
        forget(writer, sessions)
    say(
        f"Forgot {count(len(sessions), 'session')}. Claude Code's own files were not deleted: `claude purge` does that."
    )
    return follow(context) or status
