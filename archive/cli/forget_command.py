import click

from archive.claude.files.live import live_ids
from archive.cli import options, prompts
from archive.cli.list_command import print_sessions
from archive.cli.mirroring import follow
from archive.cli.output import say
from archive.maintenance.prune import forget
from archive.recall.selection import Selection, select
from archive.store.folder import DAMAGED, TRASH
from archive.units import count


@click.command(epilog=options.epilog("forget 62914bde", "forget --project ~/clients/acme --yes", failure="not done"))
@options.selectors()
@options.yes
def command(selection: Selection, yes: bool) -> int:
    """Remove sessions for good: from the archive, the trash, the search text and the mirror.

    They are never archived again. No live file is deleted; `claude project purge` does that.
    """
    context = options.open_context()
    catalog, folder = context.catalog, context.folder
    live = live_ids(context.dirs.claude)
    elsewhere = {each.session for each in (*catalog.missing, *folder.snapshots(TRASH), *folder.snapshots(DAMAGED))}
    sessions = options.required_ids(context, selection, {*elsewhere, *live})
    archived = [each for each in sessions if each in catalog.sessions]
    shown = select(context, Selection(archived))[0] if archived and context.can_read() else []
    if shown:
        print_sessions(context, shown)
    for session in sorted(set(sessions) - {each.id for each in shown}):
        print(session)
    say(f"This removes {count(len(sessions), 'session')} for good. There is no trash and no undo.")
    if pinned := catalog.marks.pinned.intersection(sessions):
        say(f"That goes for pinned ones too: {', '.join(sorted(each[:8] for each in pinned))}.")
    if not prompts.confirmed("Forget?", yes):
        return 1
    forget(context, sessions)
    say(f"Forgot {count(len(sessions), 'session')}. No live file was deleted: `claude project purge` does that.")
    return follow(context)
