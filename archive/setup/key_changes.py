"""Changes to who can read the archive."""

from msgspec.structs import replace

from archive.context import Context
from archive.errors import ArchiveError, DamagedError
from archive.progress import Progress, no_progress
from archive.recall.index import delete_index
from archive.snapshots import pack
from archive.snapshots.deletion import delete_obsolete_duplicates, delete_superseded, replace_in_trash
from archive.snapshots.unpack import load
from archive.snapshots.write_lock import writing
from archive.snapshots.writer import Writer
from archive.store import age, container, marks
from archive.store.folder import KEPT, TRASH
from archive.store.folder_writer import Staged
from archive.store.meta import FORMAT, sign
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.parallel import in_parallel


def add_recipient(context: Context, recipient: age.Recipient) -> None:
    with writing(context) as writer:
        recipients = context.access.recipients()
        _use(writer, [*context.label.keys, str(recipient)], [*recipients, recipient])


def remove_recipient(context: Context, recipient: age.Recipient) -> None:
    with writing(context) as writer:
        recipients = context.access.recipients()
        if recipient == recipients[0]:
            raise ArchiveError(
                "That is this machine's own key.", "To remove it, run this command on a machine that has another key."
            )
        if recipient not in recipients and str(recipient) not in context.label.keys:
            raise ArchiveError("That key is not one of the archive's.", "`archive key show --all` lists them.")
        if context.access.can_read() and any(each.recipient == recipient for each in context.keys.identities):
            _vouch_for_signed(context)
        keys = [key for key in context.label.keys if key != str(recipient)]
        _use(writer, [*keys, str(recipients[0])], [each for each in recipients if each != recipient])


def _vouch_for_signed(context: Context) -> None:
    """The MACs of a key that is being removed stop counting. Re-encrypting signs these snapshots with the new one."""
    catalog = context.catalog
    described, _ = catalog.describe_sessions(catalog.sessions)
    signed = (snapshot.name for heads in described.values() for snapshot, meta in heads if meta.is_signed)
    context.manifest.update({name: catalog.rows[name]._replace(vouched=True) for name in signed})


def _use(writer: Writer, keys: list[str], recipients: list[age.Recipient]) -> None:
    """The label is written first, so that it never lacks a key that is in use."""
    writer.relabel(list(dict.fromkeys(keys)))
    writer.context.keys.save_recipients(list(dict.fromkeys(recipients)))
    delete_index(writer.context)


def reencrypt(context: Context, progress: Progress = no_progress) -> tuple[int, list[Exception]]:
    """Encrypt every snapshot again, to the current public keys. Returns how many, and the failures."""
    context.access.unlock()
    with writing(context) as writer:
        catalog, recipients, identities = context.catalog, context.access.recipients(), context.keys.identities
        for key in set(context.label.keys) - set(map(str, recipients)):
            raise ArchiveError(
                f"That would lock out {key}: the archive lists this key, but this machine does not encrypt to it.",
                f"First run `archive key add {key}`, or `archive key remove {key}`.",
            )
        described, unreadable = catalog.describe_sessions(catalog.sessions)
        metas = dict(head for heads in described.values() for head in heads)

        signing_key = context.access.signing_key()

        def rewrite(snapshot: Snapshot) -> Staged:
            if signing_key and snapshot in metas and catalog.rows[snapshot.name].vouched:
                meta = sign(replace(metas[snapshot], format=FORMAT), signing_key)
                files = load(context, snapshot, Spool(context.dirs.state))
                return writer.stage(meta.id, snapshot.ended, container.write([(meta, files)], recipients, meta.size))
            with context.folder.path(snapshot, KEPT if snapshot in metas else TRASH).open("rb") as file:
                try:
                    encrypted = age.encrypt(age.decrypt(file, identities), recipients)
                    return writer.stage(snapshot.session, snapshot.ended, encrypted)
                except DamagedError:
                    raise DamagedError(
                        f"Snapshot {snapshot.hash} is damaged.", "Run `archive verify --repair`."
                    ) from None

        new: dict[Snapshot, pack.Packed] = {}
        failures = list[Exception](unreadable.values())
        for old, staged in in_parallel(rewrite, list(metas), context.folder.size):
            if isinstance(staged, Exception):
                failures.append(staged)
            else:
                new[old] = pack.Packed(staged.snapshot, metas[old], staged)
            progress(len(new), len(metas))
        pack.commit(writer, list(new.values()), [marks.replaced(old, each.snapshot) for old, each in new.items()])
        delete_superseded(writer, writer.catalog.present)
        for old in (trashed := context.folder.snapshots(TRASH)):
            try:
                replace_in_trash(writer, old, rewrite(old))
            except ArchiveError as error:
                failures.append(error)
        delete_obsolete_duplicates(writer)
    return len(metas) + len(unreadable) + len(trashed) - len(failures), failures
