"""The parts that a command works with, each opened when it is first needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from archive.errors import ArchiveError, WrongKeyError
from archive.redact.fingerprint import builtin_rules
from archive.settings.load import load_settings
from archive.store import age
from archive.store.catalog import Catalog
from archive.store.folder import DAMAGED, KEPT, TRASH, Folder
from archive.store.keys import RECOVER, Ask, Keys
from archive.store.label import LABEL, Label, read_label
from archive.store.manifest import Manifest
from archive.store.texts import Texts
from archive.store.values import read_values
from archive.system import durable, log
from archive.system.dirs import Dirs, pretty
from archive.system.lock import lock

if TYPE_CHECKING:
    from archive.redact.redactor import Redactor


class Context:
    def __init__(self, dirs: Dirs, ask: Ask | None = None, *, unattended: bool = False) -> None:
        self.dirs, self.ask = dirs, ask
        self.settings = load_settings(dirs.settings_file)
        self.keys = Keys(dirs.config, self.settings.identity_command, ask, unattended=unattended)
        self.manifest = Manifest(dirs.state, self.keys, self.settings.dir)
        self.texts = Texts(dirs.state, self.manifest)

    @cached_property
    def label(self) -> Label:
        if label := read_label(self.settings.dir):
            return label
        where = pretty(self.settings.dir)
        if not self.keys.recipients_file.exists():
            raise ArchiveError(f"There is no archive at {where} yet.", "Run `archive install`.")
        raise ArchiveError(
            f"The archive at {where} is missing: {LABEL} is not there.",
            "Plug in its drive, move its folder there, or mend `dir` in config.toml. "
            "If it is lost, copy it back from your mirror, or run `archive install --new-archive`.",
        )

    @property
    def archive_state(self) -> Path:
        """The folder for what this machine keeps about this archive."""
        return self.dirs.state / "archives" / self.label.id

    @cached_property
    def folder(self) -> Folder:
        self.label  # noqa: B018 (a folder without one may be the mount point of an unplugged drive)
        return Folder(self.settings.dir, self.keys.digest("machine").hex()[:8])

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.folder, self.manifest, self.keys)

    @cached_property
    def recipients(self) -> list[age.Recipient]:
        keys = self.label.keys
        if not any(str(each) in keys for each in self.keys.recipients):
            cause = f"This machine would encrypt to {self.keys.recipients[0]}, which is not the archive's key."
            raise WrongKeyError(cause, RECOVER)
        return self.keys.recipients

    def unlock(self) -> None:
        """Get the identity, asking for it if need be, and see that it is this archive's."""
        keys = self.label.keys
        if not any(str(each.recipient) in keys for each in self.keys.identities):
            raise WrongKeyError(f"This machine's key is not the archive's, which is {' or '.join(keys)}.", RECOVER)

    def check_key(self) -> None:
        """As `unlock`, but an identity that would have to be asked for is left alone."""
        if not self.keys.is_locked:
            self.unlock()

    def can_read(self) -> bool:
        """Whether the identity is to be had without troubling anyone."""
        try:
            self.check_key()
        except ArchiveError:
            return False
        return not self.keys.is_locked

    @cached_property
    def values(self) -> list[str]:
        return read_values(self.keys)

    @cached_property
    def redactor(self) -> "Redactor":
        from archive.redact.redactor import Redactor

        values = self.values
        try:
            return Redactor(self.settings.rules, self.settings.allow, values)
        except ArchiveError as error:
            raise ArchiveError(f"{pretty(self.dirs.settings_file)}: {error.cause}", error.remedy) from None

    def check_rules(self) -> None:
        """Raise now if the user's own rules or named values cannot be used. The built-in ones need no check."""
        if self.values or self.settings.rules or self.settings.allow:
            self.redactor  # noqa: B018

    @cached_property
    def rules(self) -> str:
        """A fingerprint of today's rules. What has been through the same ones needs no second pass."""
        own: Sequence[object] = dict(self.settings.rules), self.settings.allow, self.values
        return builtin_rules().hex()[:16] + (self.keys.digest(repr(own)).hex() if any(own) else "")

    def log(self, event: str, **facts: object) -> None:
        log.log(self.dirs.log_file, event, **facts)

    def refresh(self) -> None:
        """Have the next use of the catalog look at the archive again."""
        vars(self).pop("catalog", None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer on this machine, having finished whatever an earlier one left undone."""
        self.folder  # noqa: B018 (no lock is taken for an archive that is not there)
        with lock(self.dirs.state / "write.lock"):
            for folder in (*self.dirs, self.settings.dir, self.dirs.state / "queue"):
                durable.remove_leftovers(folder)
            self.settle()
            try:
                yield
            finally:
                self.folder.remove_leftovers()

    def settle(self) -> None:
        """Make the files agree with the marks, whichever machine made those."""
        self.refresh()
        folder, trashed = self.folder, self.folder.snapshots(TRASH)
        # Pruning takes whole sessions, so one that has come back gets all that the trash has of it.
        pruned = [each for each in (*trashed, *self.catalog.listed) if each.hash in self.catalog.marks.pruned]
        if revived := {each.session for each in pruned if self.catalog.heads(each.session)}:
            folder.mark(self.catalog.marks.unprune(revived))
            self.refresh()
        marks, listed = self.catalog.marks, self.catalog.listed
        for shelf, snapshots in ((KEPT, listed), (TRASH, trashed), (DAMAGED, folder.snapshots(DAMAGED))):
            folder.delete([each for each in snapshots if each.session in marks.forgotten], shelf)
        remembered = [each for each in listed if each.session not in marks.forgotten]
        folder.move([each for each in remembered if marks.is_removed(each)], KEPT, TRASH)
        if returning := [each for each in trashed if not marks.is_removed(each)]:
            folder.move(returning, TRASH, KEPT)
            self.refresh()
        self.texts.keep_only(self.catalog.sound)
