"""The only object that can change the archive. Taking the write lock yields it: see write_lock.py."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from archive.context import Context
from archive.store.catalog import Catalog
from archive.store.folder_writer import FolderWriter
from archive.store.label import write_label
from archive.store.meta import FORMAT
from archive.store.names import Snapshot


class Writer(FolderWriter):
    def __init__(self, context: Context) -> None:
        super().__init__(context.folder, context.keys.digest("machine").hex()[:8], context.close_catalog)
        self.context = context

    @property
    def catalog(self) -> Catalog:
        """The archive as it is now, with every change that this writer has made."""
        return self.context.catalog

    def mark(self, names: Sequence[str]) -> None:
        """Make marks of this machine's own. They are recorded first, so that a crash cannot disown them."""
        self.context.manifest.accepted_marks.add(names)
        super().mark(names)

    def copy_marks(self, names: Sequence[str]) -> None:
        """Add marks from elsewhere, without accepting them."""
        super().mark(names)

    def relabel(self, keys: list[str]) -> None:
        """Write the label in today's format, with these public keys."""
        label = replace(self.context.label, format=FORMAT, keys=keys)
        write_label(self.context.folder.root, label)
        self.context.use_label(label)

    def stop_expecting(self, snapshots: Iterable[Snapshot]) -> None:
        """Accept that these snapshots are lost, so that they are no longer reported as missing."""
        self.context.manifest.drop(each.name for each in snapshots)
        self.context.close_catalog()

    def update_manifest(self) -> None:
        """From now on, expect the snapshots that have arrived, and not those that are rightly gone."""
        self.note_arrivals()
        self.context.manifest.drop(self.catalog.obsolete)

    def note_arrivals(self) -> None:
        if arrived := self.catalog.unrecorded:
            self.context.manifest.expect(arrived, from_elsewhere=True)
            self.context.close_catalog()
