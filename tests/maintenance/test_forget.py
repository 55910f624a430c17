"""`forget` and `redact` reach every copy that this machine can see."""

import errno
import os
import shutil

import pytest
from kit import Live
from proof.evidence import SECRET, needs_rclone, partner, redact

COPIES = {
    "Dropbox": lambda path: path.with_name(path.stem + " (Kim's conflicted copy 2026-03-31).age"),
    "Syncthing": lambda path: path.with_name(path.stem + ".sync-conflict-20260331-101500-ABCDEFG.age"),
    "iCloud": lambda path: path.with_name(path.name.replace(".tar", " 2.tar")),
    "OneDrive": lambda path: path.with_name(path.name.replace(".tar", "-LAPTOP.tar")),
    "a folder": lambda path: path.parent.with_name(path.parent.name + " (1)") / path.name,
}


def duplicate(snapshot, tool):
    copy = COPIES[tool](snapshot)
    copy.parent.mkdir(exist_ok=True)
    return shutil.copy(snapshot, copy)


@pytest.mark.parametrize("selector", [("--project", "/work/acme"), ("--branch", "secret"), ("--until", "5d")])
def test_a_selector_reaches_the_trash_and_what_is_not_yet_archived(machine, selector):
    def unwanted(days_ago):
        return machine.session(project="/work/acme", days_ago=days_ago).say("x", days_ago=days_ago, gitBranch="secret")

    other, trashed = machine.session(), unwanted(100)
    machine.run("sync")
    trashed.sweep()
    machine.run("prune", "--older-than", "30d", "--yes")
    unwanted(10)
    assert "Forgot 2 sessions" in machine.run("forget", *selector, "--yes").err
    machine.run("prune", "--undo", status=1)
    machine.run("sync")
    assert machine.ids() == [other.id] and len(list(machine.archive.rglob("*.age"))) == 1


def test_redact_with_a_selector_reaches_the_trash(machine):
    machine.session(f"it is {SECRET}", days_ago=100)
    machine.run("sync")
    machine.run("prune", "--older-than", "30d", "--yes")
    machine.run("redact", "--project", "/work/shop", "--value", "-", "--yes", stdin=SECRET.encode())
    assert b"it is [REDACTED:" in machine.stored() and SECRET.encode() not in machine.stored()


@pytest.mark.parametrize("tool", COPIES)
def test_forget_deletes_a_sync_tools_duplicate(machine, tool):
    unwanted, other = machine.session(), machine.session()
    machine.run("sync")
    gone, kept = (duplicate(machine.snapshots(live)[0], tool) for live in (unwanted, other))
    machine.run("forget", unwanted.id, "--yes")
    assert not gone.exists() and kept.exists()


@pytest.mark.parametrize("tool", COPIES)
@pytest.mark.parametrize("original", ["there", "renamed"])
def test_redact_deletes_a_duplicate_and_keeps_the_session(machine, tool, original):
    live = machine.session(f"it is {SECRET}")
    machine.run("sync")
    live.sweep()
    (snapshot,) = machine.snapshots()
    duplicate(snapshot, tool)
    if original == "renamed":
        snapshot.unlink()
    redact(machine)
    assert machine.ids() == [live.id] and SECRET.encode() not in machine.stored()


def test_a_selector_is_tested_on_what_a_session_has_gained_since_it_was_archived(machine):
    live = machine.session()
    machine.run("sync")
    live.say("more", gitBranch="secret")
    machine.run("forget", "--branch", "secret", "--yes")
    machine.run("sync")
    assert machine.stored() == b""


def test_a_selector_reaches_a_session_of_which_only_a_duplicate_is_left(machine):
    live = machine.session(project="/work/acme")
    machine.run("sync")
    live.sweep()
    (snapshot,) = machine.snapshots()
    duplicate(snapshot, "Dropbox")
    snapshot.unlink()
    machine.run("forget", "--project", "/work/acme", "--yes")
    assert machine.stored() == b""


def test_a_missing_session_that_a_selector_cannot_be_tested_on_is_named(machine):
    lost, _ = machine.session(project="/work/acme"), machine.session(project="/work/acme")
    machine.run("sync")
    lost.sweep()
    machine.snapshots(lost)[0].unlink()
    assert lost.id in machine.run("forget", "--project", "/work/acme", "--yes", status=1).err


def test_a_project_takes_the_sessions_that_only_their_folder_ties_to_it(machine, tmp_path):
    (project := tmp_path / "a-b").mkdir()
    moved, namesake = machine.session(project="/work/old"), machine.session(project=tmp_path / "a/b")
    (bare := Live(machine.claude, project)).side("tool-results/a.txt", "quokka")
    machine.run("sync")
    bare.sweep()
    machine.run("restore", moved.id, "--to", project)
    assert "Forgot 2 sessions" in machine.run("forget", "--project", project, "--yes").err
    machine.run("sync")
    assert machine.ids() == [namesake.id]


@needs_rclone
def test_a_selector_reaches_what_is_only_on_the_mirror(machine, tmp_path):
    machine.run("mirror", remote := tmp_path / "remote")
    other = partner(machine, remote)
    kept, _ = other.session(), other.session(project="/work/acme")
    other.note("a note", project="/work/acme")
    other.run("sync")
    other.run("mirror")
    machine.session(project="/work/acme")
    unplugged = remote.rename(tmp_path / "unplugged")
    machine.run("sync", status=None)
    unplugged.rename(remote)
    machine.run("forget", "--project", "/work/acme", status=1)
    assert len(list(remote.rglob("*.age"))) == 3, "what is about to be forgotten must not be sent"
    assert "Forgot 2 sessions and 1 memory version" in machine.run("forget", "--project", "/work/acme", "--yes").err
    assert machine.ids() == [kept.id] and len(list(remote.rglob("*.age"))) == 1


@needs_rclone
def test_a_selector_says_that_it_cannot_reach_an_unplugged_mirror(machine, tmp_path):
    machine.session()
    machine.run("sync")
    machine.run("mirror", remote := tmp_path / "remote")
    remote.rename(tmp_path / "unplugged")
    assert "only on the mirror" in machine.run("forget", "--all", "--yes", status=1).err
    assert machine.stored() == b"" and not remote.exists()


def test_a_history_that_cannot_be_read_stops_neither_forget_nor_repair(machine):
    def deny():
        def guarded(path, *arguments, real=os.open, **options):
            if str(path).endswith("history.jsonl"):
                raise PermissionError(errno.EACCES, "Permission denied", path)
            return real(path, *arguments, **options)

        os.open = guarded

    unwanted, lost = machine.session(project="/work/acme"), machine.session()
    machine.run("sync")
    machine.typed("hello", None)
    machine.run("forget", "--project", unwanted.project, "--yes", before=deny)
    machine.snapshots(lost)[0].unlink()
    machine.run("verify", "--repair", before=deny)
    assert machine.ids() == [lost.id]


def test_forget_warns_of_the_plaintext_first_and_names_the_files_afterwards(machine):
    live, other = machine.session(), machine.session()
    for number in range(7):
        live.side(f"file-history/{number}@v1", "text")
    machine.run("sync")
    assert "stay in plaintext" in machine.run("forget", live.id, status=1).err
    told = machine.run("forget", live.id, "--yes").err
    assert f"~/{live.path.relative_to(machine.home)}" in told and "and 3 more" in told and other.id not in told


def test_a_session_is_not_said_to_be_forgotten_twice(machine):
    live, other = machine.session(), machine.session()
    machine.run("sync"), machine.run("forget", live.id, "--yes")
    for options in ([], ["--yes"]):
        told = machine.run("forget", live.id, *options).err
        assert "already forgotten" in told and "Forgot " not in told and live.path.name in told
    assert "Forgot 1 session." in machine.run("forget", live.id, other.id, "--yes").err


@pytest.mark.parametrize("name", ["{}-backup.jsonl", "{} copy.jsonl"])
@pytest.mark.parametrize("state", ["not archived", "archived", "deleted"])
def test_forget_reaches_a_copy_that_the_user_made_but_no_fork(machine, name, state):
    live, fork = machine.session("wombat"), Live(machine.claude, "/work/shop")
    fork.say("quokka", sessionId=live.id)
    copy = shutil.copy(live.path, live.path.with_name(name.format(live.id)))
    if state != "not archived":
        machine.run("sync")
    if state == "deleted":
        os.unlink(copy)
    assert "under another name" in machine.run("forget", live.id, "--yes").err
    machine.run("sync")
    assert machine.ids() == [fork.id] and b"wombat" not in machine.stored()
