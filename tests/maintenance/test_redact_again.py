"""`archive redact`."""

import os
import shutil

import pytest
from kit import made_up_key, tree
from proof.evidence import (
    SECRET,
    flip,
    held,
    needs_rclone,
    partner,
    redact,
)

VALUE = "plain words " + "nobody guesses"


def test_the_report_counts_by_kind_and_session_and_prints_no_value(machine):
    live = machine.session(made_up_key()).say("code QX-4471-ZZ")
    machine.run("sync")
    machine.configure("[rules]\nticket = 'QX-\\d+-ZZ'")
    before, result = tree(machine.archive), machine.run("redact")
    assert live.id[:8] in result.out and "anthropic" in result.out and "would remove: 1 × ticket" in result.out
    assert "4471" not in result.out + result.err and tree(machine.archive) == before
    assert machine.run("redact", "--json").json[0]["would_remove"] == {"ticket": 1}


def test_a_named_value_goes_from_every_copy_and_from_later_captures(machine):
    pruned, grown = machine.session(f"say {VALUE}", days_ago=99), machine.session(f"say {VALUE}")
    clean = machine.session()
    machine.run("sync")
    machine.run("prune", "--older-than", "90d", "--yes")
    grown.say("more")
    machine.run("sync")
    untouched = machine.snapshots(clean)
    machine.run("redact", "--value", "-", stdin=VALUE.encode())
    assert VALUE.encode() in machine.stored()
    result = machine.run("redact", "--value", "-", "--yes", stdin=f"\ufeff{VALUE}\r\n".encode())
    assert VALUE not in result.out + result.err + machine.run("list").out
    machine.run("search", "nobody guesses", status=1)
    assert VALUE.encode() not in machine.stored() and machine.snapshots(clean) == untouched
    machine.run("status")
    machine.lose_manifest()
    pruned.say("grows"), machine.session(f"again {VALUE}")
    machine.hook()
    assert len(machine.ids()) == 4 and VALUE.encode() not in machine.stored()
    for folder in (machine.config, machine.state):
        assert not any(VALUE.encode() in data for data in tree(folder).values())


def test_selectors_narrow_what_is_rewritten(machine):
    one, _ = machine.session(VALUE), machine.session(VALUE)
    machine.run("sync")
    machine.run("redact", one.id, "--value", "-", "--yes", stdin=VALUE.encode())
    assert machine.run("search", "--json", VALUE, status=1).json == []  # no command prints what the rules remove


@pytest.mark.parametrize(("value", "stdin"), [("hunter22", b""), ("-", b""), ("-", b"ab\n"), ("-", b"\xff\xfe1234")])
def test_a_bad_value_gets_a_message(machine, value, stdin):
    told = machine.run("redact", "--value", value, "--yes", stdin=stdin, status=2).err
    assert "stdin" in told and "hunter22" not in told


def test_a_bad_pattern_is_named_and_nothing_is_stored(machine):
    machine.configure("[rules]\nmine = '(unclosed'")
    machine.session()
    told = machine.run("sync", status=1).err
    assert "mine" in told and "config.toml" in told and machine.snapshots() == []
    assert "mine" in machine.run("status", status=1).out


def test_the_allow_list_keeps_a_value(machine):
    machine.configure(f'allow = ["{made_up_key(1)}"]')
    machine.session(f"{made_up_key(1)} and {made_up_key(2)}")
    machine.run("sync")
    assert made_up_key(1).encode() in machine.stored() and made_up_key(2).encode() not in machine.stored()


@pytest.mark.parametrize("first", ["clean", VALUE])
def test_a_pruned_session_is_redacted_in_the_trash_and_can_still_come_back(machine, first):
    live = machine.session(first, days_ago=99)
    machine.run("sync")
    live.say(f"later {VALUE}", days_ago=98)
    machine.run("sync")
    machine.run("prune", "--older-than", "90d", "--yes")
    live.sweep()
    machine.run("redact", "--value", "-", "--yes", stdin=VALUE.encode())
    assert VALUE.encode() not in machine.stored() and machine.ids() == []
    machine.run("prune", "--undo")
    machine.days_ahead = 2
    machine.run("sync"), machine.run("status"), machine.run("restore", live.id)
    assert b"later [REDACTED:value]" in live.path.read_bytes()


def test_the_group_that_matches_is_the_secret(machine):
    machine.configure("[rules]\nmine = 'pin (\\d+)|word (\\w+)'")
    machine.session("the word quokka")
    machine.run("sync")
    assert b"the word [REDACTED:mine]" in machine.stored()


def test_a_snapshot_that_was_found_clean_still_meets_the_next_rule(machine):
    live = machine.session("quokka")
    machine.run("sync")
    machine.run("redact", "--value", "-", "--yes", stdin=VALUE.encode())
    live.sweep()
    machine.configure("[rules]\nanimal = 'quok+a'")
    machine.run("restore", live.id)
    assert b"quokka" not in live.path.read_bytes()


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


@needs_rclone
@pytest.mark.parametrize("by_id", [False, True])
def test_a_snapshot_that_is_only_on_the_mirror_is_redacted_too(machine, tmp_path, by_id):
    machine.run("mirror", tmp_path / "remote")
    other = partner(machine, tmp_path / "remote")
    live = other.session("code QX-4471-ZZ", days_ago=1)
    other.run("sync"), other.run("mirror")
    machine.configure(f"mirror = '{tmp_path / 'remote'}'\n[rules]\nticket = 'QX-\\d+-ZZ'")
    assert "1 × ticket" in machine.run("redact", "--yes", *[live.id] * by_id).out
    assert b"QX-4471-ZZ" not in machine.stored() and tree(tmp_path / "remote") == tree(machine.archive)
