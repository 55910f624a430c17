import click

from archive import notice
from archive.claude.hooks import remove_hooks
from archive.cli import options
from archive.cli.output import say
from archive.errors import ArchiveError
from archive.places import Places, pretty
from archive.settings.load import load_settings


@click.command(epilog=options.epilog("uninstall"))
def command() -> None:
    """Take the hooks out of Claude Code's settings. The archive and the key stay, and can still be read."""
    places = Places.from_environment()
    file = pretty(places.claude / "settings.json")
    print(f"Took the hooks out of {file}." if remove_hooks(places.claude) else f"There were no hooks in {file}.")
    notice.withdraw(places.state)
    try:
        archive = f" in {pretty(load_settings(places.settings_file).dir)}"
    except ArchiveError:  # broken settings are no reason to keep anyone from leaving
        archive = ""
    print(f"The archive stays{archive}, and its key in {pretty(places.config)}.")
    say("Another Claude Code folder keeps its hooks until this is run with its CLAUDE_CONFIG_DIR.")
