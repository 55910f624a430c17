"""What the archive holds right now: its folder, read in the light of its marks and of the manifest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from archive.errors import ArchiveError, DamagedError, WrongKeyError
from archive.store.folder import KEPT, Folder, matches_name
from archive.store.keys import Keys
from archive.store.manifest import Manifest, Row
from archive.store.meta import Meta
from archive.store.names import Snapshot
from archive.store.stream import SnapshotReader

REPAIR = "Run `archive verify --repair`."


class Described(NamedTuple):
    snapshot: Snapshot
    meta: Meta


class Catalog:
    def __init__(self, folder: Folder, manifest: Manifest, keys: Keys) -> None:
        self._folder, self._manifest, self._keys = folder, manifest, keys
        # In this order a change that is under way cannot look like a loss: a snapshot is published
        # before it gets a row, and marked before it is deleted.
        self.rows = manifest.rows()
        self.listed = folder.snapshots()
        self.marks = folder.marks()

        self.sessions: dict[str, list[Snapshot]] = {}  # oldest first
        for snapshot in self.listed:
            if not self.marks.is_removed(snapshot):
                self.sessions.setdefault(snapshot.session, []).append(snapshot)
        present = {each.name: each for snapshots in self.sessions.values() for each in snapshots}
        if arrived := present.keys() - self.rows:
            manifest.add(arrived)
            self.rows |= dict.fromkeys(arrived, Row(0, False, None))
        self.sound = {each.hash for name, each in present.items() if not self.rows[name].damaged}

        absent = {name: Snapshot.parse(str(name)) for name in self.rows.keys() - present}
        self.missing = sorted(each for each in absent.values() if each and not self.holds(each))
        manifest.drop(list(absent.keys() - {each.name for each in self.missing}))

    @property
    def present(self) -> list[Snapshot]:
        return [snapshot for snapshots in self.sessions.values() for snapshot in snapshots]

    @property
    def damaged(self) -> list[Snapshot]:
        return [each for each in self.present if not self.holds(each)]

    def is_superseded(self, snapshot: Snapshot) -> bool:
        return self.marks.is_superseded(snapshot, self.sound)

    def holds(self, snapshot: Snapshot) -> bool:
        """Whether what the snapshot held is still here, or was given up on purpose."""
        return snapshot.hash in self.sound or self.marks.is_removed(snapshot) or self.is_superseded(snapshot)

    def heads(self, session: str) -> list[Snapshot]:
        """The snapshots that make up a session: those not superseded, and not damaged unless all are."""
        heads = [each for each in self.sessions.get(session, ()) if not self.is_superseded(each)]
        return [each for each in heads if each.hash in self.sound] or heads

    @contextmanager
    def open(self, snapshot: Snapshot, shelf: str = KEPT) -> Iterator[tuple[Meta, SnapshotReader]]:
        """A reader that stands before the snapshot's files. Errors name the session and the way out."""
        identities, path = self._keys.identities, self._folder.path(snapshot, shelf)
        subject = f"Snapshot {snapshot.hash} of session {snapshot.session}"
        try:
            file = open(path, "rb")  # noqa: SIM115 (the caller's own errors must not be taken for this one)
        except FileNotFoundError:
            raise DamagedError(f"{subject} is missing.", REPAIR) from None
        with file:
            try:
                reader = SnapshotReader(file, identities)
                meta = reader.next_session()
                if not meta or meta.id != snapshot.session:
                    raise DamagedError("It holds another session.")
                yield meta, reader
            except (WrongKeyError, DamagedError) as error:
                if isinstance(error, WrongKeyError) and matches_name(path, snapshot):
                    remedy = "Run `archive key reencrypt` on a machine that can read it and has this one's key."
                    raise WrongKeyError(f"{subject} is encrypted to another key.", remedy) from None
                why = f" {error.cause}" if isinstance(error, DamagedError) else ""
                raise DamagedError(f"{subject} is damaged.{why}", REPAIR) from None

    def describe_sessions(
        self, sessions: Iterable[str]
    ) -> tuple[dict[str, list[Described]], dict[Snapshot, ArchiveError]]:
        """As `describe`, for the heads of these sessions."""
        return self.describe(head for session in sessions for head in self.heads(session))

    def describe(
        self, snapshots: Iterable[Snapshot]
    ) -> tuple[dict[str, list[Described]], dict[Snapshot, ArchiveError]]:
        """The snapshots by session, fullest first, and why the others cannot be read."""
        wanted = list(snapshots)
        metas = self._manifest.metas([each.name for each in wanted])
        fresh: dict[str, Meta] = {}
        unreadable: dict[Snapshot, ArchiveError] = {}
        for snapshot in wanted:
            if snapshot.name not in metas:
                self._keys.identities  # noqa: B018 (trouble with the key is no one snapshot's fault)
                try:
                    with self.open(snapshot) as (fresh[snapshot.name], _):
                        pass
                except ArchiveError as error:
                    unreadable[snapshot] = error
        with suppress(ArchiveError):  # a full disk
            self._manifest.describe(fresh)
        metas |= fresh
        sessions: dict[str, list[Described]] = defaultdict(list)
        for snapshot in wanted:
            if snapshot.name in metas:
                sessions[snapshot.session].append(Described(snapshot, metas[snapshot.name]))
        for found in sessions.values():
            found.sort(key=lambda each: (each.meta.records, *recency(each)), reverse=True)
        return dict(sessions), unreadable


def recency(each: Described) -> tuple[int, float, str]:
    return each.meta.ended, each.meta.captured, each.snapshot.hash
