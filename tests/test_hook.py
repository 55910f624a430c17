"""Promises 2 and 7: Claude Code never waits and never breaks, and failure is never silent."""

import json
import os
import shlex
import subprocess
import sys
import time

import pytest
from kit import Live, Machine, made_up_key, tree

from archive.system.lock import lock


def message(printed):
    (key, text), *others = json.loads(printed).items()
    assert (key, others) == ("systemMessage", [])
    return text


@pytest.mark.parametrize("event", ["SessionEnd", "SessionStart"])
def test_a_hook_archives_the_named_session_and_all_that_crashed_before(machine, event):
    crashed, named = machine.session(days_ago=3), machine.session()
    assert machine.hook(event, named) == ""
    assert machine.ids() == [named.id, crashed.id]


@pytest.mark.parametrize(
    "payload",
    [b"", b"{broken", b"\xff\0" * 2_000_000, b'{"session_id":"x","transcript_path":"/absent","new":[]}\n'],
    ids=["empty", "broken", "huge", "absent transcript"],
)
def test_the_scan_runs_whatever_the_payload(machine, payload):
    live = machine.session()
    assert machine.hook(payload=payload) == ""
    assert machine.ids() == [live.id]
    machine.run("status")


def test_the_hook_does_not_wait_for_the_worker(machine):
    live = machine.session()
    with lock(machine.state / "write.lock"):
        machine.hook(session=live, wait=False)
        assert machine.snapshots() == []
        assert machine.hook("SessionStart", wait=False) == ""  # a worker that waits has not failed
    machine.wait_for_workers()
    assert machine.ids() == [live.id]


def test_a_running_session_can_wait_an_hour_unless_it_is_the_named_one(machine):
    live = machine.session()
    machine.run("sync")
    live.say("still typing")
    machine.hook()
    assert len(machine.snapshots()) == 1
    machine.run("status")
    live.path = live.path.with_name("stale-after-cd.jsonl")
    machine.hook(session=live)
    assert b"still typing" in machine.stored()


def test_a_project_cannot_smuggle_in_code_or_settings(machine):
    project = machine.home / "project"
    (project / "archive").mkdir(parents=True)
    for name in ("archive/__init__.py", "json.py", "fcntl.py", "sitecustomize.py"):
        (project / name).write_text("raise SystemExit(3)")
    (project / ".env").write_text("CLAUDE_ARCHIVE_DIR=/nowhere")
    machine.configure('keep = "10y"')
    live = machine.session()
    machine.hook(session=live, cwd=project, env={"PYTHONPATH": str(project), "ANTHROPIC_API_KEY": made_up_key()})
    assert machine.ids() == [live.id]
    assert not any(made_up_key().encode() in data for data in tree(machine.home).values())


def test_an_unplugged_drive_is_told_at_the_next_start_and_retried(machine):
    live = machine.session()
    machine.run("sync")
    live.say("the last turn")
    away = machine.archive.rename(machine.home / "away")
    machine.hook(session=live)
    assert not machine.archive.exists()
    assert "missing" in message(machine.hook("SessionStart"))
    assert machine.hook("SessionEnd") == ""
    away.rename(machine.archive)
    machine.hook()
    assert b"the last turn" in machine.stored()
    assert machine.hook("SessionStart") == ""


def test_broken_settings_are_told_at_the_next_start(machine):
    machine.configure("kep = 1")
    machine.hook(session=machine.session())
    assert "config.toml" in message(machine.hook("SessionStart"))


def test_a_lost_key_is_told_while_capture_goes_on(machine):
    (machine.config / "identity.txt").unlink()
    machine.hook(session=machine.session())
    assert len(machine.snapshots()) == 1
    assert "key is gone" in message(machine.hook("SessionStart"))


def test_a_worker_that_cannot_start_is_told_at_the_next_start(machine):
    bare = machine.home / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    settings = machine.claude / "settings.json"
    working = settings.read_text()
    settings.write_text(working.replace(shlex.quote(sys.executable), str(bare / "bin/python")))
    assert machine.hook("SessionStart") == ""
    assert "did not finish" in message(machine.hook("SessionStart"))
    assert "did not finish" in machine.run("status", status=1).out
    settings.write_text(working)
    machine.hook()
    assert machine.hook("SessionStart") == ""


def test_a_state_folder_that_cannot_be_written_is_told_at_once(machine):
    machine.lose_manifest()
    machine.state.write_text("in the way")
    assert "archive status" in message(machine.hook("SessionStart"))


def test_a_lost_state_folder_is_made_again(machine):
    machine.lose_manifest()
    live = machine.session()
    assert machine.hook("SessionStart", live) == ""
    assert machine.ids() == [live.id]


def test_a_home_with_spaces_quotes_and_accents_behind_a_link(tmp_path):
    real = tmp_path / 'Zoë\'s "home" $HOME 100%'
    real.mkdir()
    os.symlink(real, tmp_path / "the 'link' é")
    machine = Machine(tmp_path / "the 'link' é")
    machine.run("install")
    live = machine.session()
    machine.hook(session=live)
    live.sweep()
    machine.run("restore", live.id)
    machine.run("status")
    assert live.path.exists()


def test_the_hook_finds_the_archive_without_the_variables_of_the_shell(fresh):
    elsewhere = {name: fresh.home / name.lower() for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    fresh.run("install", env=elsewhere)
    fresh.hook(session=fresh.session())
    assert len(list(elsewhere["XDG_DATA_HOME"].rglob("*.age"))) == 1


def test_a_request_that_comes_while_the_worker_is_busy_is_not_lost(machine):
    other, queue = Live(machine.home / "work", "/work/shop").say("at work"), machine.state / "queue"

    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    with lock(machine.state / "write.lock"):
        machine.hook(wait=False)
        wait_until(lambda: (machine.state / "worker.lock").exists() and not os.listdir(queue))
        machine.hook(wait=False, env={"CLAUDE_CONFIG_DIR": str(other.claude)})
        wait_until(lambda: len(list(machine.state.glob("ticket-*"))) == 1)
    machine.wait_for_workers()
    assert machine.ids() == [other.id]
