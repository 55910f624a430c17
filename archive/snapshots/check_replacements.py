"""Check the `replaced` marks that this machine did not make. Until then they have no effect."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from archive.claude.files import layout
from archive.claude.transcript.compare import Relation, compare, lines_agree
from archive.content import IN_MEMORY, Content, Files
from archive.context import Context
from archive.errors import ArchiveError
from archive.redact.markers import same_but_for_markers
from archive.snapshots.deletion import apply_marks, delete_superseded
from archive.snapshots.trash_contents import trash_contents
from archive.snapshots.unpack import load
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.catalog import Catalog, Described
from archive.store.folder import KEPT, TRASH, Shelf
from archive.store.meta import FileEntry
from archive.store.names import Snapshot
from archive.store.spool import Spool


def unchecked(catalog: Catalog) -> list[Snapshot]:
    """The snapshots that such a mark would replace with one that is here."""
    return [each for each in catalog.present if catalog.marks.claimed_replacement(each, catalog.sound)]


def check_replacements(writer: Writer) -> set[str]:
    """Delete each old snapshot whose replacement is signed and holds all of it, and move the others to the trash.

    Nothing happens while the private key is locked. Returns the sessions in which some text was removed.
    """
    context, catalog = writer.context, writer.catalog
    # These may have been replaced only after they went to the trash, so they are checked each time.
    trashed = {each.snapshot for each in trash_contents(context) if each.removal.verb == "replaced"}
    if not (claimed := [*unchecked(catalog), *trashed]) or not context.access.can_read():
        return set()
    present = {each.hash: each for each in catalog.present}
    successors = {old: catalog.marks.claimed.among(old.hash, catalog.sound) for old in claimed}
    candidates = {old: [present[new] for new in found] for old, found in successors.items()}
    whole = verify(context, sorted({new for found in candidates.values() for new in found})).whole
    described = {each.snapshot: each for new in whole for each in catalog.describe([new])[0].get(new.session, ())}
    confirmed: dict[Snapshot, Described] = {}
    doubted, changed = [], set()
    for old, found in candidates.items():
        if readable := [described[new] for new in found if new in described]:
            with suppress(ArchiveError, OSError):  # an old snapshot that cannot be read cannot be compared
                shelf = TRASH if old in trashed else KEPT
                before = Described(old, catalog.read_meta(old, shelf))
                if new := next((each for each in readable if _may_replace(context, each, before, shelf)), None):
                    confirmed[old] = new
                    if new.meta.redacted != before.meta.redacted:
                        changed.add(old.session)
            if old not in confirmed and old not in trashed:
                doubted.append(old)
                changed.add(old.session)
    writer.mark([marks.replaced(old, new.snapshot) for old, new in confirmed.items()])
    if trashed & confirmed.keys():
        apply_marks(writer)  # they return from the trash as superseded copies
    # Copies that were only waiting for their day are deleted too: they have the same secrets, or the same old key.
    signed = {old.session for old, new in confirmed.items() if new.meta.is_signed}
    delete_superseded(writer, [each for each in writer.catalog.present if each.session in signed])
    # In a shared folder, the other machine may have deleted some meanwhile.
    writer.move([each for each in doubted if context.folder.size(each)], KEPT, TRASH)
    apply_marks(writer)
    return changed


def _may_replace(context: Context, new: Described, old: Described, shelf: Shelf) -> bool:
    """Version 1.0 signed nothing, so one unsigned snapshot may follow another if it lacks not a single byte."""
    is_signed, is_format_1 = new.meta.is_signed, old.meta.format == 1
    has_moved = new.meta.id != old.meta.id  # see join_parents.py
    if (old.meta.is_signed and not is_signed and not is_format_1) or (has_moved and not (is_format_1 and is_signed)):
        return False
    is_later_state = is_signed and old.meta.kind == "session" and new.meta.captured >= old.meta.captured
    by_key = {layout.file_key(entry.path): [entry] for entry in new.meta.files}
    differing: dict[str, list[FileEntry]] = {}
    for entry in old.meta.files:
        rivals = new.meta.files if has_moved else by_key.get(layout.file_key(entry.path), [])
        is_state = not layout.only_grows(entry.path)  # a plan or a task, of which only the newest state is kept
        if not (
            not entry.size
            or any(each.blake3 == entry.blake3 or (is_state and is_later_state and each.size) for each in rivals)
            or (layout.is_rescued(entry.path) and is_signed and (new.meta.records or rivals))
        ):
            differing[entry.path] = rivals
    if not differing:
        return True
    spool = Spool(context.dirs.state)
    before, after = load(context, old.snapshot, spool, shelf), load(context, new.snapshot, spool)
    same = same_but_for_markers if is_signed else bytes.__eq__
    return all(_is_held(before[path], rivals, after, same) for path, rivals in differing.items())


def _is_held(content: Content, rivals: Iterable[FileEntry], files: Files, same: Callable[[bytes, bytes], bool]) -> bool:
    for entry in rivals:
        if compare(files[entry.path], content, same) in (Relation.SAME, Relation.AHEAD):
            return True
        # Outside records, one marker may stand for many lines.
        is_small = max(entry.size, sum(map(len, content))) <= IN_MEMORY
        is_folded = is_small and not lines_agree(entry.path, files[entry.path], content)
        if is_folded and same(b"".join(files[entry.path]), b"".join(content)):
            return True
    return False
