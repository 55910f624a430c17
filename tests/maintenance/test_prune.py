import os

import pytest
from kit import tree
from proof.evidence import (
    held,
    words,
)


@pytest.fixture
def three(machine):
    """Newest first."""
    sessions = [machine.session(f"quokka {os.urandom(9000).hex()}", days_ago=days) for days in (1, 100, 400)]
    machine.run("sync")
    return sessions


def ids(sessions):
    return [each.id for each in sessions]


@pytest.mark.parametrize("options", ["--yes", "--all --yes", "--older-than 90d", "--older-than 90d --dry-run --yes"])
def test_nothing_goes_without_a_rule_and_a_yes(machine, three, options):
    before = tree(machine.archive)
    result = machine.run("prune", *options.split())
    assert tree(machine.archive) == before
    if "90d" in options:
        assert [each.id[:8] in result.out for each in three] == [False, True, True] and "a week" in result.err


@pytest.mark.parametrize(
    "rule",
    ["--older-than=0d", "--older-than=-5d", "--older-than=90", "--older-than=6m", "--max-size=0", "--max-size=lots"],
)
def test_a_bad_rule_gets_a_message(machine, three, rule):
    assert "above zero" in machine.run("prune", rule, "--yes", status=2).err
    assert machine.ids() == ids(three)


def test_prune_by_age_and_undo_one_prune_at_a_time(machine, three):
    machine.run("prune", "--older-than", "1 year", "--yes")
    machine.run("prune", "--older-than", "90d", "--yes")
    assert machine.ids() == ids(three[:1])
    assert "--undo" in machine.run("restore", three[1].id, status=1).err
    for back in (2, 3):
        machine.run("prune", "--undo")
        assert machine.ids() == ids(three[:back])
    assert len(machine.run("search", "--json", "quokka").json) == 3
    machine.run("prune", "--undo", status=1)


def test_prune_by_size_takes_the_oldest_and_no_more_than_it_must(machine, three):
    room = sum(path.stat().st_size for path in machine.snapshots()[1:])
    machine.run("prune", "--max-size", f"{room}B", "--yes")
    assert machine.ids() == ids(three[:2])


def test_a_pin_shields_until_it_is_taken_back(machine, three):
    machine.run("pin", three[2].id)
    machine.lose_manifest()
    machine.run("prune", "--max-size", "1B", "--yes")
    assert machine.ids() == ids(three[2:])
    machine.run("pin", three[2].id, "--undo")
    machine.run("prune", "--max-size", "1B", "--yes")
    assert machine.ids() == []


@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_a_pruned_live_session_returns_only_if_it_grows(machine, three, manifest):
    machine.run("prune", "--older-than", "90d", "--yes")
    if manifest == "lost":
        machine.lose_manifest()
    three[1].path.touch()
    machine.run("sync")
    machine.run("status")
    assert machine.ids() == ids(three[:1])
    three[2].say("resumed")
    machine.run("sync")
    assert machine.ids() == [three[2].id, three[0].id]


def test_the_trash_is_emptied_after_a_week_and_not_before(machine, three):
    machine.run("prune", "--older-than", "1y", "--yes")
    for machine.days_ahead, left in ((6.5, 1), (8, 0)):
        machine.run("sync")
        assert len(list((machine.archive / "trash").rglob("*.age"))) == left
    assert machine.ids() == ids(three[:2])


def test_by_default_every_session_is_kept_for_ever(machine, three):
    for machine.days_ahead in (2, 50, 5000):
        machine.run("sync")
    assert machine.ids() == ids(three)


def test_the_worker_applies_the_retention_in_the_settings(fresh):
    sessions = [fresh.session(days_ago=days) for days in (1, 80, 100)]
    fresh.configure('keep = "90 days"')
    fresh.run("install")
    assert fresh.ids() == ids(sessions[:2])
    fresh.days_ahead = 11
    fresh.run("sync")
    assert fresh.ids() == ids(sessions[:1])


def test_a_clock_that_jumps_does_not_empty_the_archive(machine, three):
    machine.configure('keep = "2y"')
    for machine.days_ahead in (3650, 3652, 3654, -9000, 0):
        machine.run("sync")
        assert machine.ids() == ids(three)


@pytest.mark.parametrize("pruned", [False, True])
def test_forget_removes_every_copy_and_no_scan_brings_it_back(machine, three, pruned):
    live = three[2].say("wombat", days_ago=400)
    machine.run("sync")
    if pruned:
        machine.run("prune", "--older-than", "1y", "--yes")
    machine.run("forget", live.id[:8], status=1)
    assert b"wombat" in machine.stored()
    assert "`claude purge` deletes the files of a whole project" in machine.run("forget", live.id[:8], "--yes").err
    live.say("it grows")
    machine.lose_manifest()
    machine.run("sync")
    machine.run("import", live.path)
    assert b"wombat" not in machine.stored() and machine.ids() == ids(three[:2]) and live.path.exists()
    machine.run("status")


def test_undo_brings_back_an_older_snapshot_if_the_trash_has_lost_the_newer(machine, three):
    live = three[2].say("later", days_ago=399)
    machine.run("sync")
    live.sweep()
    machine.run("prune", "--older-than", "1y", "--yes")
    max((machine.archive / "trash").rglob("*.age")).unlink()
    machine.run("prune", "--undo")
    machine.days_ahead = 2
    machine.run("sync")
    assert machine.ids() == ids(three)


def test_a_pinned_session_is_not_previewed_and_the_others_make_room_for_it(machine, three):
    machine.run("pin", three[2].id)
    room = sum(path.stat().st_size for path in machine.snapshots()) - 1
    assert [each["id"] for each in machine.run("prune", "--max-size", f"{room}B", "--json").json] == [three[1].id]


def test_a_pruned_session_that_is_blanked_returns_with_its_first_new_turn(machine, three):
    machine.run("prune", "--older-than", "1y", "--yes")
    three[2].path.write_bytes(b"")
    machine.run("sync")
    assert machine.ids() == ids(three[:2])
    three[2].say("new work", days_ago=2)
    machine.run("sync")
    assert three[2].id in machine.ids() and b"new work" in machine.stored()


def test_what_changed_while_a_session_was_pruned_is_archived_after_the_undo(machine):
    live = machine.session(days_ago=100)
    machine.run("sync")
    live.side("tool-results/late.txt", "word_late")
    machine.run("prune", "--older-than", "30d", "--yes")
    machine.run("sync")
    machine.run("prune", "--undo")
    machine.run("sync")
    assert words(held(machine)) == {"word_late"}
