import click

from archive.claude.config.hooks import remove_hooks
from archive.cli import options
from archive.cli.output import say
from archive.errors import ArchiveError
from archive.settings.load import load_settings
from archive.setup import startup_warning
from archive.system.dirs import Dirs, pretty


@click.command(epilog=options.epilog("uninstall"))
def command() -> None:
    """Take the hooks out of Claude Code's settings. The archive and the key stay, and can still be read."""
    dirs = Dirs.from_environment()
    file = pretty(dirs.claude / "settings.json")
    print(f"Took the hooks out of {file}." if remove_hooks(dirs.claude) else f"There were no hooks in {file}.")
    startup_warning.withdraw(dirs.state)
    try:
        archive = f" in {pretty(load_settings(dirs.settings_file).dir)}"
    except ArchiveError:  # broken settings are no reason to keep anyone from leaving
        archive = ""
    print(f"The archive stays{archive}, and its key in {pretty(dirs.config)}.")
    say("Another Claude Code folder keeps its hooks until this is run with its CLAUDE_CONFIG_DIR.")
