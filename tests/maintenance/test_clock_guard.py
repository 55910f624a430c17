"""A wrong clock deletes nothing."""

import re
import shutil
import subprocess

import pytest
from kit import DAY, PROGRAM
from proof.evidence import (
    twin,
)

from archive.maintenance.clock_guard import advance


@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_a_clock_that_jumps_ahead_prunes_nothing(machine, manifest):
    lives = [machine.session(days_ago=days) for days in (1, 2, 3)]
    machine.configure('keep = "1y"')
    machine.run("sync")
    if manifest == "lost":
        machine.lose_manifest()
    lives.append(machine.session("dated by the wrong clock", days_ago=-3650))
    for machine.days_ahead in (3650, 3651.1, 3660, 0):
        machine.run("sync")
    assert set(machine.ids()) == {live.id for live in lives}


def test_a_prune_made_while_the_clock_was_behind_still_has_its_week(machine):
    live = machine.session()
    machine.run("sync")
    live.sweep()
    machine.days_ahead = -400
    machine.run("prune", "--max-size", "1b", "--yes")
    machine.days_ahead = 1.1
    machine.run("sync")
    machine.run("prune", "--undo")
    assert machine.ids() == [live.id]


def test_a_prune_on_a_machine_that_was_long_idle_still_has_its_week(machine):
    live = machine.session()
    machine.run("sync")
    live.sweep()
    busy = twin(machine, machine.home.with_name("busy"))
    for busy.days_ahead in (50, 100, 150):
        busy.run("sync")
    machine.days_ahead, busy.days_ahead = 151, 152
    machine.run("prune", "--older-than", "30d", "--yes")
    busy.run("sync")
    machine.run("prune", "--undo")
    assert machine.ids() == [live.id]


def test_the_steady_clock_catches_up_after_a_long_absence():
    last = steady = 1e9
    for day in range(100, 200):
        now = 1e9 + day * DAY
        last, steady = now, advance(steady, last, now)
    assert steady == now


def test_an_automatic_prune_of_most_of_the_archive_waits_for_the_user(machine):
    lives = [machine.session(days_ago=days) for days in (1, 400, 500, 600)]
    machine.configure('keep = "1y"')
    machine.days_ahead = 1.1
    machine.run("sync")
    assert set(machine.ids()) == {live.id for live in lives}
    command = re.search(r"`archive (prune.*)`", machine.run("status", status=1).out)[1]
    machine.run(*command.split(), "--yes")
    assert machine.ids() == [lives[0].id]
    machine.run("status")


@pytest.mark.skipif(not shutil.which("faketime"), reason="needs faketime")
def test_a_lost_manifest_and_a_clock_ten_years_ahead_prune_nothing(machine):
    lives = [machine.session(days_ago=days) for days in (1, 2, 3)]
    machine.configure('keep = "1y"')
    machine.run("sync")
    machine.lose_manifest()
    subprocess.run(["faketime", "-f", "+3650d", PROGRAM, "sync"], env=machine.env, check=True)
    assert set(machine.ids()) == {live.id for live in lives}
