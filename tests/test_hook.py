"""Promises 2 and 7: Claude Code never waits and never breaks, and failure is never silent."""

import json
import os
import subprocess
import sys

import pytest
from kit import Machine, made_up_key, tree

from archive.system.lock import lock
from hook import __main__ as hook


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
    machine.run("install", before=lambda: setattr(sys, "executable", str(bare / "bin/python")))
    assert machine.hook("SessionStart") == ""
    assert "did not finish" in message(machine.hook("SessionStart"))
    assert "did not finish" in machine.run("status", status=1).out
    machine.run("install")
    assert machine.hook("SessionStart") == ""


@pytest.mark.parametrize("payload", [b"", b'{"session_id":"x"'])
def test_the_hook_does_not_wait_for_input_that_never_ends(machine, payload):
    live = machine.session()
    with subprocess.Popen(machine.hook_command(), shell=True, stdin=subprocess.PIPE, env=machine.env) as shell:
        os.write(shell.stdin.fileno(), payload)
        assert shell.wait(60) == 0
    machine.wait_for_workers()
    assert machine.ids() == [live.id]


def test_the_worker_is_given_only_the_sessions_id_and_no_pipe(machine, monkeypatch):
    """A pipe may hold as little as 512 bytes on macOS, so writing to one before it has a reader can block."""
    started = []
    monkeypatch.delattr(hook.posix, "pipe")
    monkeypatch.setattr(hook.posix, "posix_spawn", lambda _program, command, *_, **__: started.append(command) or 1)
    payload = b'{"cwd": "/%s",\n "session_id" : "7c1e-90aa", "source":"startup"}' % (b"private/" * 999)
    hook.start_worker(str(machine.config), str(machine.state), payload)
    assert started[0][-2:] == ["7c1e-90aa", "startup"] and "private/" not in repr(started)
    next(machine.state.glob("ticket-*")).unlink()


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
