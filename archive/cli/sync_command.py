import click

from archive.claude.files.live import find_transcripts
from archive.cli import options
from archive.cli.mirroring import follow
from archive.cli.output import print_json, progress, report, say
from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.arrivals import awaiting_the_key
from archive.setup import problems
from archive.snapshots.writer import writing
from archive.sync import Synced, consolidate, sync
from archive.system.dirs import pretty
from archive.units import count, show_size

_RETRY = "Its files were not changed. Fix the cause, and run `archive sync` again."


@click.command(epilog=options.epilog("sync", failure="a session could not be archived"))
@options.as_json
def command(as_json: bool) -> int:
    """Archive everything that has changed. The hooks do this automatically, and cron can too."""
    context = options.open_context()
    result, status = sync_in_view(context)
    if as_json:
        print_json(
            {
                "archived": sorted({each.session for each in result.written}),
                "live": len(result.live),
                "failed": result.failed,
            }
        )
    elif result.written:
        print(f"Archived {count(len(result.written), 'session')} ({show_size(result.size)}).")
    elif not status:
        print(f"Nothing new in {count(len(result.live), 'live session')}.")
    if context.ask and context.keys.is_locked and awaiting_the_key(context):
        context.access.unlock()
        with writing(context) as writer:
            consolidate(writer, result.live)
    return follow(context) or status


def sync_in_view(context: Context) -> tuple[Synced, int]:
    """Run a sync with a progress bar, and name its failures. Returns the exit status too."""
    with progress("Archiving") as update:
        result = sync(context, progress=update)
    problems.update_notice(context)
    if result.pruned:
        say(f"Pruned {count(len(result.pruned), 'session')}, as the settings ask. `archive prune --undo` undoes it.")
    if result.skipped:
        number = count(result.skipped, "side file")
        say(f"Skipped {number}, as links or unreadable. {pretty(context.dirs.log_file)} has the names.")
    paths = dict(find_transcripts(context.dirs.claude)) if result.failed else {}
    failures: list[Exception] = [
        *(
            ArchiveError(f"{pretty(paths.get(each, each))} was not archived. {why}", _RETRY)
            for each, why in result.failed.items()
        ),
        *(ArchiveError(f"Session {each} failed before, and is no longer here to try again.") for each in result.gone),
        *(ArchiveError(f"{pretty(folder)} cannot be read.", "Fix its permissions.") for folder in result.unreadable),
    ]
    try:
        context.access.check_key()
    except ArchiveError as error:  # capture does not need the private key, but reading the archive does
        failures.append(error)
    return result, report(failures)
