"""What a remote holds, and whether that is this archive."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from archive.errors import ArchiveError, DamagedError, UsageError, WrongKeyError
from archive.maintenance.rclone import Remote
from archive.settings import Settings, is_remote
from archive.store.folder import DAMAGED, MARKS, TRASH, original_of
from archive.store.label import LABEL, Label, parse_label
from archive.store.meta import FORMAT
from archive.store.names import Snapshot
from archive.system.dirs import is_within


class RemoteFile(NamedTuple):
    """A snapshot on the remote, under its own name or as a sync tool's duplicate."""

    path: str
    size: int
    snapshot: Snapshot

    @property
    def is_duplicate(self) -> bool:
        return self.path != self.snapshot.name


class Listing(NamedTuple):
    label: Label | None
    marks: set[str]
    files: list[RemoteFile]


def check_place(settings: Settings, address: str) -> None:
    """If one folder were inside the other, each snapshot would look like a stray duplicate of itself."""
    places = os.path.realpath(address), os.path.realpath(settings.dir)
    if not is_remote(address) and (is_within(*places) or is_within(*places[::-1])):
        raise UsageError("A mirror cannot be inside the archive, or contain it.", "Name a folder on another drive.")


def list_remote(remote: Remote) -> Listing:
    sizes = remote.sizes()
    try:
        label = parse_label(remote.read(LABEL), remote.address) if LABEL in sizes else None
    except DamagedError as error:
        remedy = "Delete that file there. On a machine that has the archive, `archive mirror REMOTE` writes it again."
        raise DamagedError(error.cause, remedy) from None
    others = tuple(path.removesuffix(LABEL) for path in sizes if path.endswith(f"/{LABEL}"))  # archives in subfolders
    marks, files = set(), []
    for path, size in sizes.items():
        if path.startswith(f"{MARKS}/"):
            marks.add(path.removeprefix(f"{MARKS}/"))
        elif not path.startswith(others):
            # A remote that began as a copy of the whole archive has its trash too.
            shelved = path.removeprefix(f"{TRASH}/").removeprefix(f"{DAMAGED}/")
            if snapshot := Snapshot.parse(shelved) or original_of(path):
                files.append(RemoteFile(path, size, snapshot))
    return Listing(label, marks, files)


def merge_labels(ours: Label, theirs: Label, earlier_keys: Sequence[str], own_key: str) -> Label:
    """The label that the remote should have: its own, with the keys that were added or removed here.

    `earlier_keys` were ours at the last run. A key is never taken from the remote, because anyone who can
    write there could add one.
    """
    known = {*ours.keys, *earlier_keys}
    # Two archives may share a spare key, so that alone does not make them one.
    if theirs.id != ours.id and own_key not in theirs.keys and known.isdisjoint(theirs.keys[:1]):
        raise ArchiveError(
            "That remote holds another archive, with another key.",
            "Name an empty folder. To use that archive, run `archive install --from REMOTE --identity FILE`.",
        )
    added, removed = [each for each in ours.keys if each not in earlier_keys], known.difference(ours.keys)
    keys = [each for each in dict.fromkeys([*theirs.keys, *added]) if each not in removed]
    if known.isdisjoint(theirs.keys) or set(keys).isdisjoint(ours.keys):
        raise WrongKeyError(
            "The mirror no longer lists this machine's key, so nothing was sent or fetched.",
            "If you replaced the key on another machine, run `archive install --from REMOTE --identity FILE` with the "
            f"new key sheet. If not, delete {LABEL} on the mirror and run `archive mirror REMOTE`.",
        )
    return replace(theirs, format=FORMAT, keys=keys)


def remote_label(settings: Settings, address: str) -> Label:
    """The label of a mirror that must already exist."""
    check_place(settings, address)
    if label := list_remote(Remote(address)).label:
        return label
    raise ArchiveError(
        f"There is no archive at {address}: it has no {LABEL}.",
        "Name the remote exactly as it was given to `archive mirror`. The key sheet may have it.",
    )
