"""Marks that reach another machine late, or in another order than they were made in."""

import pytest
from proof.evidence import (
    SECRET,
    SyncTool,
    held,
    redact,
    words,
)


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
