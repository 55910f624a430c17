import sys
from collections.abc import Sequence
from pathlib import Path

import click

from archive.cli import options, prompts
from archive.cli.output import progress, report, say
from archive.errors import UsageError
from archive.recall.selection import Selection
from archive.restore import export
from archive.store import age
from archive.system import durable
from archive.system.dirs import absolute, pretty
from archive.units import count

FORMATS = ("md", "txt", "html", "json", "jsonl", "bundle")


@click.command(
    epilog=options.epilog(
        "export 62914bde --format html -o chat.html",
        "export --project . --format html -o map",
        "export 62914bde --format bundle --recipient age1... -o move.bundle",
    )
)
@options.selectors()
@click.option("-f", "--format", "form", type=click.Choice(FORMATS, False), help="By default as -o ends, else md.")
@click.option("-o", "--output", type=click.Path(), help="A file, or a folder for several. By default stdout.")
@click.option("--recipient", "keys", metavar="KEY", multiple=True, help="Encrypt the bundle to this public key.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
def command(selection: Selection, form: str | None, output: str | None, keys: Sequence[str], force: bool) -> int:
    """Write sessions out, through today's redaction rules.

    A folder of pages gets an index.html, a map of how the project was built. A bundle moves
    sessions to another machine's `archive import`; without --recipient it takes a passphrase.
    """
    path = absolute(output) if output and output != "-" else None
    suffix = path.suffix[1:].lower() if path else ""
    if path and suffix and suffix not in FORMATS and not (form or keys or path.is_dir()):
        raise UsageError(f"There is no format for .{suffix} files.", f"Add --format, with one of {', '.join(FORMATS)}.")
    form = form or ("bundle" if keys else suffix if suffix in FORMATS else "md")
    if keys and form != "bundle":
        raise UsageError(f"Only a bundle is encrypted, not {form}.", "Use --format bundle, or leave out --recipient.")
    recipients: list[age.Recipient | age.Passphrase] = [age.Recipient.parse(key) for key in keys]
    context = options.open_context()
    sessions, status = options.required(context, selection)
    if not sessions:
        say("There is nothing to export.")
        return 1
    sessions.reverse()

    several = len(sessions) > 1 or not selection.ids
    if path and form != "bundle" and (path.is_dir() or str(output).endswith("/") or (several and suffix != form)):
        with progress("Exporting") as update:
            failures = export.into_folder(context, sessions, form, path, force=force, progress=update)
        _tell(len(sessions) - len(failures), path)
        if form == "html":
            say(f"Begin at {pretty(path / export.INDEX)}.")
        return report(failures) or status
    if form == "html" and len(sessions) > 1:
        raise UsageError(f"{len(sessions)} sessions make as many pages.", "Name a folder for them with -o.")
    if form == "bundle" and not path and sys.stdout.isatty():
        raise UsageError("A bundle is not for a terminal.", "Name a file with -o.")
    export.check_free([path] if path else [], force=force)
    if form == "bundle":
        readers = recipients or [prompts.new_passphrase("the bundle's passphrase", ", or give --recipient KEY")]
        chunks = export.bundle(context, sessions, readers)
    else:
        chunks = export.one_after_another(context, sessions, form)
    if path:
        durable.write_file(path, chunks)
        _tell(len(sessions), path)
    else:
        sys.stdout.buffer.writelines(chunks)
    return status


def _tell(sessions: int, path: Path) -> None:
    say(f"Exported {count(sessions, 'session')} to {pretty(path)}.")
