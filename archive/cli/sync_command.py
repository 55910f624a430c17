import click

from archive.cli import options
from archive.cli.mirroring import follow
from archive.cli.output import print_json, progress, report, say, tell
from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.arrivals import awaiting_the_key
from archive.memory_ids import count_sessions
from archive.setup.problems import check_key
from archive.snapshots.write_lock import writing
from archive.sync import Synced, consolidate, sync
from archive.system.dirs import pretty
from archive.units import count, show_size

_MOST_NAMED = 10
_RETRY = "Its files were not changed. Fix the cause, and run `archive sync` again."


@click.command(epilog=options.epilog("sync", failure="a session could not be archived"))
@options.as_json
def command(as_json: bool) -> int:
    """Archive everything that has changed. The hooks do this automatically, and cron can too."""
    context = options.open_context()
    result, status = sync_in_view(context)
    archived = sorted({each.session for each in result.written})
    if as_json:
        print_json(
            {
                "archived": archived,
                "rescued": sorted(result.rescued),
                "memory": sorted(result.memory),
                "live": len(result.live),
                "failed": result.failed,
            }
        )
    elif result.written or result.memory or result.rescued:
        if result.written:
            tell(f"Archived {count(len(archived), 'session')} ({show_size(result.size)}).")
        print_extras(result)
    elif not status:
        tell(f"Nothing new in {count(len(result.live), 'live session')}.")
    if context.ask and context.keys.is_locked and awaiting_the_key(context):
        context.access.unlock()
        with writing(context) as writer:
            consolidate(writer, result.live)
    return follow(context) or status


def print_extras(result: Synced) -> None:
    """Say what was archived apart from transcripts."""
    if result.memory:
        tell(f"Archived {count(len(result.memory), 'new version')} of Claude's memory.")
    if result.rescued:
        tell(
            f"Rescued the prompts of {count(len(result.rescued), 'session')} that Claude Code had already deleted. "
            "You can search and read them, but not resume them."
        )


def sync_in_view(context: Context) -> tuple[Synced, int]:
    """Run a sync with a progress bar, and name its failures. Returns the exit status too."""
    with progress("Archiving") as update:
        result = sync(context, progress=update)
    if result.pruned:
        say(f"Pruned {count_sessions(result.pruned)} on every machine that shares the archive, as the settings ask.")
        say("`archive prune --undo` brings them back.")
    if result.skipped:
        number = count(result.skipped, "side file")
        say(f"Skipped {number} (links, or files that cannot be read). See {pretty(context.dirs.log_file)} for names.")
    for path, reason in list(result.skipped_memory.items())[:_MOST_NAMED]:
        say(f"Skipped {pretty(path)}, because {reason}.")
    if (more := len(result.skipped_memory) - _MOST_NAMED) > 0:
        say(f"Skipped {count(more, 'more file')} of memory.")
    failures: list[Exception] = [
        *(
            ArchiveError(f"{pretty(result.paths.get(each, each))} was not archived. {why}", _RETRY)
            for each, why in result.failed.items()
        ),
        *(ArchiveError(f"Session {each} failed before, and is no longer here to try again.") for each in result.gone),
        *(
            ArchiveError(f"{pretty(folder)} cannot be read.", "Fix its permissions.")
            for folder in sorted(result.unreadable)
        ),
    ]
    try:
        check_key(context)
    except ArchiveError as error:  # capture does not need the private key, but reading the archive does
        failures.append(error)
    return result, report(failures)
