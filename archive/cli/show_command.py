import os
import sys
from collections.abc import Iterator

import click

from archive.cli import options
from archive.cli.output import has_colour
from archive.recall.selection import Selection
from archive.render.document import Document
from archive.render.text import render
from archive.snapshots.unpack import assemble


@click.command(epilog=options.epilog("show 62914bde", "show 62914bde --full | grep -n error"))
@options.selectors()
@click.option("--full", is_flag=True, help="Do not fold long outputs.")
def command(selection: Selection, full: bool) -> int:
    """Read a conversation, through the pager."""
    context = options.open_context()
    sessions, status = options.required(context, selection)
    colour = has_colour(sys.stdout)

    def text() -> Iterator[str]:
        for session in reversed(sessions):
            _, files = assemble(context, session.heads)
            yield from render(Document.read(session.id, session.summary, files), colour=colour, full=full)

    if sessions and sys.stdout.isatty():
        os.environ["LESS"] = os.environ.get("LESS", "-FX") + " -R"  # colours, and as git has it by default
        click.echo_via_pager(text(), color=colour)
    else:
        sys.stdout.writelines(text())
    return status
