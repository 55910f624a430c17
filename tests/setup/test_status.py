from cli.test_habits import on_a_terminal

from archive.claude.config import policy
from archive.store.age import passphrase


def test_status_names_a_live_session_that_is_not_safe_and_its_days(machine):
    live = machine.session(days_ago=27.5)
    told = machine.run("status", status=1).out
    assert f"{live.id}  deleted in 2 days" in told and "archive sync" in told
    report = machine.run("status", "--json", status=1).json
    assert (report["ok"], report["waiting"][0]["id"], report["cleanup_period_days"]) == (False, live.id, 30)


def test_a_single_copy_of_the_key_or_the_archive_is_advice_and_no_failure(machine):
    report = machine.run("status", "--json").json
    key, archive = (each["cause"] for each in report["advice"])
    assert report["ok"] and "only copy of the private key" in key and "only copy of the archive" in archive
    (machine.home / "copy").mkdir()
    machine.configure('mirror = "~/copy"')
    assert "mirror is on the same disk" in machine.run("status").out
    machine.configure('mirror = "offsite:claude"')
    machine.run("key", "backup")
    assert machine.run("status", "--json").json["advice"] == []


def test_files_that_are_not_archived_are_named_and_not_called_safe(machine, live):
    (live.path.with_suffix("") / "tool-results/link.txt").symlink_to("big.txt")
    for number in range(11):
        live.path.with_name(f"notes\x1b{number:02}.txt").write_text("mine")
    machine.run("sync")
    told = machine.run("status").out
    assert "Everything is safe" not in told and "link.txt" in told and "2 more" in told and "\x1b" not in told
    assert len(machine.run("status", "--json").json["not_archived"]) == 12


def test_a_new_rule_brings_the_advice_to_redact_older_snapshots(machine, live):
    assert "archive redact" not in machine.run("status").out
    machine.configure("[rules]\nanimal = 'quokka'")
    assert "1 session was archived under older redaction rules" in machine.run("status").out
    machine.run("redact", "--yes")
    assert "archive redact" not in machine.run("status").out


def test_a_prune_that_waits_for_confirmation_is_a_problem_and_is_told_at_the_next_start(machine):
    for _ in range(30):
        machine.session(days_ago=400)
    machine.run("sync")
    machine.configure('keep = "1y"')
    machine.days_ahead = 2
    machine.run("sync", status=None)
    assert "`archive prune`" in machine.run("status", status=1).out
    assert "would prune" in machine.hook("SessionStart")


def test_a_policy_that_stops_the_hooks_is_reported_by_install_and_status(fresh, tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "MANAGED", tmp_path)
    (tmp_path / "managed-settings.json").write_text('{"strictPluginOnlyCustomization": ["hooks"]}')
    installed, status = fresh.run("install"), fresh.run("status", status=1)
    assert "when it ends" not in installed.out and "Everything is safe" not in status.out
    for told in (installed.err, status.out):
        assert "strictPluginOnlyCustomization" in told and "0 * * * *" in told


def test_a_wrong_value_is_a_problem_until_a_new_session_runs_the_hook_in_spite_of_it(machine):
    settings = machine.claude / "settings.json"
    settings.write_text(settings.read_text().replace("{", '{"permissions": {"defaultMode": "trusting"},', 1))
    machine.hook()  # a session that was already running
    assert "permissions.defaultMode" in machine.run("status", status=1).out
    machine.hook(payload=b'{"hook_event_name":"SessionStart","source":"startup"}\n')
    machine.run("status")


def test_a_key_that_was_locked_before_the_upgrade_is_asked_for_so_that_snapshots_are_signed(machine, monkeypatch):
    monkeypatch.setattr(passphrase, "WORK_FACTOR", 10)
    machine.run("key", "passphrase", env={"CLAUDE_ARCHIVE_PASSPHRASE": "sesame"})
    (machine.config / "signing.key").unlink()
    assert "not signed" in machine.run("status").out
    wrong = [(question, "wrong\n") for question in ("Passphrase", "Try again", "Try again")]
    assert on_a_terminal(machine, "install", answers=wrong)[0] == 0
    assert "not signed" in machine.run("status").out
    assert on_a_terminal(machine, "install", answers=[("Passphrase", "sesame\n")])[0] == 0
    assert "not signed" not in machine.run("status").out


def test_every_key_sheet_that_is_still_on_the_disk_is_named(machine):
    for name in ("first.txt", "second.txt", "third.txt"):
        machine.run("key", "backup", "-o", name)
    (machine.home / "third.txt").unlink()
    told = machine.run("status").out
    assert "~/first.txt" in told and "~/second.txt" in told and "third" not in told


def test_status_after_uninstall_blames_nobody(machine):
    machine.run("uninstall")
    assert "Automatic archiving is not set up" in machine.run("status", status=1).out
