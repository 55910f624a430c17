import click

from archive.claude.config.hooks import remove_hooks
from archive.cli import options
from archive.cli.output import say, tell
from archive.errors import ArchiveError
from archive.settings.load import load_settings
from archive.setup import startup_warning
from archive.setup.skill import remove_skill, skill_file
from archive.system.dirs import Dirs, pretty


@click.command(epilog=options.epilog("uninstall"))
def command() -> None:
    """Remove the hooks and the skill from Claude Code. The archive and the key are kept, and can still be read."""
    dirs = Dirs.from_environment()
    file = pretty(dirs.claude / "settings.json")
    tell(f"Removed the hooks from {file}." if remove_hooks(dirs.claude) else f"There were no hooks in {file}.")
    if remove_skill(dirs.claude):
        tell(f"Removed the skill, {pretty(skill_file(dirs.claude))}.")
    startup_warning.withdraw(dirs.state)
    try:
        archive = f" in {pretty(load_settings(dirs.settings_file).dir)}"
    except ArchiveError:  # invalid settings must not prevent uninstalling
        archive = " where it was"
    tell(f"The archive is still{archive}, and its key is in {pretty(dirs.config)}.")
    tell("The `archive` command stays installed, so that you can still search and restore.")
    say("If you set up another Claude Code folder too, run this again with its CLAUDE_CONFIG_DIR.")
