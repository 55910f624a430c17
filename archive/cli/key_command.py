import click

from archive.cli import asking, options
from archive.cli.mirroring import follow
from archive.cli.output import print_json, progress, report, say, tell
from archive.context import Context
from archive.errors import ArchiveError
from archive.recall.index import delete_index
from archive.setup import key_changes, key_sheet
from archive.store import age
from archive.store.folder import DAMAGED
from archive.system.dirs import absolute, pretty
from archive.units import count

reencrypt_option = click.option("--reencrypt", "again", is_flag=True, help="Also re-encrypt older snapshots.")


@click.group(epilog=options.epilog("key backup -o key-sheet.txt", "key add age1... --reencrypt"))
def command() -> None:
    """Manage the keys. Snapshots are encrypted to the public key, and only the private key can read them."""


@command.command(epilog=options.epilog("key show"))
@click.option("--all", "everyone", is_flag=True, help="Print every public key that new snapshots are encrypted to.")
@options.as_json
def show(everyone: bool, as_json: bool) -> None:
    """Print this machine's public key."""
    recipients = [str(each) for each in options.open_context().access.recipients()]
    if as_json:
        print_json({"key": recipients[0], "recipients": recipients})
    else:
        print("\n".join(recipients if everyone else recipients[:1]))


@command.command(
    epilog=options.epilog("key backup | lp", "key backup -o key-sheet.txt"),
    short_help="Print a sheet with the private key and the steps to recover.",
)
@click.option("-o", "--output", type=click.Path(), help="Write to this file instead of stdout.")
def backup(output: str | None) -> None:
    """Print a sheet with the private key and the steps to recover the archive."""
    context = options.open_context()
    if output:
        key_sheet.save(context, absolute(output))
    else:
        print(key_sheet.text(context), end="", flush=True)
    key_sheet.note_made(context)
    if output:
        say(f"Wrote {pretty(absolute(output))}. Print it or put it in a password manager, then delete the file.")
    else:
        say("Keep this sheet away from this machine: on paper, or in a password manager.")


@command.command(epilog=options.epilog("key passphrase", "key passphrase --remove"))
@click.option("--remove", is_flag=True, help="Remove the passphrase.")
def passphrase(remove: bool) -> None:
    """Protect the private key with a passphrase. Archiving does not need it, but reading does."""
    context = options.open_context()
    if context.settings.identity_command:
        raise ArchiveError("The private key comes from identity_command.", "Protect it in your password manager.")
    context.access.unlock()
    if not remove and not context.keys.is_backed_up:
        say("The key has no backup: if you forget the passphrase, everything is lost. Run `archive key backup`.")
    chosen = None if remove else asking.new_passphrase("the key's passphrase")
    context.keys.save_recipients(context.access.recipients())  # capture can no longer derive them
    context.keys.save_identities(context.keys.identities, chosen)
    if remove:
        say("The private key no longer has a passphrase.")
    else:
        delete_index(context)
        say("Reading the archive now needs the passphrase. Sessions are still archived without it.")


@command.command(epilog=options.epilog("key add age1... --reencrypt"), short_help="Also encrypt to another public key.")
@click.argument("key")
@reencrypt_option
def add(key: str, again: bool) -> int:
    """Also encrypt to the public KEY, such as a recovery key or another machine's key."""
    recipient, context = age.Recipient.parse(key), options.open_context()
    if again:
        context.access.unlock()
    if recipient in context.access.recipients() and str(recipient) in context.label.keys and not again:
        say("That key is already in use.")
        return 0
    key_changes.add_recipient(context, recipient)
    say("That key can open new snapshots." + " It cannot open older ones until they are re-encrypted." * (not again))
    return _offer_to_reencrypt(context, again)


@command.command(epilog=options.epilog("key remove age1... --reencrypt"))
@click.argument("key")
@reencrypt_option
def remove(key: str, again: bool) -> int:
    """Stop encrypting to a public KEY."""
    recipient, context = age.Recipient.parse(key), options.open_context()
    if again or context.ask:  # what that key has signed can be checked only before it is removed
        context.access.unlock()
    key_changes.remove_recipient(context, recipient)
    say("That key cannot open new snapshots. It can still open copies of the archive that were made before now.")
    if not again:
        say("It can also open the older snapshots, until they are re-encrypted.")
    return _offer_to_reencrypt(context, again)


@command.command(epilog=options.epilog("key reencrypt"))
def reencrypt() -> int:
    """Encrypt every snapshot again, to the current public keys."""
    return _offer_to_reencrypt(options.open_context(), True)


def _offer_to_reencrypt(context: Context, again: bool) -> int:
    if not (again or (asking.is_interactive() and click.confirm("Re-encrypt them now?", err=True))):
        say("To re-encrypt them, run `archive key reencrypt`.")
        return follow(context)
    with progress("Re-encrypting") as update:
        number, failures = key_changes.reencrypt(context, update)
    tell(f"Re-encrypted {count(number, 'snapshot')}.")
    if damaged := context.folder.snapshots(DAMAGED):
        where = pretty(context.folder.root / DAMAGED)
        say(f"Skipped {count(len(damaged), 'damaged snapshot')} in {where}. Old keys may still open parts of those.")
    return report(failures) | follow(context)
