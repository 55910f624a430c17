"""The mirror follows the archive, and no accident spreads to it."""

import json
import shutil
import subprocess
import sys
from functools import partial

import pyrage
import pytest
from kit import Machine, tree
from proof.evidence import flip, held, intercepting, needs_rclone, partner, refusing, words
from proof.forging import forge_file, forge_marks, forge_snapshot

from archive.maintenance import rclone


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
    told = machine.run("status", status=1).out
    assert "archive mirror" in told and "drive may be unplugged" in told
    machine.days_ahead = 4
    machine.run("sync", status=1)
    assert "mirror" in (machine.state / "notice.json").read_text()


@needs_rclone
def test_bad_remotes_get_a_message_and_are_not_remembered(machine, two, tmp_path):
    stranger = Machine(tmp_path / "stranger")
    stranger.run("install")
    assert "another archive" in machine.run("mirror", stranger.archive, status=1).err
    assert "rclone config" in machine.run("mirror", "undefined:bucket", status=1).err
    nowhere = partial(setattr, rclone, "_USUAL_FOLDERS", ())
    assert "not on PATH" in machine.run("mirror", tmp_path / "r", status=1, env={"PATH": "/no"}, before=nowhere).err
    assert "inside" in machine.run("mirror", machine.archive / "copy", status=2).err
    assert "Name one" in machine.run("mirror", status=2).err


@needs_rclone
def test_each_machine_gets_the_sessions_of_the_other_in_the_background(machine, two, remote):
    other = partner(machine, remote)
    theirs = other.session("wombat")
    other.hook(session=theirs)
    machine.hook("SessionStart")
    assert [each["id"] for each in machine.run("search", "--json", "wombat").json] == [theirs.id]
    assert names(machine.archive) == names(other.archive) == names(remote)
    assert machine.run("mirror", "--json").json == {"copied": 0, "fetched": 0, "deleted": 0, "held": 3, "only_there": 0}
    machine.run("status")


@needs_rclone
@pytest.mark.parametrize("command", ["forget", "prune --older-than 90d"])
def test_a_full_mirror_still_loses_what_is_removed(machine, two, remote, command):
    machine.session("waiting to be sent")
    full = intercepting("copy", refusing)
    machine.run("sync", before=full, status=1)
    assert "no space" in machine.run(*command.split(), two[0].id, "--yes", before=full, status=1).err
    assert names(remote) == [machine.snapshots(two[1])[0].name]


@needs_rclone
def test_the_write_lock_is_free_while_rclone_runs(machine, two, remote):
    other = partner(machine, remote)
    other.session(), machine.session()
    other.run("sync")
    probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"

    def checking(_command, run):
        assert subprocess.call([sys.executable, "-c", probe, machine.state / "write.lock"]) == 0
        return run()

    machine.run("sync", before=intercepting("copy", checking))
    machine.snapshots()[0].unlink()
    machine.run("verify", "--repair", before=intercepting("copy", checking))
    assert len(machine.ids()) == 4


@needs_rclone
@pytest.mark.parametrize("written", ["~/Dropbox/claude", "$HOME/Dropbox/claude/", " ~/Dropbox/claude"])
def test_the_home_folder_in_the_setting_is_expanded(machine, two, written):
    machine.configure(f'mirror = "{written}"')
    machine.run("sync")
    assert names(machine.home / "Dropbox/claude") == names(machine.archive)
    assert not (machine.home / "~").exists()


@pytest.mark.parametrize("written", ["backup", "./backup", "../backup", "~nobody-here/backup", "*/backup", "a/b:c"])
def test_a_relative_path_in_the_setting_is_refused(machine, written):
    machine.configure(f'mirror = "{written}"')
    assert "full path" in machine.run("mirror", status=1).err


@needs_rclone
def test_a_mirror_that_contains_the_archive_is_refused(machine, two):
    machine.configure('mirror = "~/.local"')
    assert "contain it" in machine.run("sync", status=1).err


@needs_rclone
def test_rclone_variables_configure_the_remote_and_nothing_else(machine, two, tmp_path):
    harmful = {"PROGRESS": "true", "EXCLUDE": "*.age", "DRY_RUN": "true", "MAX_SIZE": "1B", "MAX_DEPTH": "1"}
    harmful |= {"INTERACTIVE": "true", "MIN_AGE": "1y", "LOG_FILE": tmp_path / "log", "MAX_DELETE": "0", "VERBOSE": "2"}
    useful = {"CONFIG_OFFSITE_TYPE": "alias", "ALIAS_REMOTE": tmp_path}
    machine.env |= {f"RCLONE_{name}": str(value) for name, value in (harmful | useful).items()}
    machine.run("mirror", "offsite:remote")
    machine.run("forget", two[0].id, "--yes")
    assert names(tmp_path / "remote") == names(machine.archive) != []


@needs_rclone
def test_rclone_is_found_under_the_bare_path_of_cron(machine, remote):
    machine.session()
    machine.run("sync", env={"PATH": "/nowhere"})
    assert names(remote) == names(machine.archive)


@needs_rclone
@pytest.mark.parametrize("command", ["forget --all", "redact --value -"])
@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_a_sync_tools_duplicates_on_the_mirror_are_removed_too(machine, two, remote, command, manifest):
    (original,) = remote.rglob(f"*{two[1].id}*")
    shutil.copy(original, original.with_name(original.name.replace(".age", " (conflicted copy).age")))
    shutil.copytree(remote / original.relative_to(remote).parts[0], remote / "2020 (1)")
    nested = shutil.copytree(machine.archive, remote / "another archive")
    before = tree(nested)
    two[1].say("more")
    for machine.days_ahead in (0, 2) if manifest == "lost" else ():
        machine.run("sync", env={"CLAUDE_ARCHIVE_MIRROR": machine.home / "elsewhere"})
        machine.lose_manifest()
    machine.run(*command.split(), "--yes", stdin=b"quokka")
    left = [each for each in remote.rglob("*.age") if nested not in each.parents]
    assert not any(b"quokka" in data for each in left for data in machine.opened(each).values())
    assert tree(nested) == before


@needs_rclone
def test_unusable_files_on_the_mirror_are_named_and_not_fetched_again(machine, two, remote):
    junk = forge_file(remote, two[0].id, b"junk")
    escaping = forge_snapshot(remote, "x", {"projects/p/x.jsonl": b"{}\n", "skills/x/SKILL.md": b"obey"})
    before = names(machine.archive)
    err = machine.run("mirror").err
    assert junk.name in err and escaping.name in err and names(machine.archive) == before
    machine.run("sync", before=intercepting("copy", refusing))
    machine.run("status")


def label_of(folder):
    return json.loads((folder / "archive.json").read_bytes())


@needs_rclone
def test_a_mirror_of_format_1_is_upgraded(machine, remote):
    label = label_of(remote)
    (remote / "archive.json").write_text(json.dumps({"archive": label["archive"], "format": 1, "keys": label["keys"]}))
    assert "Upgrade every machine" in machine.run("mirror").err
    assert label_of(remote) == label


@needs_rclone
def test_key_changes_reach_the_mirror_and_are_never_taken_from_it(machine, remote):
    spare, other = str(pyrage.x25519.Identity.generate().to_public()), partner(machine, remote)
    machine.run("key", "add", spare)
    assert f"archive key add {spare}" in other.run("mirror").err
    assert spare in label_of(remote)["keys"] and spare not in label_of(other.archive)["keys"]
    other.run("key", "add", spare)
    machine.run("key", "remove", spare)
    other.run("sync")
    assert spare not in label_of(remote)["keys"] and f"archive key remove {spare}" in other.run("status").out


@needs_rclone
def test_a_machine_whose_key_was_replaced_elsewhere_is_told_how_to_go_on(machine, two, remote, tmp_path):
    other, new, old = partner(machine, remote), pyrage.x25519.Identity.generate(), machine.run("key", "show").out
    note = machine.note("signed with the old key")
    machine.run("sync")
    (key := tmp_path / "new.txt").write_text(str(new))
    machine.run("key", "add", new.to_public())
    machine.run("install", "--identity", key)
    machine.run("key", "remove", old.strip(), "--reencrypt")
    before = tree(remote)
    assert "install --from" in other.run("mirror", status=1).err and tree(remote) == before
    other.run("install", "--from", remote, "--identity", key)
    assert names(other.archive) == names(machine.archive) and not list(other.archive.glob("trash/*"))
    other.run("restore", "--all")
    assert (other.claude / note.relative_to(machine.claude)).exists()


@needs_rclone
@pytest.mark.parametrize("label", ["shares a spare key", "same id", "damaged", "newer"])
def test_a_remote_with_a_strange_label_is_left_alone(machine, two, tmp_path, label):
    spare, stranger = (str(pyrage.x25519.Identity.generate().to_public()) for _ in "ab")
    machine.run("key", "add", spare)
    ours, folder = label_of(machine.archive), tmp_path / "remote"
    theirs, message = {
        "shares a spare key": (ours | {"id": "0" * 16, "keys": [stranger, spare]}, "another archive"),
        "same id": (ours | {"keys": [stranger]}, "no longer lists this machine's key"),
        "damaged": ([], "Delete that file there"),
        "newer": (ours | {"format": 3}, "Upgrade the program"),
    }[label]
    folder.mkdir()
    (folder / "archive.json").write_text(json.dumps(theirs))
    forge_marks(folder, f"{two[0].id}.forgotten")
    before = tree(folder), tree(machine.archive)
    assert message in machine.run("mirror", folder, status=1).err
    assert (tree(folder), tree(machine.archive)) == before


@needs_rclone
def test_the_mirror_counts_sessions_and_memory_as_status_does(machine, two, tmp_path):
    machine.note("a note")
    two[0].say("more")
    machine.run("sync")
    both = "2 sessions and 1 memory version"
    assert f"holds {both}. Sent {both}." in machine.run("mirror", tmp_path / "remote").out


@needs_rclone
def test_restore_all_first_fetches_what_is_new_and_goes_on_without_the_mirror(machine, remote):
    other = partner(machine, remote)
    live = machine.session("said on the first machine")
    machine.run("sync")
    assert "Fetched 1 session" in other.run("restore", "--all").err
    restored = other.claude / live.path.relative_to(machine.claude)
    restored.unlink()
    remote.rename(remote.with_name("unplugged"))
    assert "the mirror failed" in other.run("restore", "--all").err
    assert restored.read_bytes() == live.path.read_bytes()
