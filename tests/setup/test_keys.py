import pyrage
import pytest
from kit import Machine, tree
from proof.evidence import (
    twin,
)

from archive.store.age import Identity, passphrase

PHRASE = {"CLAUDE_ARCHIVE_PASSPHRASE": "correct horse"}


@pytest.fixture(autouse=True)
def cheap_passphrases(monkeypatch):
    monkeypatch.setattr(passphrase, "WORK_FACTOR", 10)


def test_status_reminds_until_the_key_is_backed_up(machine):
    assert "archive key backup" in machine.run("status").out
    machine.run("key", "backup", "-o", "sheet.txt")
    assert "archive key backup" not in machine.run("status").out
    assert "install.sh --identity" in (machine.home / "sheet.txt").read_text()
    assert "~/sheet.txt, is still on the same disk" in machine.run("status").out
    (machine.home / "sheet.txt").unlink()
    assert "private key" not in machine.run("status").out


def test_a_sheet_replaces_only_an_earlier_sheet_for_the_same_key(machine):
    sheet = machine.home / "sheet.txt"
    machine.run("key", "backup", "-o", sheet)
    ours = sheet.read_text()
    sheet.write_text(ours.replace("Mirror:  none", "Mirror:  old:mirror"))
    machine.run("key", "backup", "-o", sheet)
    assert "old:mirror" not in sheet.read_text()
    key, other = ours[ours.index("\nAGE-") :].split()[0], str(pyrage.x25519.Identity.generate())
    for text in ("my notes", key, ours.replace(key, other), f"{ours}# {other}\n"):
        sheet.write_text(text)
        assert "--force" not in machine.run("key", "backup", "-o", sheet, status=1).err
        assert sheet.read_text() == text


def test_capture_continues_behind_a_passphrase_and_reading_needs_it(machine):
    machine.run("key", "passphrase", env=PHRASE)
    assert b"AGE-SECRET" not in b"".join(tree(machine.config).values())
    live = machine.session("quokka")
    machine.hook(session=live)
    assert machine.hook("SessionStart") == ""
    machine.run("status"), machine.run("key", "show")
    assert "not decrypted" in machine.run("verify").out
    assert "passphrase" in machine.run("list", status=1).err
    assert "does not open" in machine.run("list", status=1, env={"CLAUDE_ARCHIVE_PASSPHRASE": "wrong"}).err
    assert live.id[:8] in machine.run("search", "quokka", env=PHRASE).out
    machine.run("key", "passphrase", "--remove", env=PHRASE)
    assert machine.ids() == [live.id]


def test_while_locked_growth_supersedes_and_deleted_side_files_wait_for_the_merge(machine):
    machine.run("key", "passphrase", env=PHRASE)
    live = machine.session()
    side = live.side("tool-results/a.txt", "swept soon")
    for day, left in enumerate((1, 1, 2, 2), 1):
        if day == 3:
            side.unlink()
        live.say(f"day {day}")
        for machine.days_ahead in (4 * day, 4 * day + 2):
            machine.run("sync")
        assert len(machine.snapshots()) == left
    assert "merged" in machine.run("status").out
    machine.run("sync", env=PHRASE)
    machine.days_ahead += 2
    machine.run("sync")
    machine.run("key", "passphrase", "--remove", env=PHRASE)
    assert len(machine.snapshots()) == 1 and b"swept soon" in machine.stored() and b"day 4" in machine.stored()


def test_the_identity_can_come_from_a_command_which_the_worker_never_runs(machine):
    (machine.config / "identity.txt").rename(machine.home / "vault")
    machine.configure('identity_command = "touch ~/asked; cat ~/vault"')
    live = machine.session()
    machine.hook(session=live)
    machine.run("status")
    assert not (machine.home / "asked").exists() and machine.ids() == [live.id]
    machine.configure('identity_command = "false"')
    assert "identity_command failed" in machine.run("list", status=1).err


def test_a_second_key_opens_new_snapshots_and_older_ones_once_reencrypted(machine, tmp_path):
    recovery, old = Identity.generate(), machine.session()
    (key := tmp_path / "recovery.txt").write_text(recovery.secret)
    machine.run("sync")
    assert "older" in machine.run("key", "add", f" {recovery.recipient}\n").err
    new = machine.session()
    machine.run("sync")
    second = Machine(tmp_path / "second", CLAUDE_ARCHIVE_DIR=machine.archive)
    second.run("install", "--identity", key)
    listed = second.run("list", "--json", status=1)
    assert [each["id"] for each in listed.json] == [new.id] and "key reencrypt" in listed.err
    machine.run("key", "reencrypt")
    assert set(second.ids()) == {new.id, old.id} and len(machine.snapshots()) == 2
    machine.run("key", "remove", str(recovery.recipient), "--reencrypt")
    assert all(path.read_bytes().count(b"-> X25519") == 1 for path in machine.snapshots())
    machine.run("status"), machine.run("verify"), machine.run("search", "hello")


def test_keys_that_cannot_be_added_or_removed(machine):
    own, secret = machine.run("key", "show").out.strip(), Identity.generate().secret
    assert "own key" in machine.run("key", "remove", own, status=1).err
    assert "not one of" in machine.run("key", "remove", Identity.generate().recipient, status=1).err
    assert secret not in machine.run("key", "add", secret, status=2).err
    machine.run("key", "add", own[:-1], status=2)
    assert machine.run("key", "show", "--all").out.split() == [own]


def test_reencrypting_never_shuts_out_a_key_that_was_not_removed(machine):
    recovery = pyrage.x25519.Identity.generate()
    machine.run("key", "add", recovery.to_public())
    machine.session()
    machine.run("sync")
    twin(machine, machine.home.with_name("second")).run("key", "reencrypt", status=None)
    (snapshot,) = machine.snapshots()
    assert pyrage.decrypt(snapshot.read_bytes(), [recovery])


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
