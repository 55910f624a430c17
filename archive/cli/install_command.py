import click

from archive.claude.config.hooks import add_hooks
from archive.claude.config.policy import read_policy
from archive.cli import options
from archive.cli.output import complain, paint, say
from archive.cli.sync_command import sync_in_view
from archive.errors import ArchiveError
from archive.setup.install import set_up
from archive.setup.launcher import HOOK_LINE, cron_line, replace_version_1_hooks, write_launcher
from archive.system.dirs import absolute, pretty
from archive.units import count, show_size


@click.command(epilog=options.epilog("install", "install --identity key-sheet.txt"))
@click.option("--identity", type=click.Path(), metavar="FILE", help="Adopt an existing archive with its key.")
@click.option("--new-archive", is_flag=True, help="Begin an empty archive where one was expected.")
def command(identity: str | None, new_archive: bool) -> int:
    """Make the key and the archive, add the hooks to Claude Code's settings, and archive what is there.

    It is safe to run again. For a second Claude Code folder, run it with that CLAUDE_CONFIG_DIR.
    """
    context = options.open_context()
    dirs = context.dirs
    set_up(context, absolute(identity) if identity else None, new_archive=new_archive)
    write_launcher(dirs)
    refused = None
    try:
        add_hooks(dirs.claude, HOOK_LINE)
    except ArchiveError as error:
        refused = error  # what is there already is made safe all the same
    for claude in replace_version_1_hooks():
        print(f"Updated the hooks in {pretty(claude / 'settings.json')} too.")
    _, status = sync_in_view(context)

    if refused:
        complain(ArchiveError(f"The hooks were not added. {refused.cause}", refused.remedy))
    elif blocked := read_policy(dirs.claude).blocked:
        say(f"{blocked}\nUntil that changes, add this with `crontab -e`:\n  {cron_line()}")
    else:
        print(f"Hooks are in {pretty(dirs.claude / 'settings.json')}: each session is archived when it ends.")
    for key in set(context.label.keys) - set(map(str, context.access.recipients())):
        say(f"The archive names another key too. If it is yours, encrypt to it as well: archive key add {key}")
    catalog = context.catalog
    size = show_size(sum(context.folder.size(each) for each in catalog.present))
    safe = f"{count(len(catalog.sessions), 'session')} {'is' if len(catalog.sessions) == 1 else 'are'} safe"
    print(f"{paint(safe, fg='green', bold=True)} in {pretty(context.settings.dir)} ({size}).")
    if context.keys.is_backed_up:
        print("Keep the backup of the key: without the key nothing can be restored.")
    else:
        print(f"Back up the key, {pretty(context.keys.identity_file)}: without it nothing can be restored.")
        print("  archive key backup")
    return int(bool(refused)) or status
