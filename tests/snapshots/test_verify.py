"""`archive verify` and `archive mirror`, with a folder as the remote."""

import pytest
from proof.evidence import flip


@pytest.mark.parametrize("key", ["there", "gone"])
def test_each_damaged_or_missing_session_is_named(machine, two, key):
    if key == "gone":
        (machine.config / "identity.txt").unlink()
    machine.run("verify")
    machine.snapshots(two[0])[0].unlink()
    flip(machine.snapshots(two[1])[0])
    told = machine.run("verify", status=1).out
    assert f"{two[0].id}: missing" in told and f"{two[1].id}: damaged" in told
    assert "verify --repair" in machine.run("status", status=1).out


def test_repair_restores_from_live_files_and_never_deletes_the_only_copy(machine, two):
    for snapshot in machine.snapshots():
        flip(snapshot)
    two[0].sweep()
    (only,) = machine.snapshots(two[0])
    assert "Repaired" in machine.run("verify", "--repair", status=1).out
    assert only.exists() and len(list(machine.archive.rglob("*.age"))) == 3
    two[1].sweep()
    machine.run("restore", two[1].id)
    machine.run("forget", two[0].id, "--yes")
    machine.run("verify"), machine.run("status")


def test_housekeeping_finds_rot_unasked_and_tells(machine, two):
    flip(machine.snapshots(two[0])[0])
    two[0].sweep()
    machine.days_ahead = 31
    machine.run("sync")
    assert "damaged" in machine.hook("SessionStart")
