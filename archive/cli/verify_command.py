from contextlib import suppress

import click

from archive.cli import options
from archive.cli.output import complain, print_json, progress, say
from archive.context import Context
from archive.errors import LockedError
from archive.setup import problems
from archive.snapshots.merge import merge_pending
from archive.snapshots.verify import reinstate, verify
from archive.store.keys import NoKeyError
from archive.store.names import Snapshot
from archive.units import count, show_size

_LOST = "It is lost. Other snapshots of the session remain, but may lack its last turns."


@click.command(epilog=options.epilog("verify", "verify --repair", failure="something is damaged or missing"))
@click.option("--repair", is_flag=True, help="Mend from the mirror or the live files.")
@options.as_json
def command(repair: bool, as_json: bool) -> int:
    """Read every snapshot to its authenticated end, and name each that is damaged or missing.

    Without the key it still checks each file against the hash in its name.
    """
    context = options.open_context()
    with suppress(LockedError, NoKeyError):
        context.unlock()
    with context.writing():
        reinstate(context)
        with progress("Verifying") as update:
            verdicts = verify(context, context.catalog.present, update)
        faults = verdicts.faults | dict.fromkeys(context.catalog.missing, "It is missing.")
        mended = _repair(context, faults) if repair else {}
        if repair:
            merge_pending(context)
    problems.update_notice(context)
    left = faults.keys() - mended
    status = int(bool(left) or _LOST in mended.values())
    if as_json:
        rows = [
            {"id": each.session, "snapshot": each.name, "fault": faults.get(each), "repair": mended.get(each)}
            for each in sorted({*faults, *mended})
        ]
        print_json({"ok": not status, "whole": len(verdicts.whole), "decrypted": context.can_read(), "faults": rows})
        return status
    for each in sorted({*faults, *mended}):
        state = "damaged" if each in verdicts.faults else "missing"
        print(f"Session {each.session}: {state}, {each.name}. {mended.get(each, '')}".rstrip())
    how = "read to the end" if context.can_read() else "hashed but not decrypted, for want of the key"
    whole, size = len(context.catalog.sound - {each.hash for each in left}), show_size(verdicts.size)
    unsound = f"{len(left) or 'none'}{' now' * bool(mended)} damaged or missing"
    print(f"{count(whole, 'snapshot')} whole, {unsound} ({size} {how}).")
    if verdicts.foreign:
        say(f"{count(len(verdicts.foreign), 'snapshot')} for another key could be hashed but not decrypted.")
    if left and repair:
        say("There was nothing to mend those from, so they are left as they are.")
        say("Copy them back from a backup, or give them up with `archive forget ID`.")
    elif left:
        say("Run `archive verify --repair`.")
    return status


def _repair(context: Context, faults: dict[Snapshot, str]) -> dict[Snapshot, str]:
    from archive.maintenance.repair import repair

    repaired = repair(context, list(faults))
    if repaired.mirror_error:
        complain(repaired.mirror_error)
    if repaired.from_mirror and context.values:
        say("What came from the mirror may hold a secret that you have named since. Run `archive redact --yes`.")
    return (
        dict.fromkeys(repaired.from_mirror, "Mended from the mirror.")
        | dict.fromkeys(repaired.from_live, "Mended: the session is in a newer snapshot.")
        | dict.fromkeys(repaired.set_aside, _LOST)
    )
