"""Events in orders that nobody plans: folders that sync late, clocks that jump, files that go at a bad moment."""

import errno
import os
import shutil
import subprocess
import sys

import pyrage
import pytest
from kit import tree
from proof.evidence import SECRET, SNAPSHOTS, contents, flip, key_of, needs_rclone, twin, words

PASSWORD = "Tr0ub4dor" + "&horse-91"


def held(machine, folder=None):
    return b"".join(contents((folder or machine.archive).glob(SNAPSHOTS), key_of(machine)))


def redact(machine, status=0):
    return machine.run("redact", "--value", "-", "--yes", stdin=SECRET.encode(), status=status)


class SyncTool:
    """Carries changes between two machines' folders when it is told to, as Dropbox does in its own time."""

    def __init__(self, first):
        folder = shutil.copytree(first.archive, first.home.with_name("dropbox"))
        self.second = twin(first, first.home.with_name("second"), CLAUDE_ARCHIVE_DIR=folder)
        self._folders, self._agreed = (first.archive, folder), set(tree(folder))

    def carry(self, *kinds):
        """Of the kinds "marks", "snapshots" and "deletions"; all of them if none is named."""
        for source, target in (self._folders, self._folders[::-1]):
            here = set(tree(source))
            for name in here - self._agreed:
                if not kinds or ("marks" if name.startswith("marks/") else "snapshots") in kinds:
                    (target / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(source / name, target / name)
                    self._agreed.add(name)
            for name in self._agreed - here if not kinds or "deletions" in kinds else ():
                (target / name).unlink(missing_ok=True)
                self._agreed.remove(name)


@pytest.mark.parametrize(
    "order",
    [("marks", "deletions", "snapshots"), ("deletions", "snapshots", "marks"), ("snapshots", "deletions", "marks")],
    ids=" then ".join,
)
def test_changes_may_reach_another_machine_in_any_order(machine, order):
    grown, unwanted, old = (machine.session(f"word_{name} {SECRET}") for name in ("grown", "unwanted", "old"))
    machine.run("sync")
    tool = SyncTool(machine)
    tool.second.run("restore", "--all")
    grown.say("word_more")
    machine.run("sync")
    machine.run("forget", unwanted.id, "--yes")
    redact(machine)
    machine.run("prune", old.id, "--max-size", "1b", "--yes")
    for kind in (*order, None, None):
        tool.carry(*filter(None, [kind]))
        for each in (tool.second, machine):
            each.days_ahead += 1.1
            each.run("sync")
    if order[0] != "deletions":  # a snapshot that goes before its mark has come is a loss, and is captured again
        machine.run("prune", "--undo")
    for each in (machine, tool.second, machine):
        tool.carry()
        each.days_ahead += 1.1
        each.run("sync")
        each.run("verify")
    assert words(held(machine)) == {"word_grown", "word_more", "word_old"}
    assert SECRET.encode() not in held(machine)


def test_a_pin_outweighs_a_prune_by_a_machine_that_had_not_heard_of_it(machine):
    live = machine.session(days_ago=100)
    machine.run("sync")
    live.sweep()
    tool = SyncTool(machine)
    machine.run("pin", live.id)
    tool.second.run("prune", "--older-than", "30d", "--yes")
    tool.carry()
    machine.days_ahead = 8
    machine.run("sync")
    assert machine.ids() == [live.id]


def test_an_echo_stays_hidden_when_the_manifest_goes_after_the_file_that_gave_it_away(machine):
    live = machine.session(f"I logged in with {PASSWORD} and it worked")
    source = live.side("tool-results/env.txt", f"DB_PASSWORD={PASSWORD}\n")
    machine.run("sync")
    source.unlink()
    machine.run("sync")
    tool = SyncTool(machine)
    shutil.copytree(machine.claude / "projects", tool.second.claude / "projects")
    machine.lose_manifest()
    for each in (machine, tool.second):
        each.run("sync")
        assert PASSWORD.encode() not in each.stored()


def test_an_echo_that_was_stored_while_the_key_was_locked_goes_once_it_is_unlocked(machine):
    live = machine.session(f"I logged in with {PASSWORD} and it worked")
    source = live.side("tool-results/env.txt", f"DB_PASSWORD={PASSWORD}\n")
    machine.run("sync")
    source.unlink()
    live.say("later")
    machine.run("sync", env={"CLAUDE_ARCHIVE_IDENTITY_COMMAND": "false"})
    assert PASSWORD not in machine.run("show", live.id).out
    assert machine.run("search", PASSWORD, status=None).out == ""
    machine.run("sync")
    assert PASSWORD.encode() not in machine.stored()


@needs_rclone
@pytest.mark.parametrize("accident", [flip, os.unlink])
def test_redact_does_not_claim_to_have_cleaned_a_snapshot_that_it_could_not_read(machine, accident):
    live, copy = machine.session(f"it is {SECRET}"), machine.home / "mirror"
    machine.run("sync")
    machine.run("mirror", copy)
    live.sweep()
    accident(machine.snapshots()[0])
    machine.run("verify", status=1)
    status = redact(machine, status=None).status
    machine.run("verify", "--repair")
    if status:
        redact(machine)
    assert machine.ids() == [live.id]
    assert SECRET.encode() not in held(machine) + held(machine, copy)


def test_half_a_restored_file_never_replaces_the_whole(machine):
    def full_disk_across_drives():
        def copy_half(source, target, **_):
            with open(source, "rb") as whole, open(target, "wb") as half:
                half.write(whole.read(5))
            os._exit(1)

        def refusing(rename):
            def across_drives(source, target):
                if os.path.dirname(source) != os.path.dirname(target) and "/projects/" in str(target):
                    raise OSError(errno.EXDEV, "Invalid cross-device link")
                rename(source, target)

            return across_drives

        os.rename, os.replace, shutil.copyfile = refusing(os.rename), refusing(os.replace), copy_half

    live = machine.session()
    output = live.side("tool-results/out.txt", "the whole of a long output")
    machine.run("sync")
    live.sweep()
    machine.run("restore", live.id, before=full_disk_across_drives, status=None)
    machine.run("restore", live.id)
    assert output.read_text() == "the whole of a long output"


def test_reencrypting_never_shuts_out_a_key_that_was_not_removed(machine):
    recovery = pyrage.x25519.Identity.generate()
    machine.run("key", "add", recovery.to_public())
    machine.session()
    machine.run("sync")
    twin(machine, machine.home.with_name("second")).run("key", "reencrypt", status=None)
    (snapshot,) = machine.snapshots()
    assert pyrage.decrypt(snapshot.read_bytes(), [recovery])


def test_what_changed_while_a_session_was_pruned_is_archived_after_the_undo(machine):
    live = machine.session(days_ago=100)
    machine.run("sync")
    live.side("tool-results/late.txt", "word_late")
    machine.run("prune", "--older-than", "30d", "--yes")
    machine.run("sync")
    machine.run("prune", "--undo")
    machine.run("sync")
    assert words(held(machine)) == {"word_late"}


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


def test_a_snapshot_that_could_not_be_read_for_a_moment_is_not_given_up(machine):
    live = machine.session("word_fuller")
    machine.run("sync")
    (fuller,) = machine.snapshots()
    live.path.write_bytes(b"")
    live.say("a new start")
    machine.run("sync")

    def unreadable():
        def refuse(event, arguments):
            if event == "open" and str(arguments[0]) == str(fuller):
                raise OSError(errno.EIO, "Input/output error")

        sys.addaudithook(refuse)

    machine.run("verify", "--repair", before=unreadable, status=None)
    machine.run("verify")
    assert words(held(machine)) == {"word_fuller"}


def test_repair_does_not_call_a_loss_mended_when_the_live_file_is_emptier(machine):
    live = machine.session().say("third")
    machine.run("sync")
    live.path.write_bytes(live.path.read_bytes().partition(b"\n")[0] + b"\n")
    flip(machine.snapshots()[0])
    assert "Mended" not in machine.run("verify", "--repair", status=None).out


def test_live_files_are_archived_again_when_any_snapshot_that_they_came_from_is_lost(machine):
    live = machine.session(days_ago=2)
    live.side("tool-results/out.txt", "word_side")
    machine.run("sync")
    (first,) = machine.snapshots()
    live.sweep()
    live.say("a new start").say("that grows").say("past the old")
    machine.run("sync")
    live.sweep()
    machine.run("restore", live.id)
    first.unlink()
    machine.run("sync")
    assert words(held(machine)) == {"word_side"}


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


def test_an_old_copy_that_is_put_back_after_a_prune_is_not_hidden_from_redact(machine):
    live = machine.session(f"it is {SECRET}")
    machine.run("sync")
    backup = shutil.copytree(machine.archive, machine.home / "backup")
    live.say("more")
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    live.sweep()
    machine.run("prune", "--max-size", "1b", "--yes")
    shutil.copytree(backup, machine.archive, dirs_exist_ok=True)
    redact(machine)
    assert SECRET.encode() not in machine.stored()


def test_force_does_not_write_over_a_live_transcript_whose_snapshot_has_rotted(machine):
    live = machine.session()
    machine.run("sync")
    (first,) = machine.snapshots()
    live.path.write_bytes(b"")
    live.say("word_only_live")
    machine.run("sync")
    (second,) = set(machine.snapshots()) - {first}
    flip(second)
    machine.run("restore", live.id, "--force", status=None)
    assert words(held(machine), live.path.read_bytes()) == {"word_only_live"}


@needs_rclone
def test_repair_brings_back_lost_marks_with_the_snapshots(machine):
    pinned, unwanted = machine.session(days_ago=100), machine.session()
    machine.run("sync")
    machine.run("pin", pinned.id)
    machine.run("forget", unwanted.id, "--yes")
    machine.run("mirror", machine.home / "mirror")
    pinned.sweep()
    for folder in filter(os.path.isdir, machine.archive.iterdir()):
        shutil.rmtree(folder)
    machine.run("verify", "--repair")
    machine.run("sync")
    machine.run("prune", "--older-than", "30d", "--yes")
    assert machine.ids() == [pinned.id]


def test_an_echo_stays_hidden_when_a_pruned_session_grows(machine):
    live = machine.session(f"I logged in with {PASSWORD} and it worked")
    source = live.side("tool-results/env.txt", f"DB_PASSWORD={PASSWORD}\n")
    machine.run("sync")
    machine.run("prune", "--max-size", "1b", "--yes")
    source.unlink()
    live.say("later")
    machine.run("sync")
    assert machine.ids() == [live.id] and PASSWORD.encode() not in machine.stored()


def test_a_session_that_one_machine_resumed_keeps_its_side_files_when_another_prunes_it(machine):
    live = machine.session(days_ago=100)
    output = live.side("tool-results/out.txt", "word_side")
    machine.run("sync")
    tool = SyncTool(machine)
    output.unlink()
    live.say("resumed")
    machine.run("sync", env={"CLAUDE_ARCHIVE_IDENTITY_COMMAND": "false"})
    tool.second.run("prune", "--older-than", "30d", "--yes")
    tool.carry()
    machine.run("sync")
    assert words(held(machine)) == {"word_side"}


def test_after_a_prune_that_is_undone_an_added_key_opens_everything(machine):
    spare = pyrage.x25519.Identity.generate()
    machine.session(days_ago=100)
    machine.run("sync")
    machine.run("prune", "--older-than", "30d", "--yes")
    refused = machine.run("key", "add", spare.to_public(), "--reencrypt", status=None).status
    machine.run("prune", "--undo")
    if refused:
        machine.run("key", "reencrypt")
    (snapshot,) = machine.snapshots()
    assert pyrage.decrypt(snapshot.read_bytes(), [spare])
