"""The mirror follows the archive, and no accident spreads to it."""

import shutil
import subprocess

import pytest
from kit import Machine, tree
from proof.evidence import (
    flip,
    held,
    needs_rclone,
    words,
)


@needs_rclone
def test_the_mirror_keeps_a_snapshot_whose_successor_vanished_on_the_way(machine):
    live, copy = machine.session("word_first", days_ago=3), machine.home / "mirror"
    machine.run("sync")
    machine.run("mirror", copy)
    machine.configure("")
    live.say("more")
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    (successor,) = machine.snapshots()

    def vanish_before_the_upload():
        run = subprocess.run

        def late(command, **named):
            if command[1] == "copy":
                successor.unlink(missing_ok=True)
            return run(command, **named)

        subprocess.run = late

    machine.run("mirror", copy, before=vanish_before_the_upload, status=None)
    assert words(held(machine, copy)) == {"word_first"}


@pytest.fixture
def remote(machine, two, tmp_path):
    assert "archive key backup" in machine.run("mirror", tmp_path / "remote").err
    return tmp_path / "remote"


def names(folder):
    return sorted(path.name for path in folder.glob("[0-9]*/*/*/*.age"))


@needs_rclone
@pytest.mark.parametrize("accident", ["flipped", "deleted", "deleted with the manifest"])
def test_an_accident_never_spreads_and_is_repaired_from_the_mirror(machine, two, remote, accident):
    before = tree(machine.archive)
    assert tree(remote) == before
    two[0].sweep()
    (flip if accident == "flipped" else type(remote).unlink)(machine.snapshots(two[0])[0])
    if "manifest" in accident:
        machine.lose_manifest()
    if accident == "flipped":  # it is not known to be damaged yet
        machine.run("mirror")
    assert "from the mirror" in machine.run("verify", "--repair").out
    assert tree(machine.archive) == tree(remote) == before
    machine.run("verify")


@needs_rclone
def test_damage_is_not_uploaded(machine, two, tmp_path):
    flip(machine.snapshots(two[0])[0])
    machine.run("mirror", tmp_path / "remote")
    assert names(tmp_path / "remote") == [machine.snapshots(two[1])[0].name]


@needs_rclone
@pytest.mark.parametrize("command", ["prune --older-than 90d", "forget --until 90d", "redact --value -"])
def test_what_is_removed_on_purpose_goes_and_a_machine_that_is_behind_does_not_put_it_back(
    machine, two, remote, tmp_path, command
):
    before, behind = names(remote), Machine(tmp_path / "behind")
    shutil.copytree(machine.archive, behind.archive)
    behind.run("install", "--identity", machine.config / "identity.txt")
    machine.run(*command.split(), "--yes", stdin=b"quokka")
    assert names(remote) == names(machine.archive) != before
    behind.run("mirror", remote)
    assert names(remote) == names(machine.archive)


@needs_rclone
def test_the_worker_keeps_the_mirror_current(machine, remote):
    machine.hook(session=machine.session())
    assert names(remote) == names(machine.archive) and len(names(remote)) == 3
    assert "up to date just now" in machine.run("status").out


@needs_rclone
def test_a_mirror_that_is_away_is_not_begun_anew_and_is_told_after_some_days(machine, remote):
    shutil.rmtree(remote)
    machine.session()
    assert "not where it was" in machine.run("sync", status=1).err
    assert not remote.exists() and not (machine.state / "notice.json").exists()
    assert "archive mirror" in machine.run("status", status=1).out
    machine.days_ahead = 4
    machine.run("sync", status=1)
    assert "mirror" in (machine.state / "notice.json").read_text()


@needs_rclone
def test_bad_remotes_get_a_message_and_are_not_remembered(machine, two, tmp_path):
    stranger = Machine(tmp_path / "stranger")
    stranger.run("install")
    assert "another archive" in machine.run("mirror", stranger.archive, status=1).err
    assert "rclone config" in machine.run("mirror", "undefined:bucket", status=1).err
    assert "not on PATH" in machine.run("mirror", tmp_path / "r", status=1, env={"PATH": "/nowhere"}).err
    assert "inside" in machine.run("mirror", machine.archive / "copy", status=2).err
    assert "Name one" in machine.run("mirror", status=2).err
