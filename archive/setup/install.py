"""Create the key and the archive, or connect this machine to existing ones."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from archive.context import Context
from archive.errors import ArchiveError, WrongKeyError
from archive.recall.index import delete_index
from archive.settings import PREFIX, default_dir
from archive.settings.file import create_settings, save_setting
from archive.store import age
from archive.store.folder import Folder
from archive.store.keys import NoKeyError, parse_identities
from archive.store.label import Label, new_label, read_label, require_label, write_label
from archive.system import durable
from archive.system.dirs import NAME, pretty

_CONNECT = "Connect to it with `archive install --identity FILE`, where FILE is its key sheet or identity.txt."


def set_up(context: Context, identity_file: Path | None, *, new_archive: bool, remote: Label | None = None) -> None:
    """A new key is never generated for an existing archive. `remote` is the label of a mirror to start from."""
    root, keys = context.settings.dir, context.keys
    snapshots = Folder(root).snapshots()
    label = _label_for_mirror(root, remote, has_snapshots=bool(snapshots)) if remote else read_label(root)
    exists = bool(label or snapshots)
    used = context.dirs.config / "installed"  # names the archive that this machine was set up with
    if not exists and not new_archive:
        if identity_file:
            raise ArchiveError(
                f"There is no archive at {pretty(root)} to connect to.",
                f"Copy it there first, or set {PREFIX}DIR to its folder. To create an empty one, add --new-archive.",
            )
        if used.exists() and used.read_bytes() == os.fsencode(root):
            require_label(root, is_installed=True)  # its drive may only be unplugged

    had_key = bool(identity_file or keys.identity_file.exists() or context.settings.identity_command)
    if identity_file:
        _import_key(context, identity_file, label)
    elif not had_key:
        if remote:
            raise NoKeyError("This machine has no key for that mirror.", "Add --identity FILE, with its key sheet.")
        if exists:
            raise NoKeyError(f"There is an archive at {pretty(root)}, and this machine has no key for it.", _CONNECT)
        keys.save_identities([age.Identity.generate()])
        keys.save_recipients([keys.identities[0].recipient])
        keys.note_backup(False)
    if remote and label:
        _check_key_fits(context, keys.identities, label)
        write_label(root, label)
        context.use_label(label)
    if not label:
        _check_key_fits(context, keys.identities, None)
        label = new_label([str(each) for each in context.keys.recipients], is_first=bool(snapshots) or not had_key)
        write_label(root, label)
        context.use_label(label)
    if identity_file:
        delete_index(context)  # its key may be encrypted to a key that is no longer in use
    context.access.check_key()
    keys.save_recipients(context.access.recipients())

    with suppress(OSError):  # a fetched copy may be readable by everyone; some drives have no permissions to set
        root.chmod(0o700)
    create_settings(context.dirs.settings_file)
    _save_location(context)
    durable.write_file(used, os.fsencode(root))


def _label_for_mirror(root: Path, remote: Label, *, has_snapshots: bool) -> Label:
    """The mirror's label, with the id of the local archive if that is the same one under another id."""
    if not has_snapshots or not (local := read_label(root)) or local.id == remote.id:
        return remote
    if local.keys[:1] and local.keys[0] in remote.keys:
        return replace(remote, id=local.id)
    raise ArchiveError(
        f"This machine already has another archive, with another key, at {pretty(root)}.",
        "Move that folder aside and run this again. Sessions that are still live are then archived again. "
        "To take the others along, first export them with `archive export --all --format bundle`.",
    )


def _save_location(context: Context) -> None:
    """Claude Code may be started without the variables that this shell has."""
    usual = Path.home() / ".local/share" / NAME
    if os.environ.get(f"{PREFIX}DIR") or context.settings.dir == default_dir() != usual:
        save_setting(context.dirs.settings_file, "dir", pretty(context.settings.dir))


def _check_key_fits(context: Context, identities: list[age.Identity], label: Label | None) -> None:
    """Check against the label or, if that is lost, against the snapshots."""
    folder = Folder(context.settings.dir)
    if label:
        if any(str(each.recipient) in label.keys for each in identities):
            return
    else:
        snapshots = folder.snapshots()
        for snapshot in snapshots[::-1]:
            with suppress(ArchiveError), folder.path(snapshot).open("rb") as file:
                next(age.decrypt(file, identities))
                return
        if not snapshots:
            return
    expected = f", whose public key is {' or '.join(label.keys[:3])}" if label else f" at {pretty(folder.root)}"
    raise WrongKeyError(f"That key is not the key of the archive{expected}.", "Pass its key sheet to --identity.")


def _import_key(context: Context, file: Path, label: Label | None) -> None:
    keys = context.keys
    try:
        identities, passphrase = parse_identities(file.read_bytes(), pretty(file), context.ask)
    except WrongKeyError as error:
        raise WrongKeyError(error.cause, "--identity needs a key sheet or an identity.txt, saved as UTF-8.") from None
    _check_key_fits(context, identities, label)
    identities.sort(key=lambda each: not label or str(each.recipient) not in label.keys)
    earlier: list[age.Recipient] = []
    with suppress(ArchiveError):
        earlier = [each for each in keys.recipients if label and str(each) in label.keys]
    if keys.identity_file.exists():
        # The existing key may have snapshots of its own, so it is always kept.
        try:
            present, old_passphrase = parse_identities(
                keys.identity_file.read_bytes(), "this machine's existing key", context.ask
            )
            identities, passphrase = list(dict.fromkeys(identities + present)), passphrase or old_passphrase
        except ArchiveError:
            durable.write_file(
                keys.identity_file.with_name(f"identity-{os.urandom(4).hex()}.txt"), keys.identity_file.read_bytes()
            )
    keys.save_identities(identities, passphrase)
    keys.save_recipients(list(dict.fromkeys([identities[0].recipient, *earlier])))
    keys.note_backup(file.resolve() != keys.identity_file.resolve())
