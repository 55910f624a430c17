from contextlib import suppress

import click

from archive.cli import options
from archive.cli.mirroring import exchange, report_unusual, typed_address
from archive.cli.output import print_json, say, tell
from archive.errors import LockedError, UsageError
from archive.maintenance.arrivals import awaiting_the_key
from archive.memory_ids import count_sessions
from archive.settings.file import save_setting
from archive.setup import key_sheet
from archive.system.dirs import pretty
from archive.units import count


@click.command(epilog=options.epilog("mirror s3:bucket/claude", "mirror /Volumes/Backup/claude", "mirror"))
@click.argument("remote", required=False)
@options.as_json
def command(remote: str | None, as_json: bool) -> int:
    """Keep a copy of the archive on an rclone REMOTE or in a folder, and fetch what other machines put there.

    REMOTE is remembered, and from then on this happens in the background. What you remove with prune,
    forget or redact is removed from the mirror too; what is lost by accident is not. What another
    machine removes stays in this machine's trash for a week. To stop mirroring, delete the `mirror`
    line in config.toml.
    """
    context = options.open_context()
    address = typed_address(context, remote) if remote else context.settings.mirror
    if not address:
        raise UsageError(
            "There is no mirror yet.", "Name one: archive mirror REMOTE, with a remote from `rclone config`."
        )
    result = exchange(context, address, is_new=bool(remote), retry=True)
    if address != context.settings.mirror:
        key_sheet.note_mirror_change(context)
        save_setting(context.dirs.settings_file, "mirror", address)
        say(f"Saved in {pretty(context.dirs.settings_file)}. The mirror is kept up to date from now on.")
        if earlier := context.settings.mirror:
            say(f"{earlier} is no longer updated. It keeps what it has, even what you remove from now on.")
    if context.ask and context.keys.is_locked and awaiting_the_key(context):
        with suppress(LockedError):
            context.access.unlock()
            exchange(context, address)
    sent, fetched, deleted = len(result.sent), len(result.fetched), result.deleted
    if as_json:
        counts = {"copied": sent, "fetched": fetched, "deleted": deleted, "held": result.held}
        print_json(counts | {"only_there": len(result.refused)})
    else:
        moved = {"Sent": result.sent, "Fetched": result.fetched}
        changes = [f"{verb} {count_sessions({e.session for e in each})}." for verb, each in moved.items() if each]
        changes += [f"Deleted {count(deleted, 'old file')} there."] * bool(deleted)
        tell(f"{address} holds {count_sessions(result.sessions)}. {' '.join(changes) or 'It was already up to date.'}")
    report_unusual(context, result)
    if not context.keys.is_backed_up:
        say("The mirror is of no use without the private key, which is not backed up. Run `archive key backup`.")
    elif key_sheet.names_another_mirror(context, address):
        say("Your key sheet does not name this mirror. Print it again with `archive key backup`.")
    return 0
