import click

from archive.cli import options
from archive.cli.mirroring import follow
from archive.maintenance.prune import pin
from archive.recall.selection import Selection
from archive.units import count


@click.command(epilog=options.epilog("pin 62914bde", "pin --project ~/thesis", "pin 62914bde --undo"))
@options.selectors()
@click.option("--undo", is_flag=True, help="Take the pin back.")
def command(selection: Selection, undo: bool) -> int:
    """Shield sessions from pruning."""
    context = options.open_context()
    sessions = options.required_ids(context, selection)
    pin(context, sessions, not undo)
    print(f"{'Unpinned' if undo else 'Pinned'} {count(len(sessions), 'session')}.")
    return follow(context)
