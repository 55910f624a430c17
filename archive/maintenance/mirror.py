"""Keep a copy elsewhere. It loses only what a mark names, so an accident never spreads to it."""

import time
from typing import NamedTuple

from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.rclone import Remote
from archive.snapshots.verify import verify
from archive.store.folder import MARKS
from archive.store.label import LABEL, parse_label
from archive.store.marks import Marks
from archive.store.names import Snapshot
from archive.system.lock import lock
from archive.units import DAY


class Mirrored(NamedTuple):
    copied: int
    deleted: int
    held: int
    only_there: int


class Listing(NamedTuple):
    """What a remote holds."""

    snapshots: dict[Snapshot, int]  # with their sizes
    marks: set[str]
    keys: list[str] | None  # None if it has no label


def look(context: Context, remote: Remote) -> Listing:
    sizes = remote.sizes()
    keys = parse_label(remote.read(LABEL), "the mirror").keys if LABEL in sizes else None
    if keys is not None and set(keys).isdisjoint(context.label.keys):
        raise ArchiveError("That remote holds another archive, with another key.", "Name an empty folder.")
    snapshots = {snapshot: size for name, size in sizes.items() if (snapshot := Snapshot.parse(name))}
    return Listing(snapshots, {name.removeprefix(f"{MARKS}/") for name in sizes if name.startswith(f"{MARKS}/")}, keys)


def mirror(context: Context, address: str, *, fresh: bool = False) -> Mirrored:
    """Unless it is `fresh`, a remote that has lost its label is taken for an unplugged drive."""
    manifest, digest = context.manifest, context.keys.digest(address).hex()
    with lock(
        context.dirs.state / "mirror.lock", waiting_message="Waiting for another upload to the mirror to finish…"
    ):
        context.close_catalog()
        state = _state(context, address)
        try:
            result = _update(
                context, Remote(address), expected=not fresh and manifest.activity().mirror_address == digest
            )
        except ArchiveError:
            if address == context.settings.mirror:
                with manifest.updating_activity() as activity:
                    activity.mirror_failing_since = activity.mirror_failing_since or time.time()
            context.log("mirror failed")
            raise
        with manifest.updating_activity() as activity:
            activity.mirror_address, activity.mirror_state = digest, state
            activity.last_mirror, activity.mirror_failing_since = time.time(), 0
    return result


def keep_current(context: Context) -> None:
    """Mirror if the archive has changed, or a day has passed."""
    address, activity = context.settings.mirror, context.manifest.activity()
    if activity.mirror_state != _state(context, address) or abs(time.time() - activity.last_mirror) > DAY:
        mirror(context, address)


def _state(context: Context, address: str) -> str:
    catalog = context.catalog
    return context.keys.digest(repr((address, context.label, catalog.listed, sorted(catalog.marks.names)))).hex()


def _update(context: Context, remote: Remote, *, expected: bool) -> Mirrored:
    catalog, root, there = context.catalog, context.folder.root, look(context, remote)
    if expected and there.keys is None:
        raise ArchiveError(
            f"The mirror is not where it was, at {remote.address}.",
            "Plug it in, or begin it anew with `archive mirror REMOTE`.",
        )
    # Its marks count too, or a machine that is behind would put back what another has removed.
    marks = Marks(catalog.marks.names | there.marks)
    sizes = {each: context.folder.size(each) for each in catalog.present}
    arrived = {each.hash for each, size in there.snapshots.items() if sizes.get(each, size) == size}
    lacking = [
        head
        for session in catalog.sessions
        for head in catalog.heads(session)
        if head.hash not in arrived and not marks.is_removed(head) and not marks.is_superseded(head, arrived)
    ]
    verdicts = verify(context, lacking)  # damage must not spread either
    sending = verdicts.whole + verdicts.foreign
    remote.upload(root, [LABEL] if there.keys != context.label.keys else [])
    remote.upload(root, [each.name for each in sending])
    # Snapshots arrive before the marks that rely on them, and marks before the deletions that they call for.
    remote.upload(root, [f"{MARKS}/{name}" for name in catalog.marks.names - there.marks])
    # Rclone passes over a file that has gone meanwhile, and says nothing.
    arrived |= {each.hash for each in sending if context.folder.size(each)}
    doomed = [
        each
        for each in there.snapshots
        if marks.is_removed(each) or (each not in sizes and marks.is_superseded(each, arrived))
    ]
    remote.delete(each.name for each in doomed)
    held = {*there.snapshots, *sending} - {*doomed}
    return Mirrored(len(sending), len(doomed), len(held), len(held - sizes.keys()))
