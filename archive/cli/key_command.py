import click

from archive.cli import options, prompts
from archive.cli.mirroring import follow
from archive.cli.output import print_json, progress, report, say
from archive.context import Context
from archive.errors import ArchiveError
from archive.restore.export import check_free
from archive.setup import key_changes
from archive.store import age
from archive.store.folder import DAMAGED
from archive.system import durable
from archive.system.dirs import absolute, pretty
from archive.units import count

reencrypt_option = click.option("--reencrypt", "again", is_flag=True, help="Also re-encrypt older snapshots.")


@click.group(epilog=options.epilog("key backup -o key-sheet.txt", "key add age1... --reencrypt"))
def command() -> None:
    """The key, or identity, reads the archive. Its public half is what snapshots are encrypted to."""


@command.command(epilog=options.epilog("key show"))
@click.option("--all", "everyone", is_flag=True, help="Every key that new snapshots are encrypted to.")
@options.as_json
def show(everyone: bool, as_json: bool) -> None:
    """Print this machine's public key."""
    recipients = [str(each) for each in options.open_context().access.recipients()]
    if as_json:
        print_json({"key": recipients[0], "recipients": recipients})
    else:
        print("\n".join(recipients if everyone else recipients[:1]))


@command.command(epilog=options.epilog("key backup | lp", "key backup -o key-sheet.txt"))
@click.option("-o", "--output", type=click.Path(), help="Write to a file, not to stdout.")
def backup(output: str | None) -> None:
    """Print a sheet with the secret key and the steps to recover."""
    context = options.open_context()
    sheet = key_changes.sheet(context)
    if output:
        check_free([absolute(output)], force=False)
        durable.write_file(absolute(output), sheet.encode())
    else:
        print(sheet, end="", flush=True)
    context.keys.note_backup(True)
    say(f"Keep {pretty(absolute(output)) if output else 'this'} elsewhere: on paper, or in a password manager.")


@command.command(epilog=options.epilog("key passphrase", "key passphrase --remove"))
@click.option("--remove", is_flag=True, help="Keep the key unprotected again.")
def passphrase(remove: bool) -> None:
    """Protect the key with a passphrase. Capture goes on without it."""
    context = options.open_context()
    if context.settings.identity_command:
        raise ArchiveError("The identity comes from identity_command.", "Its password manager protects it.")
    context.access.unlock()
    if not remove and not context.keys.is_backed_up:
        say("The key is not backed up, so a forgotten passphrase would lose everything. Run `archive key backup`.")
    chosen = None if remove else prompts.new_passphrase("the key's passphrase")
    context.keys.save_recipients(context.access.recipients())  # capture can no longer derive them
    context.keys.save_identities(context.keys.identities, chosen)
    say(
        "The key has no passphrase now."
        if remove
        else "Reading the archive now takes the passphrase. Capture does not."
    )


@command.command(epilog=options.epilog("key add age1... --reencrypt"))
@click.argument("key")
@reencrypt_option
def add(key: str, again: bool) -> int:
    """Encrypt to a second public KEY too: a recovery key, or another machine's."""
    recipient, context = age.Recipient.parse(key), options.open_context()
    if again:
        context.access.unlock()
    if recipient in context.access.recipients() and str(recipient) in context.label.keys and not again:
        say("That key is in use already.")
        return 0
    key_changes.add_recipient(context, recipient)
    say("That key opens new snapshots." + " It cannot open older ones until they are re-encrypted." * (not again))
    return _offer(context, again)


@command.command(epilog=options.epilog("key remove age1... --reencrypt"))
@click.argument("key")
@reencrypt_option
def remove(key: str, again: bool) -> int:
    """Stop encrypting to a public KEY."""
    recipient, context = age.Recipient.parse(key), options.open_context()
    if again:
        context.access.unlock()
    key_changes.remove_recipient(context, recipient)
    say("That key opens no new snapshot. Copies that were made elsewhere stay open to it.")
    if not again:
        say("It also opens the older snapshots, until they are re-encrypted.")
    return _offer(context, again)


@command.command(epilog=options.epilog("key reencrypt"))
def reencrypt() -> int:
    """Encrypt every snapshot anew, to today's keys."""
    return _offer(options.open_context(), True)


def _offer(context: Context, again: bool) -> int:
    if not (again or (prompts.is_interactive() and click.confirm("Re-encrypt them now?", err=True))):
        say("`archive key reencrypt` does that.")
        return follow(context)
    with progress("Re-encrypting") as update:
        number, failures = key_changes.reencrypt(context, update)
    print(f"Re-encrypted {count(number, 'snapshot')}.")
    if damaged := context.folder.snapshots(DAMAGED):
        where = pretty(context.folder.root / DAMAGED)
        say(f"That leaves {count(len(damaged), 'damaged snapshot')} in {where}, which the old keys may open in part.")
    return report(failures) | follow(context)
