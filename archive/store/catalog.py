"""What the archive holds right now: its folder, combined with its marks and the manifest. It writes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from archive.errors import ArchiveError, DamagedError, WrongKeyError
from archive.memory_ids import is_memory
from archive.store.access import Access
from archive.store.folder import KEPT, Folder, Shelf, matches_name
from archive.store.manifest import Manifest, SnapshotRow
from archive.store.marks import Marks, Removal
from archive.store.meta import Meta
from archive.store.names import Snapshot
from archive.system.parallel import in_parallel

if TYPE_CHECKING:
    from archive.store.container import SnapshotReader

REPAIR = "Run `archive verify --repair`."


class Described(NamedTuple):
    snapshot: Snapshot
    meta: Meta


Descriptions = tuple[dict[str, list[Described]], dict[Snapshot, ArchiveError]]


class Catalog:
    def __init__(
        self, folder: Folder, manifest: Manifest, access: Access, count_messages: Callable[[Iterable[bytes]], int]
    ) -> None:
        self._folder, self._access, self._count_messages = folder, access, count_messages
        # In this order, a change that is under way cannot look like a loss: a snapshot is published
        # before it gets a row, and is marked before it is deleted.
        self.rows = manifest.snapshots()
        self.listed = folder.snapshots()
        self.marks = Marks(folder.mark_names(), manifest.accepted_marks.read())

        self.sessions: dict[str, list[Snapshot]] = {}  # oldest first; each version of memory has an entry too
        for snapshot in self.listed:
            if not self.marks.is_removed(snapshot):
                self.sessions.setdefault(snapshot.session, []).append(snapshot)
        present = {each.name: each for snapshots in self.sessions.values() for each in snapshots}
        self.unrecorded = [each for each in self.listed if each.name not in self.rows]
        self.rows |= dict.fromkeys((each.name for each in self.unrecorded), SnapshotRow())
        self.sound = {each.hash for name, each in present.items() if not self.rows[name].damaged}

        absent = {name: Snapshot.parse(str(name)) for name in self.rows.keys() - present}
        self.missing = sorted(each for each in absent.values() if each and not self.holds(each))
        self.obsolete = absent.keys() - {each.name for each in self.missing}  # names that are rightly gone

    @cached_property
    def conversations(self) -> dict[str, list[Snapshot]]:
        """`sessions` without the versions of memory: what the user is shown, and what is counted."""
        return {session: snapshots for session, snapshots in self.sessions.items() if not is_memory(session)}

    @property
    def present(self) -> list[Snapshot]:
        return [snapshot for snapshots in self.sessions.values() for snapshot in snapshots]

    @property
    def damaged(self) -> list[Snapshot]:
        return [each for each in self.present if not self.holds(each)]

    @property
    def lost(self) -> list[Snapshot]:
        return self.damaged + self.missing

    @property
    def pruned_sessions(self) -> set[str]:
        """Those of which a prune has left nothing."""
        return {each.session for each in self.marks.pruned.values()} - self.sessions.keys()

    def is_superseded(self, snapshot: Snapshot) -> bool:
        return self.marks.replacements.is_superseded(snapshot, self.sound)

    def removal(self, snapshot: Snapshot) -> Removal | None:
        """Why the snapshot belongs in the trash, if it does."""
        return self.marks.removal(snapshot) or self.marks.claimed_replacement(snapshot, self.sound)

    def is_dispensable(self, snapshot: Snapshot) -> bool:
        """Whether marks that this machine has accepted say that no copy of it is needed."""
        return self.marks.is_given_up(snapshot) or self.is_superseded(snapshot)

    def holds(self, snapshot: Snapshot) -> bool:
        """Whether the snapshot's content is still here, or was removed on purpose by any machine."""
        return snapshot.hash in self.sound or self.is_superseded(snapshot) or self.removal(snapshot) is not None

    def heads(self, session: str) -> list[Snapshot]:
        """The snapshots that make up a session: those not superseded, and not damaged unless all are."""
        heads = [each for each in self.sessions.get(session, ()) if not self.is_superseded(each)]
        return [each for each in heads if each.hash in self.sound] or heads

    @contextmanager
    def open(self, snapshot: Snapshot, shelf: Shelf = KEPT) -> Iterator[tuple[Meta, "SnapshotReader"]]:
        """The snapshot's meta.json, and a reader for its files. Errors name the session and what to do."""
        from archive.store.container import SnapshotReader  # a search opens no snapshot

        identities, path = self._access.keys.identities, self._folder.path(snapshot, shelf)
        subject = f"Snapshot {snapshot.hash} of session {snapshot.session}"
        try:
            file = open(path, "rb")  # noqa: SIM115 (the caller's own errors must not be taken for this one)
        except FileNotFoundError:
            raise DamagedError(f"{subject} is missing.", REPAIR) from None
        with file:
            try:
                reader = SnapshotReader(file, identities, self._access.accepted_signing_keys)
                meta = reader.next_session()
                if not meta or meta.id != snapshot.session:
                    raise DamagedError("It holds another session.")
                yield meta, reader
            except (WrongKeyError, DamagedError) as error:
                if isinstance(error, WrongKeyError) and matches_name(path, snapshot):
                    remedy = "On a machine that can read it, add this machine's key and run `archive key reencrypt`."
                    raise WrongKeyError(f"{subject} is encrypted to another key.", remedy) from None
                why = f" {error.cause}" if isinstance(error, DamagedError) else ""
                raise DamagedError(f"{subject} is damaged.{why}", REPAIR) from None

    def read_meta(self, snapshot: Snapshot, shelf: Shelf = KEPT) -> Meta:
        """Its `rules` are the latest that the snapshot is known to satisfy, which `archive redact` records.

        It counts as signed if the manifest vouches for it.
        """
        row = self.rows.get(snapshot.name, SnapshotRow())
        with self.open(snapshot, shelf) as (meta, _):
            return replace(meta, rules=row.rules or meta.rules, mac="vouched" if row.vouched else meta.mac)

    def describe_sessions(self, sessions: Iterable[str]) -> Descriptions:
        """The same as `describe`, for the heads of these sessions."""
        return self.describe(head for session in sessions for head in self.heads(session))

    def describe(self, snapshots: Iterable[Snapshot], shelf: Shelf = KEPT) -> Descriptions:
        """The snapshots by session, the most complete first, and why the others cannot be read."""
        sessions: dict[str, list[Described]] = defaultdict(list)
        unreadable: dict[Snapshot, ArchiveError] = {}
        if wanted := list(snapshots):
            self._access.unlock()  # a problem with the key is not the fault of any one snapshot
        for snapshot, meta in in_parallel(lambda each: self.read_meta(each, shelf), wanted, lambda _: 0):
            if isinstance(meta, ArchiveError):
                unreadable[snapshot] = meta
            elif isinstance(meta, Exception):
                raise meta
            else:
                sessions[snapshot.session].append(Described(snapshot, meta))
        for found in sessions.values():
            self._sort_by_completeness(found, shelf)
        return dict(sessions), unreadable

    def _sort_by_completeness(self, found: list[Described], shelf: Shelf) -> None:
        """By messages, because the client also writes many lines that are not part of the conversation."""
        transcripts = {each.meta.files[0].blake3: each.snapshot for each in found if each.meta.records}
        messages: dict[str, int] = defaultdict(int)
        for digest, snapshot in transcripts.items() if len(transcripts) > 1 else ():
            with suppress(ArchiveError), self.open(snapshot, shelf) as (meta, reader):
                messages[digest] = self._count_messages(next(reader.files(meta))[1])
        found.sort(key=lambda e: (messages[e.meta.files[0].blake3], e.meta.records, *recency(e)), reverse=True)
        # Anyone can write a longer branch, so a signed conversation comes before every unsigned one.
        spoken = {digest for digest in transcripts if messages[digest] or len(transcripts) == 1}
        found.sort(key=lambda e: not (e.meta.is_signed and e.meta.files[0].blake3 in spoken))
        # An unsigned snapshot comes last if the user has undone its replacement of another.
        found.sort(key=lambda e: not e.meta.is_signed and e.snapshot.hash in self.marks.rejected_replacements)


def recency(each: Described) -> tuple[int, float, str]:
    return each.meta.ended, each.meta.captured, each.snapshot.hash
