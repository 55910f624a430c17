"""`install --from` sets up a new machine in one command, and can always be run again."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from kit import Machine, tree
from proof.evidence import in_trash, intercepting, needs_rclone, refusing
from proof.forging import forge_marks

pytestmark = needs_rclone


@pytest.fixture
def remote(machine, two, tmp_path):
    machine.run("mirror", tmp_path / "the remote")
    return tmp_path / "the remote"


@pytest.fixture
def new(machine, tmp_path):
    new = Machine(tmp_path / "new")
    shutil.copy(machine.config / "identity.txt", new.home / "key.txt")
    return new


def test_it_fetches_the_archive_and_sends_what_is_live_here(machine, remote, new):
    live = new.session()
    assert "Fetched 2 sessions" in new.run("install", "--from", "../the remote", "--identity", "key.txt").out
    machine.run("sync")
    assert new.ids() == machine.ids() and live.id in machine.ids()
    assert "print" not in new.run("status").out.lower()
    new.run("install", "--from", remote)


def test_bad_input_changes_nothing(remote, new, tmp_path):
    stranger = Machine(tmp_path / "stranger")
    stranger.run("install")
    before = tree(remote)
    for source, key, message in (
        ("undefined:bucket", "key.txt", "rclone config"),
        (tmp_path / "empty", "key.txt", "There is no archive at"),
        (stranger.archive, "key.txt", "not the key"),
        (remote, stranger.config / "identity.txt", "not the key"),
        (remote, "missing.txt", "missing.txt"),
        (remote, None, "--identity FILE"),
    ):
        assert message in new.run("install", "--from", source, *["--identity", key] * bool(key), status=1).err
        assert not new.archive.exists() and not new.claude.exists() and not (new.config / "identity.txt").exists()
    new.run("install", "--from", remote, "--new-archive", status=2)
    assert tree(remote) == before
    new.run("install", "--from", remote, "--identity", "key.txt")


@pytest.mark.parametrize("again", ["install", "hook"])
def test_an_interrupted_download_keeps_what_is_whole_and_is_continued(machine, remote, new, again):
    def cut_short(command, run):
        run()
        last = max(Path(command[-1]).rglob("*.age"))
        last.write_bytes(last.read_bytes()[:100])
        return refusing(command)

    arguments = "install", "--from", remote, "--identity", "key.txt"
    result = new.run(*arguments, before=intercepting("copy", cut_short), status=1)
    assert "not have been fetched completely" in result.err and len(new.ids()) == 1
    new.run("status", status=1)
    new.run(*arguments) if again == "install" else new.hook("SessionStart")
    assert new.ids() == machine.ids()
    new.run("status")


def test_a_machine_that_was_installed_first_is_connected_unless_its_archive_has_sessions(machine, remote, new):
    live = new.session()
    new.run("install")
    arguments = "install", "--from", remote, "--identity", "key.txt"
    assert "Move that folder aside" in new.run(*arguments, status=1).err
    new.archive.rename(new.home / "aside")
    new.run(*arguments)
    machine.run("sync")
    assert live.id in machine.ids() and new.ids() == machine.ids()


def test_a_lost_archive_is_fetched_again(machine, remote):
    before = tree(machine.archive)
    shutil.rmtree(machine.archive)
    assert "install --from" in machine.run("sync", status=1).err
    machine.run("install", "--from", remote)
    assert tree(machine.archive) == before


def test_what_forged_marks_remove_reaches_the_trash_of_a_new_machine(machine, remote, new):
    live = machine.session("word_wanted")
    machine.run("sync")
    forge_marks(remote, f"{live.id}.forgotten")
    assert "archive prune --undo" in new.run("install", "--from", remote, "--identity", "key.txt").err
    assert in_trash(new) == {"word_wanted"}
    new.run("prune", "--undo")
    assert live.id in new.ids()


@pytest.mark.parametrize("printed", ["before", "after"])
def test_the_key_sheet_works_whenever_it_was_printed(machine, two, new, tmp_path, printed):
    remote, sheet = tmp_path / "the remote", machine.run("key", "backup").out
    assert "Print it again" in machine.run("mirror", remote).err
    assert "Print it again" in machine.run("status").out
    if printed == "after":
        sheet = machine.run("key", "backup").out
        assert "Print it again" not in machine.run("status").out
    (new.home / "key.txt").write_text(sheet)
    (command,) = re.findall(r"install\.sh (--from .*)", sheet)
    new.run("install", *(remote if each == "REMOTE" else each for each in shlex.split(command)))
    assert new.ids() == machine.ids()
