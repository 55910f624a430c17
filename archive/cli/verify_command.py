from contextlib import suppress

import click

from archive.cli import options
from archive.cli.mirroring import exchange
from archive.cli.output import complain, print_json, progress, say, tell
from archive.context import Context
from archive.errors import ArchiveError, LockedError
from archive.maintenance.arrivals import process_arrivals
from archive.maintenance.copy_in import recover_copies
from archive.maintenance.repair import repair
from archive.memory_ids import count_sessions
from archive.setup import problems
from archive.snapshots.merge import merge_pending
from archive.snapshots.verify import verify
from archive.snapshots.write_lock import writing
from archive.store.keys import NoKeyError
from archive.store.names import Snapshot
from archive.units import count, show_size

_FETCHED = "Fetched from the mirror."  # another machine added it, or it was lost together with the manifest
_LOST = "It is lost. Other snapshots of the session remain, but may lack its last turns."


@click.command(epilog=options.epilog("verify", "verify --repair", failure="something is damaged or missing"))
@click.option("--repair", "should_repair", is_flag=True, help="Repair from the mirror or from the live files.")
@options.as_json
def command(should_repair: bool, as_json: bool) -> int:
    """Check that every snapshot is complete and unmodified, and name any that is damaged or missing.

    Without the private key, it still checks each file against the hash in its name.
    """
    context = options.open_context()
    with suppress(LockedError, NoKeyError):
        context.access.unlock()
    with writing(context) as writer:
        recover_copies(writer)
        with progress("Verifying") as update:
            verdicts = verify(context, writer.catalog.present, update)
        faults = verdicts.faults | dict.fromkeys(writer.catalog.missing, "It is missing.")
    repairs = _repair(context, faults) if should_repair else {}
    problems.update_notice(context)
    fetched = {each.session for each, result in repairs.items() if result == _FETCHED}
    repairs = {each: result for each, result in repairs.items() if result != _FETCHED}
    left, decrypted = faults.keys() - repairs, context.access.can_read()
    status = int(bool(left) or _LOST in repairs.values())
    if as_json:
        rows = [
            {"id": each.session, "snapshot": each.name, "fault": faults.get(each), "repair": repairs.get(each)}
            for each in sorted({*faults, *repairs})
        ]
        summary = {"ok": not status, "whole": len(verdicts.whole), "decrypted": decrypted}
        print_json(summary | {"faults": rows, "fetched": sorted(fetched)})
        return status
    for each in sorted({*faults, *repairs}):
        state = "damaged" if each in verdicts.faults else "missing"
        tell(f"Session {each.session}: {state}, {each.name}. {repairs.get(each, '')}".rstrip())
    if fetched:
        tell(f"Fetched {count_sessions(fetched)} from the mirror.")
    checked = len(verdicts.whole) + len(verdicts.foreign) + len(faults)
    result = f"{len(left):,} damaged or missing" if left else "no problems" + " remain" * bool(repairs)
    tell(f"Checked {count(checked, 'snapshot')} ({show_size(verdicts.size)}): {result}.")
    if not decrypted:
        tell("The private key was not available, so the files were checked against their hashes but not decrypted.")
    if verdicts.foreign:
        say(f"{count(len(verdicts.foreign), 'snapshot')} for another key could be hashed but not decrypted.")
    if left and should_repair:
        say("There was nothing to repair those from, so they were left as they are.")
        say("Copy them back from a backup, or give them up with `archive forget ID`.")
    elif left:
        say("Run `archive verify --repair`.")
    return status


def _repair(context: Context, faults: dict[Snapshot, str]) -> dict[Snapshot, str]:
    """The mirror comes first, because it has the very same files.

    It is asked even if nothing seems to be wrong, since the manifest may have been lost with the snapshots.
    """
    fetched, has_failed = [], False
    if context.settings.mirror:
        try:
            fetched = exchange(context, context.settings.mirror, retry=True).fetched
        except ArchiveError as error:
            complain(error)
            has_failed = True
    with writing(context) as writer:
        # The mirror may have failed only after it had delivered.
        fetched += [each for each in faults if each.hash in writer.catalog.sound and context.folder.is_whole(each)]
        repaired = repair(writer, faults.keys() - fetched, may_give_up=not has_failed)
        process_arrivals(writer)
        merge_pending(writer)
    return (
        {each: "Repaired from the mirror." if each in faults else _FETCHED for each in fetched}
        | dict.fromkeys(repaired.from_live, "Repaired: the session is in a newer snapshot.")
        | dict.fromkeys(repaired.set_aside, _LOST)
    )
