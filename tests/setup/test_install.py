import json
import re
import shutil

import pytest
from kit import Machine, tree


def test_install_archives_what_is_there_and_says_what_is_safe(fresh):
    fresh.session()
    last = "".join(fresh.run("install").out.splitlines()[-3:])
    assert "1 session is safe in ~/.local/share/claude-code-archive" in last and "archive key backup" in last
    assert "Everything is safe" in fresh.run("status").out


def test_a_second_install_changes_nothing(machine):
    before = tree(machine.config), tree(machine.archive), tree(machine.claude)
    machine.run("install")
    assert (tree(machine.config), tree(machine.archive), tree(machine.claude)) == before


def test_uninstall_takes_out_the_hooks_and_keeps_the_data(fresh):
    live, settings = fresh.session(), fresh.claude / "settings.json"
    settings.write_text(original := '{\n  "model": "opus"\n}\n')
    fresh.run("install")
    for _ in range(2):
        fresh.run("uninstall")
    assert settings.read_text() == original and fresh.ids() == [live.id]
    assert "archive install" in fresh.run("status", status=1).out


def test_broken_claude_settings_are_named_and_what_is_there_is_still_made_safe(fresh):
    live, settings = fresh.session(), fresh.claude / "settings.json"
    settings.write_text('{\n"a": 1,,\n}')
    assert "line 2" in fresh.run("install", status=1).err
    assert settings.read_text() == '{\n"a": 1,,\n}' and fresh.ids() == [live.id]


def test_hooks_that_are_switched_off_bring_the_cron_line(fresh):
    fresh.claude.mkdir()
    (fresh.claude / "settings.json").write_text('{"disableAllHooks": true, "cleanupPeriodDays": 7}')
    for told in (fresh.run("install").err, (status := fresh.run("status", status=1)).out):
        assert "disableAllHooks" in told and re.search(r"0 \* \* \* \* .*archive'? sync", told)
    assert "7 days" in status.out


def test_no_key_is_made_over_an_existing_archive(machine):
    shutil.rmtree(machine.config)
    assert "--identity" in machine.run("install", status=1).err
    assert not (machine.config / "identity.txt").exists()


@pytest.mark.parametrize("command", ["install", "sync", "list", "restore --all", "verify", "prune --undo"])
def test_a_missing_archive_is_never_taken_for_a_new_one(machine, command):
    machine.session()
    shutil.rmtree(machine.archive)
    machine.archive.mkdir()  # as a mount point is left
    assert "Plug in" in machine.run(*command.split(), status=1).err
    assert tree(machine.archive) == {}


def test_a_new_archive_can_be_begun_on_purpose(machine):
    live = machine.session()
    machine.run("sync")
    shutil.rmtree(machine.archive)
    machine.run("install", "--new-archive")
    assert machine.ids() == [live.id]
    machine.run("status")


@pytest.mark.parametrize("command", ["list", "sync", "key show"])
def test_before_install_commands_say_to_install(fresh, command):
    assert "archive install" in fresh.run(*command.split(), status=1).err


def test_a_lost_label_is_written_again_for_the_key_that_fits(machine):
    live = machine.session()
    machine.run("sync")
    (machine.archive / "archive.json").unlink()
    machine.run("install")
    assert machine.ids() == [live.id]


def test_a_newer_format_is_refused_by_name(machine):
    (machine.archive / "archive.json").write_text('{"format": 3, "other": "shape"}')
    assert "format version 3" in machine.run("sync", status=1).err


def test_settings_that_would_encrypt_to_another_key_alone_are_refused(machine, tmp_path):
    stranger = Machine(tmp_path / "stranger")
    stranger.run("install")
    machine.session()
    assert "not the archive's key" in machine.run("sync", status=1, env={"CLAUDE_ARCHIVE_DIR": stranger.archive}).err
    assert stranger.snapshots() == []


def test_recipients_never_come_from_the_label(machine, tmp_path):
    stranger = Machine(tmp_path / "stranger")
    stranger.run("install")
    label = json.loads((machine.archive / "archive.json").read_text())
    label["keys"].append(stranger.run("key", "show").out.strip())
    (machine.archive / "archive.json").write_text(json.dumps(label))
    machine.session()
    machine.run("install")
    assert machine.snapshots()[0].read_bytes().count(b"-> X25519") == 1


@pytest.mark.parametrize("saved", ["sheet", "file", "windows", "pasted", "folded"])
def test_a_new_machine_adopts_the_archive(machine, tmp_path, saved):
    live = machine.session()
    machine.run("sync")
    sheet = machine.run("key", "backup").out
    secret = next(line for line in sheet.splitlines() if not line.startswith("#"))
    texts = {
        "sheet": sheet,
        "file": (machine.config / "identity.txt").read_text(),
        "windows": "\ufeff" + sheet.replace("\n", "\r\n"),
        "folded": f"{secret[:40]}\n  {secret[40:]}\n",
        "pasted": f' "{secret.lower()}" ',
    }
    (key := tmp_path / "key.txt").write_bytes(texts[saved].encode())
    new = Machine(tmp_path / "new")
    assert "no archive" in new.run("install", "--identity", key, status=1).err
    shutil.copytree(machine.archive, new.archive)
    new.archive.chmod(0o755)
    new.run("install", "--identity", key)
    assert new.archive.stat().st_mode & 0o777 == 0o700
    new.run("restore", "--all")
    assert new.live_files() == machine.live_files() and new.ids() == [live.id]


def test_adopting_keeps_the_key_that_was_there_and_its_snapshots(machine, tmp_path):
    old, new = machine.session(), Machine(tmp_path / "new")
    machine.run("sync")
    hasty = new.session()
    new.run("install")
    hasty.sweep()
    shutil.copytree(machine.archive, new.archive, dirs_exist_ok=True)
    new.run("install", "--identity", machine.config / "identity.txt")
    new.run("restore", old.id, hasty.id)
    assert new.run("key", "show").out == machine.run("key", "show").out


def test_the_wrong_key_is_not_adopted(machine, tmp_path):
    stranger = Machine(tmp_path / "stranger")
    stranger.run("install")
    before = tree(machine.config)
    assert "not the key" in machine.run("install", "--identity", stranger.config / "identity.txt", status=1).err
    assert tree(machine.config) == before


def test_a_place_given_by_variable_is_remembered(fresh):
    fresh.run("install", env={"CLAUDE_ARCHIVE_DIR": "Drop box/it's $x"})
    fresh.session()
    fresh.run("sync")
    assert len(list((fresh.home / "Drop box/it's $x").rglob("*.age"))) == 1


@pytest.mark.parametrize("damage", ["junk", "cut", "middle", "empty"])
def test_a_damaged_manifest_rebuilds_itself(machine, damage):
    ids = {machine.session(f"quokka {number}").id for number in range(30)}
    machine.run("sync")
    for file in [path for path in machine.state.rglob("*") if path.is_file()]:
        data = file.read_bytes()
        third = len(data) // 3
        kinds = {
            "junk": b"junk" * 999,
            "cut": data[:third],
            "middle": data[:third] + b"\xff" * third + data[2 * third :],
        }
        file.write_bytes(kinds.get(damage, b""))
    assert set(machine.ids()) == ids == {hit["id"] for hit in machine.run("search", "--exact", "--json", "quokka").json}
    machine.run("sync")
    machine.run("status")
    assert len(machine.snapshots()) == 30


def test_install_adds_the_skill_and_uninstall_removes_it(fresh):
    assert "Claude can search" in fresh.run("install").out
    assert (fresh.claude / "skills/archive/SKILL.md").exists()
    assert "Removed the skill" in fresh.run("uninstall").out
    assert not (fresh.claude / "skills").exists()


@pytest.mark.parametrize(
    ("in_the_way", "told"), [("skills/archive/SKILL.md", "another skill"), ("skills", "could not")]
)
def test_a_skill_that_cannot_be_added_does_not_stop_the_installation(fresh, in_the_way, told):
    live, path = fresh.session(), fresh.claude / in_the_way
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    assert told in fresh.run("install").err
    assert path.read_text() == "mine" and fresh.ids() == [live.id]
