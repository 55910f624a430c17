"""Wiring: the parts that a command works with, each opened when it is first needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from archive.claude.transcript.compare import count_messages
from archive.errors import ArchiveError
from archive.redact.fingerprint import builtin_rules
from archive.settings.load import load_settings
from archive.store.access import Access
from archive.store.catalog import Catalog
from archive.store.folder import Folder
from archive.store.keys import Ask, Keys
from archive.store.label import Label, require_label
from archive.store.manifest import ARCHIVES, Manifest
from archive.store.manifest_upgrade import upgrade_manifest
from archive.store.moves import Moves
from archive.store.named_values import read_values
from archive.system import log
from archive.system.dirs import Dirs, cache_folder, pretty

if TYPE_CHECKING:
    from archive.redact.redactor import Redactor


class Context:
    def __init__(self, dirs: Dirs, ask: Ask | None = None, *, unattended: bool = False) -> None:
        self.dirs, self.ask = dirs, ask
        self.settings = load_settings(dirs.settings_file)
        self.keys = Keys(dirs.config, self.settings.identity_command, ask, unattended=unattended)

    @cached_property
    def label(self) -> Label:
        return require_label(self.settings.dir, is_installed=self.keys.recipients_file.exists())

    @cached_property
    def access(self) -> Access:
        return Access(self.keys, self.label)

    @cached_property
    def folder(self) -> Folder:
        return Folder(self.settings.dir)

    @property
    def archive_state(self) -> Path:
        """The folder for what this machine keeps about this archive."""
        return self.dirs.state / ARCHIVES / self.label.id

    @cached_property
    def manifest(self) -> Manifest:
        manifest = Manifest(self.archive_state)
        upgrade_manifest(self.dirs.state, self.folder, manifest)
        return manifest

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.folder, self.manifest, self.access, count_messages)

    def close_catalog(self) -> None:
        """The next use of `catalog` reads the archive again. A Writer calls this after each change."""
        vars(self).pop("catalog", None)

    def use_label(self, label: Label) -> None:
        self.label, self.access = label, Access(self.keys, label)
        self.close_catalog()

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.keys, self.dirs.config)

    @cached_property
    def values(self) -> list[str]:
        """The secrets that the user named with `redact --value`."""
        return read_values(self.keys)

    def use_values(self, values: list[str]) -> None:
        self.values = list(dict.fromkeys(values))
        for derived in ("redactor", "rules"):
            vars(self).pop(derived, None)

    @cached_property
    def redactor(self) -> "Redactor":
        from archive.redact.redactor import Redactor

        values = self.values
        try:
            return Redactor(self.settings.rules, self.settings.allow, values, cache_folder() / "triggers")
        except ArchiveError as error:
            raise ArchiveError(f"{pretty(self.dirs.settings_file)}: {error.cause}", error.remedy) from None

    def open_own_rules(self) -> "Redactor | None":
        """Compile the rules now if the user has any, so that a bad one fails early. The built-in ones cannot fail."""
        return self.redactor if self.values or self.settings.rules or self.settings.allow else None

    @cached_property
    def rules(self) -> str:
        """A fingerprint of today's rules. What has been through the same rules needs no second pass."""
        own: Sequence[object] = dict(self.settings.rules), self.settings.allow, self.values
        return builtin_rules().hex()[:16] + (self.keys.digest(repr(own)).hex() if any(own) else "")

    def log(self, event: str, **facts: object) -> None:
        log.log(self.dirs.log_file, event, **facts)
