import click

from archive.cli import options
from archive.cli.mirroring import follow
from archive.cli.output import tell
from archive.maintenance.pin import pin, unpin
from archive.recall.selection import Selection
from archive.snapshots.write_lock import writing
from archive.units import count


@click.command(epilog=options.epilog("pin 62914bde", "pin --project ~/thesis", "pin 62914bde --undo"))
@options.selectors()
@click.option("--undo", is_flag=True, help="Remove the pin.")
def command(selection: Selection, undo: bool) -> int:
    """Protect sessions from pruning."""
    context = options.open_context()
    sessions = options.required_ids(context, selection)
    with writing(context) as writer:
        (unpin if undo else pin)(writer, sessions)
    tell(f"{'Unpinned' if undo else 'Pinned'} {count(len(sessions), 'session')}.")
    return follow(context)
