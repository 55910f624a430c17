"""When the snapshots of one session diverge, everything that search finds can be read, moved and restored."""

import re

import pytest
from kit import Machine


@pytest.fixture
def diverged(machine):
    """The shorter branch is the newer one."""
    live = machine.session("the common start", days_ago=50)
    start = live.path.read_bytes()
    live.say("quokka branch", days_ago=50).reply("one", days_ago=50).say("two", days_ago=50)
    machine.run("sync")
    live.path.write_bytes(start)
    live.say("wombat branch")
    machine.run("sync")
    live.sweep()
    return live


@pytest.mark.parametrize("form", ["md", "txt", "html", "json", "jsonl"])
def test_every_export_has_every_branch(machine, diverged, form):
    text = machine.run("export", diverged.id, "--format", form).out
    assert "quokka branch" in text and "wombat branch" in text


def test_show_has_every_branch_and_the_newest_dates_the_session(machine, diverged):
    assert machine.run("search", "--json", "wombat").json[0]["id"] == diverged.id
    text = machine.run("show", diverged.id).out
    assert "quokka branch" in text and "wombat branch" in text
    assert machine.ids("--since", "1d") == [diverged.id]


def test_a_bundle_holds_every_branch(machine, diverged, tmp_path):
    other = Machine(tmp_path / "other")
    other.run("install")
    key = other.run("key", "show").out.strip()
    machine.run("export", diverged.id, "--recipient", key, "-o", tmp_path / "move.bundle")
    other.run("import", tmp_path / "move.bundle")
    assert len(other.snapshots()) == 2 and b"quokka branch" in other.stored() and b"wombat branch" in other.stored()


def test_restore_says_which_branch_it_chose_and_how_to_get_the_other(machine, diverged):
    told = machine.run("restore", diverged.id).err
    assert b"quokka branch" in diverged.path.read_bytes() and machine.snapshots()[0].name.split("-")[-1][:16] in told
    machine.run(*re.search(r"archive (restore .*)", told)[1].split())
    assert b"wombat branch" in diverged.path.read_bytes()
    assert list(machine.live_files()) == [str(diverged.path.relative_to(machine.claude))]


def test_both_histories_of_an_overwritten_subagent_are_shown(machine):
    live = machine.session()
    for text in ("first history", "second history"):
        live.side("subagents/agent-a1.jsonl", live.subagent(text))
        machine.run("sync")
    text = machine.run("export", live.id).out
    assert "first history" in text and "second history" in text
