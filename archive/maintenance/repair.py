"""Repair damaged and missing snapshots from the live files, when no copy with the same bytes can be had."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from archive.capture.changes import change_detectors
from archive.capture.memory import LivePlaces, capture_memory
from archive.capture.rescue import rescue_prompts
from archive.capture.sessions import capture, capture_now
from archive.snapshots.writer import Writer
from archive.store.folder import DAMAGED, KEPT
from archive.store.names import Snapshot


@dataclass
class Repaired:
    from_live: list[Snapshot] = field(default_factory=list)
    set_aside: list[Snapshot] = field(default_factory=list)  # lost, but other snapshots of the session remain


def repair(writer: Writer, faulty: Collection[Snapshot], *, may_give_up: bool) -> Repaired:
    """A damaged file is moved aside, never deleted. Unless `may_give_up`, that needs a snapshot that replaces it."""
    result, rows = Repaired(), writer.catalog.rows
    broken = [each for each in faulty if each.hash not in writer.catalog.sound]
    records = {each: rows[each.name].records or 0 for each in broken if each.name in rows}
    live, safe = capture_now(writer, {each.session for each in broken})
    if broken:
        _capture_the_rest(writer, {each.session for each in broken})
    alive, catalog = safe & {each.id for each in live if each.transcript}, writer.catalog
    for snapshot in broken:
        sound = [each for each in catalog.heads(snapshot.session) if each.hash in catalog.sound]
        if catalog.holds(snapshot):
            result.from_live.append(snapshot)
        elif may_give_up and sound:
            is_complete = any((catalog.rows[each.name].records or 0) >= records.get(snapshot, 0) for each in sound)
            (result.from_live if snapshot.session in alive and is_complete else result.set_aside).append(snapshot)
    done = result.from_live + result.set_aside
    writer.move([each for each in done if each in catalog.listed], KEPT, DAMAGED)
    writer.stop_expecting(done)
    return result


def _capture_the_rest(writer: Writer, ids: set[str]) -> None:
    """Sessions in the sources, memory and rescued prompts can be written again too."""
    folders = [(changes, changes.scan().sessions) for changes in change_detectors(writer.context)]
    for changes, sessions in folders:
        if pending := changes.pending([each for each in sessions if each.id in ids], changes.records(ids)):
            capture(writer, changes, pending)
        with suppress(PermissionError):  # `sync` reports it
            capture_memory(writer, LivePlaces(writer.context, changes, sessions))
            rescue_prompts(writer, changes, [each for _, found in folders for each in found])
