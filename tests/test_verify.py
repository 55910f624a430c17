"""`archive verify` and `archive mirror`, with a folder as the remote."""

import shutil

import pytest
from kit import Machine, tree

needs_rclone = pytest.mark.skipif(not shutil.which("rclone"), reason="needs rclone")


def flip(path):
    data = bytearray(path.read_bytes())
    data[-20] ^= 1
    path.write_bytes(data)


@pytest.fixture
def two(machine):
    sessions = machine.session(days_ago=99), machine.session("quokka")
    machine.run("sync")
    return sessions


@pytest.fixture
def remote(machine, two, tmp_path):
    assert "archive key backup" in machine.run("mirror", tmp_path / "remote").err
    return tmp_path / "remote"


def names(folder):
    return sorted(path.name for path in folder.glob("[0-9]*/*/*/*.age"))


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


def test_repair_mends_from_live_files_and_never_deletes_the_only_copy(machine, two):
    for snapshot in machine.snapshots():
        flip(snapshot)
    two[0].sweep()
    (only,) = machine.snapshots(two[0])
    assert "Mended" in machine.run("verify", "--repair", status=1).out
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


@needs_rclone
@pytest.mark.parametrize("accident", ["flipped", "deleted", "deleted with the manifest"])
def test_an_accident_never_spreads_and_is_mended_from_the_mirror(machine, two, remote, accident):
    before = tree(machine.archive)
    assert tree(remote) == before
    two[0].sweep()
    (flip if accident == "flipped" else type(remote).unlink)(machine.snapshots(two[0])[0])
    if "manifest" in accident:
        machine.lose_manifest()
    machine.run("mirror")
    assert tree(remote) == before
    assert "from the mirror" in machine.run("verify", "--repair").out
    assert tree(machine.archive) == before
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
