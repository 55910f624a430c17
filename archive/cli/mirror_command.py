import os

import click

from archive.cli import options
from archive.cli.output import print_json, say
from archive.errors import ArchiveError, UsageError
from archive.maintenance.mirror import mirror
from archive.render.safe import printable
from archive.settings.file import save_setting
from archive.setup import problems
from archive.system.dirs import absolute, is_within, pretty
from archive.units import count


@click.command(epilog=options.epilog("mirror s3:bucket/claude", "mirror /Volumes/Backup/claude", "mirror"))
@click.argument("remote", required=False)
@options.as_json
def command(remote: str | None, as_json: bool) -> int:
    """Bring a copy of the archive up to date, on any rclone REMOTE or in a folder.

    REMOTE is remembered, and from then on the copy is kept current by itself. What prune, forget
    and redact remove goes from it too. What is lost by accident does not. To stop,
    delete the `mirror` line of config.toml.
    """
    context = options.open_context()
    address = remote or context.settings.mirror
    if not address:
        raise UsageError(
            "There is no mirror yet.", "Name one: archive mirror REMOTE, with a remote from `rclone config`."
        )
    if ":" not in address.partition("/")[0]:
        address = str(absolute(address))
        places = os.path.realpath(address), os.path.realpath(context.settings.dir)
        if is_within(*places):
            raise UsageError("A mirror cannot lie inside the archive.", "Name a folder on another drive.")
        if remote and not os.path.isdir(parent := os.path.dirname(address)):
            raise ArchiveError(f"There is no folder {pretty(parent)}.", "Plug in its drive, or make the folder first.")
    try:
        result = mirror(context, address, fresh=bool(remote))
    finally:
        problems.update_notice(context)
    if address != context.settings.mirror:
        save_setting(context.dirs.settings_file, "mirror", address)
        say(f"Saved in {pretty(context.dirs.settings_file)}. It will be kept current from now on.")
        if earlier := context.settings.mirror:
            say(f"{earlier} is no longer kept current: it holds what it held, even what you remove from now on.")
    if as_json:
        print_json(result._asdict())
    else:
        changes = f"{result.copied:,} copied, {result.deleted:,} deleted"
        print(printable(f"{address} holds {count(result.held, 'snapshot')}: {changes}."))
    if result.only_there:
        say(f"It has {count(result.only_there, 'snapshot')} more than the archive. Run `archive verify --repair`.")
    if not context.keys.is_backed_up:
        say("The mirror is of no use without the key, which is not backed up. Run `archive key backup`.")
    return 0
