import click

from archive.capture.importing import import_path
from archive.cli import options
from archive.cli.mirroring import follow
from archive.cli.output import print_json, progress, report, say, tell
from archive.system.dirs import absolute
from archive.units import count


@click.command(epilog=options.epilog("import move.bundle", "import /Volumes/Backup/.claude"))
@click.argument("path", type=click.Path())
@options.as_json
def command(path: str, as_json: bool) -> int:
    """Import a bundle, a .jsonl transcript, or a folder of them such as an old backup of ~/.claude.

    Everything is redacted, and what the archive already has is not stored again.
    """
    context = options.open_context()
    with progress("Importing") as update:
        result = import_path(context, absolute(path), update)
    if as_json:
        print_json({name: sorted(sessions) for name, sessions in vars(result).items()})
    else:
        known = f"; {len(result.known):,} already in the archive" if result.known else ""
        kept_out = f"; {len(result.kept_out):,} left out" if result.kept_out else ""
        tell(f"Imported {count(len(result.added), 'session')}{known}{kept_out}.")
    for session in sorted(result.kept_out):
        why = "was forgotten" if session in context.catalog.marks.forgotten else "is in an excluded project"
        say(f"{session} {why}.")
    if len(result.added) == 1:
        say(f"To resume it: archive restore {min(result.added)[:8]} --to PROJECT_FOLDER")
    return report(result.failed) | follow(context)
