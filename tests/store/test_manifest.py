"""The record of what should exist survives a look at another archive, and a move."""

import shutil

import pytest
from kit import tree

from archive.store.manifest import Manifest
from archive.store.names import Snapshot


@pytest.fixture
def lost(machine):
    live = machine.session()
    machine.session()
    machine.run("sync")
    live.sweep()
    shutil.copytree(machine.archive, machine.home / "backup")
    machine.snapshots(live)[0].unlink()
    return live


@pytest.mark.parametrize("command", ["list", "verify", "status"])
def test_a_loss_is_still_reported_after_a_look_at_a_backup(machine, lost, command):
    machine.run(command, env={"CLAUDE_ARCHIVE_DIR": machine.home / "backup"}, status=None)
    assert lost.id in machine.run("verify", status=1).out


def test_a_loss_is_still_reported_after_another_archive_was_used(machine, lost):
    machine.run("install", "--new-archive", env={"CLAUDE_ARCHIVE_DIR": machine.home / "other"})
    machine.run("verify")
    machine.configure("")
    assert lost.id in machine.run("verify", status=1).out


def test_a_loss_is_still_reported_after_a_move(machine, lost):
    machine.archive.rename(machine.home / "moved")
    machine.configure('dir = "~/moved"')
    assert lost.id in machine.run("verify", status=1).out


def test_opening_the_catalog_writes_nothing(machine, lost):
    shutil.copytree(machine.home / "backup", machine.archive, dirs_exist_ok=True)
    for manifest in machine.state.rglob("manifest.sqlite"):
        manifest.unlink()
    machine.run("status", status=None)
    before = tree(machine.state), tree(machine.archive)
    machine.snapshots(lost)[0].unlink()
    assert "missing" not in machine.run("status", status=None).out
    assert tree(machine.state) == before[0]


def test_an_arrival_is_still_screened_when_the_disk_is_too_full_to_record_it(tmp_path):
    manifest = Manifest(tmp_path)
    manifest.database.try_change = lambda *_: None
    manifest.expect([Snapshot.named("theirs", 0, "0" * 64)], from_elsewhere=True)
    assert manifest.unscreened.read() == {"theirs"}
