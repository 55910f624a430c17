"""Put copies of snapshots into the archive: downloaded ones, and those that lie in the wrong place in its folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from archive.content import CHUNK
from archive.context import Context
from archive.snapshots.deletion import apply_marks
from archive.snapshots.writer import Writer
from archive.store.folder import DAMAGED, KEPT, TRASH, matches_name
from archive.store.names import Snapshot


def copy_in(writer: Writer, sources: Mapping[Snapshot, Path]) -> list[Snapshot]:
    """Copy those of the files that match their snapshot's hash. Each replaces a damaged file of the same name."""
    staged = []
    for snapshot, path in sources.items():
        with path.open("rb") as file:
            copy = writer.stage(snapshot.session, snapshot.ended, iter(lambda: file.read(CHUNK), b""))
        if copy.snapshot.hash == snapshot.hash:
            staged.append(copy._replace(snapshot=snapshot))
    copied = [each.snapshot for each in staged]
    if copied:
        manifest, rows = writer.context.manifest, writer.catalog.rows
        known = {each.name: rows[each.name]._replace(damaged=False) for each in copied if each.name in rows}
        writer.publish(staged)
        manifest.expect([each for each in copied if each.name in known], from_elsewhere=False)
        manifest.update(known)
        writer.note_arrivals()
    return copied


def needed_of(context: Context, offered: Iterable[Snapshot]) -> dict[Snapshot, Snapshot]:
    """Those that the archive lacks, each with the name that it is known by. A duplicate may have lost its date."""
    catalog = context.catalog
    here = catalog.sound | {each.hash for each in context.folder.snapshots(TRASH)}
    names = {each.hash: each for each in (*catalog.missing, *catalog.listed)}
    lacking = (each for each in offered if each.hash not in here and not catalog.marks.is_given_up(each))
    # A replacement counts even in the trash, or a secret that was removed from it would return with the original.
    return {e: names.get(e.hash, e) for e in lacking if not catalog.marks.replacements.is_superseded(e, here)}


def recover_copies(writer: Writer) -> None:
    """Take back any snapshot that is needed and has a whole copy in the archive's own folder.

    That is one that was set aside after a read error that has passed, or one that a sync tool has renamed.
    """
    folder, catalog = writer.context.folder, writer.catalog
    needed = [each for each in folder.snapshots(DAMAGED) if not catalog.holds(each)]
    writer.move([each for each in needed if folder.is_whole(each, DAMAGED)], DAMAGED, KEPT)
    duplicates = list(folder.duplicates())
    names = needed_of(writer.context, (each.original for each in duplicates))
    renamed = {names[each]: path for path, each in duplicates if each in names and matches_name(path, each)}
    if copy_in(writer, renamed):
        apply_marks(writer)
