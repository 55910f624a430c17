"""Exchange marks and snapshots with the mirror.

The mirror loses only what a mark that this machine has accepted names, so neither an accident nor a forged mark
spreads to it. The write lock is never held while rclone runs, so capture never waits for the network.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.maintenance.arrivals import process_arrivals
from archive.maintenance.download import download
from archive.maintenance.rclone import NoRcloneError, Remote
from archive.maintenance.remote_archive import Listing, RemoteFile, check_place, list_remote, merge_labels
from archive.progress import Progress, no_progress
from archive.snapshots.deletion import apply_marks
from archive.snapshots.merge import merge_pending
from archive.snapshots.verify import verify
from archive.snapshots.write_lock import writing
from archive.store.folder import KEPT, MARKS, TRASH, Shelf
from archive.store.label import LABEL, Label, write_label
from archive.store.marks import Marks
from archive.store.names import Snapshot
from archive.system.durable import scratch_folder
from archive.system.lock import lock

_WAITING = "Waiting for another exchange with the mirror to finish…"


@dataclass
class Mirrored:
    label: Label  # the mirror's, as it is now
    was_upgraded: bool = False  # it had an older format
    sent: list[Snapshot] = field(default_factory=list)
    fetched: list[Snapshot] = field(default_factory=list)
    refused: list[RemoteFile] = field(default_factory=list)
    deleted: int = 0
    held: int = 0  # snapshots
    sessions: set[str] = field(default_factory=set)  # the ids that they belong to


class _AbsentError(ArchiveError):
    """The mirror's label is gone."""


def mirror(
    context: Context, address: str, progress: Progress = no_progress, *, is_new: bool = False, retry: bool = False
) -> Mirrored:
    """Unless the mirror `is_new`, one that has lost its label is taken for a drive that is not plugged in.

    With `retry`, files that were found unusable before are downloaded again.
    """
    manifest, digest = context.manifest, context.keys.digest(address).hex()
    with lock(context.dirs.state / "mirror.lock", waiting_message=_WAITING):
        last, keys = manifest.activity(), context.label.keys
        is_known = last.mirror_address == digest
        try:
            check_place(context.settings, address)
            exchange = _Exchange(context, Remote(address, last.rclone))
            if is_known and not is_new:
                exchange.require_label()
            result = exchange.run(last.mirror_keys.split() * is_known, progress, retry=retry)
        except (ArchiveError, OSError) as error:
            if address == context.settings.mirror:
                with manifest.updating_activity() as activity:
                    activity.mirror_failing_since = activity.mirror_failing_since or time.time()
                    activity.mirror_failure = _reason(error)
            context.log("mirror failed")
            raise
        with manifest.updating_activity() as activity:
            activity.mirror_address, activity.mirror_keys = digest, " ".join(keys)
            activity.last_mirror, activity.mirror_failing_since = time.time(), 0
            activity.keys_removed_elsewhere = " ".join(each for each in keys if each not in result.label.keys)
            activity.rclone = exchange.remote.program
    return result


def _reason(error: Exception) -> str:
    """Safe to store. The error's own words may quote rclone or the address, and either can hold a password."""
    if isinstance(error, _AbsentError):
        return "It was not where it used to be. Its drive may be unplugged."
    if isinstance(error, NoRcloneError):
        return "The program rclone was not found."
    return explain(error) if isinstance(error, OSError) else ""


def fetch(context: Context, address: str, progress: Progress = no_progress) -> None:
    """Only the first half of a run, for a command that may be about to remove what a whole run would send."""
    with lock(context.dirs.state / "mirror.lock", waiting_message=_WAITING):
        last = context.manifest.activity()
        is_known = last.mirror_address == context.keys.digest(address).hex()
        check_place(context.settings, address)
        exchange = _Exchange(context, Remote(address, last.rclone))
        if is_known:
            exchange.require_label()
        exchange.take_marks(last.mirror_keys.split() * is_known)
        if error := download(context, exchange.remote, exchange.there.files, progress, retry_refused=False).error:
            raise error


class _Exchange:
    def __init__(self, context: Context, remote: Remote) -> None:
        self._context, self.remote = context, remote
        self.there: Listing = list_remote(remote)
        self._files = list(self.there.files)  # kept up to date as files are sent and deleted

    def require_label(self) -> None:
        if not self.there.label:
            raise _AbsentError(
                f"The mirror is not where it was, at {self.remote.address}.",
                "Plug in its drive, or start it again with `archive mirror REMOTE`.",
            )

    def take_marks(self, earlier_keys: Sequence[str]) -> Label:
        """Returns the label that the mirror should have."""
        context, theirs = self._context, self.there.label
        own_key = str(context.access.recipients()[0])
        if theirs:
            merge_labels(context.label, theirs, earlier_keys, own_key)  # refuses another archive before any change
        with writing(context) as writer:
            writer.copy_marks(sorted(Marks(self.there.marks).names - writer.catalog.marks.names))
            apply_marks(writer)
        return merge_labels(context.label, theirs, earlier_keys, own_key) if theirs else context.label

    def run(self, earlier_keys: Sequence[str], progress: Progress, *, retry: bool) -> Mirrored:
        context, theirs = self._context, self.there.label
        result = Mirrored(self.take_marks(earlier_keys))
        result.was_upgraded = bool(theirs and theirs.format < result.label.format)

        # Deletions come first, because a full mirror may accept nothing until they are done.
        result.deleted = self._delete()
        error: Exception | None
        try:
            downloaded = download(context, self.remote, self._files, progress, retry_refused=retry)
            result.fetched, result.refused, error = downloaded.stored, downloaded.refused, downloaded.error
            with writing(context) as writer:
                process_arrivals(writer)
                merge_pending(writer)
        except OSError as failure:  # when this disk is in trouble, the upload matters most
            error = failure
        result.deleted += self._delete()

        if result.label != theirs:
            with scratch_folder(context.dirs.state) as scratch:
                write_label(scratch, result.label)
                self.remote.upload(scratch, [LABEL])
        # A mark that names a snapshot which has not arrived yet has no effect, so marks need not wait.
        self.remote.upload(
            context.folder.root, [f"{MARKS}/{e}" for e in context.catalog.marks.names - self.there.marks]
        )
        result.sent = self._send()
        result.deleted += self._delete()
        there = self._hashes_there()
        result.held = len(there)
        result.sessions = {each.snapshot.session for each in self._files if each.snapshot.hash in there}
        if error:
            raise error
        return result

    def _hashes_there(self) -> set[str]:
        """A file whose size differs from ours is not a copy, but what an interrupted upload left."""
        size = self._context.folder.size
        files = (each for each in self._files if not each.is_duplicate)
        return {e.snapshot.hash for e in files if (size(e.snapshot) or size(e.snapshot, TRASH)) in (0, e.size)}

    def _send(self) -> list[Snapshot]:
        context, catalog, there = self._context, self._context.catalog, self._hashes_there()
        # While the key is locked, a snapshot that another machine has replaced is still a head here. It may hold a
        # secret that was removed since, so it is not sent back.
        lacking = [
            head
            for session in catalog.sessions
            for head in catalog.heads(session)
            if head.hash not in there and not catalog.marks.claimed.is_superseded(head, catalog.sound)
        ]
        verdicts = verify(context, lacking)  # damage must not spread
        self._upload([each for each in self._replacements_in_trash() if each.hash not in there], TRASH)
        return self._upload(verdicts.whole + verdicts.foreign, KEPT)

    def _upload(self, snapshots: Sequence[Snapshot], shelf: Shelf) -> list[Snapshot]:
        folder = self._context.folder
        self.remote.upload(folder.root / shelf, [each.name for each in snapshots])
        sent = [RemoteFile(each.name, size, each) for each in snapshots if (size := folder.size(each, shelf))]
        self._files = list({each.path: each for each in (*self._files, *sent)}.values())
        return [each.snapshot for each in sent]

    def _replacements_in_trash(self) -> list[Snapshot]:
        """The mirror keeps a session for a week after another machine has pruned it, but not with a redacted secret."""
        folder, marks = self._context.folder, self._context.catalog.marks
        if not (waiting := [each for each in folder.snapshots(TRASH) if not marks.is_given_up(each)]):
            return []
        newer = {new for each in self._files for new in marks.replacements.successors(each.snapshot.hash)}
        return [each for each in waiting if each.hash in newer and folder.is_whole(each, TRASH)]

    def _delete(self) -> int:
        """Delete what was given up, and what was replaced by a snapshot that the mirror has. Duplicates too."""
        catalog = self._context.catalog
        whole = catalog.sound | {each.hash for each in self._replacements_in_trash()}
        here, successors = {each.hash for each in catalog.present}, self._hashes_there() & whole
        doomed = {
            each
            for each in self._files
            if catalog.marks.is_given_up(each.snapshot)
            or (each.snapshot.hash not in here and catalog.marks.replacements.is_superseded(each.snapshot, successors))
        }
        self.remote.delete(each.path for each in doomed)
        self._files = [each for each in self._files if each not in doomed]
        return len(doomed)
