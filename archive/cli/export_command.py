import sys
from collections.abc import Sequence
from pathlib import Path

import click

from archive.cli import asking, options
from archive.cli.output import progress, report, say
from archive.errors import UsageError
from archive.recall.selection import Selection
from archive.restore import export
from archive.store import age
from archive.system import durable
from archive.system.dirs import absolute, pretty
from archive.units import count, parse_turns

FORMATS = ("md", "txt", "html", "json", "jsonl", "bundle")


@click.command(
    epilog=options.epilog(
        "export 62914bde -o chat.html",
        "export 62914bde --turns 12-30 --anonymize -o part.md",
        "export --project . --format html -o map",
        "export 62914bde --format bundle --recipient age1... -o move.bundle",
    )
)
@options.selectors()
@click.option(
    "-f", "--format", "form", type=click.Choice(FORMATS, False), help="Default: the extension of the -o file, or md."
)
@click.option("-o", "--output", type=click.Path(), help="A file, or a folder for several sessions. Default: stdout.")
@click.option("--turns", metavar="A-B", help="Only these turns, as numbered by show and search.")
@click.option("--anonymize", is_flag=True, help="Replace the home folder by ~ and the user name by 'user'.")
@click.option("--recipient", "keys", metavar="KEY", multiple=True, help="Encrypt the bundle to this public key.")
@click.option("--force", is_flag=True, help="Replace existing files.")
def command(
    selection: Selection,
    form: str | None,
    output: str | None,
    turns: str | None,
    anonymize: bool,
    keys: Sequence[str],
    force: bool,
) -> int:
    """Export sessions, with today's redaction rules applied.

    A folder of HTML pages also gets an index.html, which is a map of how the project was built.
    A bundle carries sessions to `archive import` on another machine. It is encrypted to
    --recipient, or else with a passphrase.
    """
    path = absolute(output) if output and output != "-" else None
    suffix = path.suffix[1:].lower() if path else ""
    if path and suffix and suffix not in FORMATS and not (form or keys or path.is_dir()):
        raise UsageError(f"There is no format for .{suffix} files.", f"Add --format, with one of {', '.join(FORMATS)}.")
    form = form or ("bundle" if keys else suffix if suffix in FORMATS else "md")
    if keys and form != "bundle":
        raise UsageError(f"The {form} format is not encrypted.", "Use --format bundle, or leave out --recipient.")
    if (anonymize or turns is not None) and form not in export.VIEWS:
        cause = f"{'--anonymize' if anonymize else '--turns'} does not work with {form}, which holds whole sessions."
        raise UsageError(cause, f"Use --format with one of {', '.join(export.VIEWS)}.")
    wanted = export.ExportOptions(form, None if turns is None else parse_turns(turns), anonymize)
    recipients: list[age.Recipient | age.Passphrase] = [age.Recipient.parse(key) for key in keys]
    context = options.open_context()
    sessions, status = options.required(context, selection)
    if not sessions:
        say("There is nothing to export.")
        return 1
    if wanted.turns and len(sessions) > 1:
        raise UsageError(f"--turns needs one session, but {len(sessions)} match.", "Give the id of the one to export.")
    sessions.reverse()

    several = len(sessions) > 1 or not selection.ids
    if path and form != "bundle" and (path.is_dir() or str(output).endswith("/") or (several and suffix != form)):
        with progress("Exporting") as update:
            failures = export.into_folder(context, sessions, wanted, path, force=force, progress=update)
        _say_exported(len(sessions) - len(failures), path)
        if form == "html":
            say(f"Open {pretty(path / export.MAP)} to see the map.")
        return report(failures) or status
    if form == "html" and len(sessions) > 1:
        raise UsageError(
            f"Each of the {len(sessions)} sessions needs a page of its own.", "Name a folder for them with -o."
        )
    if form == "bundle" and not path and sys.stdout.isatty():
        raise UsageError("A bundle is binary data and cannot be written to a terminal.", "Name a file with -o.")
    export.check_free([path] if path else [], force=force)
    if form == "bundle":
        readers = recipients or [asking.new_passphrase("the bundle's passphrase", ", or give --recipient KEY")]
        chunks = export.bundle(context, sessions, readers)
    else:
        chunks = export.one_after_another(context, sessions, wanted)
    if path:
        durable.write_file(path, chunks)
        _say_exported(len(sessions), path)
    else:
        sys.stdout.buffer.writelines(chunks)
    return status


def _say_exported(sessions: int, path: Path) -> None:
    say(f"Exported {count(sessions, 'session')} to {pretty(path)}.")
