"""Snapshots of one session are merged without bringing a secret back."""

import shutil

from proof.evidence import (
    PASSWORD,
    SyncTool,
)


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


def test_an_echo_stays_hidden_when_a_pruned_session_grows(machine):
    live = machine.session(f"I logged in with {PASSWORD} and it worked")
    source = live.side("tool-results/env.txt", f"DB_PASSWORD={PASSWORD}\n")
    machine.run("sync")
    machine.run("prune", "--max-size", "1b", "--yes")
    source.unlink()
    live.say("later")
    machine.run("sync")
    assert machine.ids() == [live.id] and PASSWORD.encode() not in machine.stored()
