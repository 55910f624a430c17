"""Workers do not pile up, lose no request, and are reported when they hang."""

import os
import shutil
import signal
import time

import pytest
from kit import Live
from proof.evidence import needs_rclone

import archive.sync
from archive.capture.time_limit import SECONDS, SECONDS_PER_MB
from archive.setup.hook_activity import Heartbeat
from archive.system.dirs import Dirs
from archive.system.lock import lock
from archive.worker import jobs
from hook.__main__ import PATIENCE


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def tickets(machine):
    return list(machine.state.glob("ticket-*"))


def start_waiting_worker(machine):
    """Call this with the write lock held."""
    machine.hook(wait=False)
    wait_until(lambda: (machine.state / "worker.lock").exists() and not os.listdir(machine.state / "queue"))


def let_time_pass(ticket, seconds):
    deadline, process = map(int, ticket.read_bytes().split())
    with ticket.open("r+b") as file:
        file.write(b"%12d" % (deadline - seconds))
    return process


def test_a_request_that_comes_while_the_worker_is_busy_is_not_lost(machine):
    other = Live(machine.home / "work", "/work/shop").say("at work")
    with lock(machine.state / "write.lock"):
        start_waiting_worker(machine)
        machine.hook(wait=False, env={"CLAUDE_CONFIG_DIR": str(other.claude)})
        wait_until(lambda: len(tickets(machine)) == 1)
    machine.wait_for_workers()
    assert machine.ids() == [other.id]


def test_a_worker_that_makes_no_progress_is_reported_until_it_goes_on(machine):
    with lock(machine.state / "write.lock"):
        start_waiting_worker(machine)
        (ticket,) = tickets(machine)
        process = let_time_pass(ticket, 0)
        os.kill(process, signal.SIGSTOP)
        try:
            os.utime(ticket, (0, 0))  # after a laptop's sleep, only the wall clock has moved
            assert machine.hook("SessionStart", wait=False) == ""
            let_time_pass(ticket, PATIENCE + 1)
            assert "stopped making progress" in machine.hook("SessionStart", wait=False)
            assert f"kill -9 {process}" in machine.run("status", status=1).out
        finally:
            os.kill(process, signal.SIGCONT)
    machine.wait_for_workers()
    assert machine.hook("SessionStart") == ""
    machine.run("status")


@pytest.mark.parametrize("job", ["capture", "index"])
def test_a_long_job_renews_its_deadline_as_it_goes(machine, tmp_path, monkeypatch, job):
    for _ in range(3):
        machine.session()
    (tmp_path / "ticket").touch()
    heartbeat, beats = Heartbeat(tmp_path / "ticket"), []
    monkeypatch.setattr(heartbeat, "beat", lambda *_: beats.append(1))
    if job == "capture":
        jobs.capture(Dirs.from_environment(), [], heartbeat)
    else:
        machine.run("sync")
        jobs.index(Dirs.from_environment(), heartbeat)
    assert len(beats) > 3


def test_a_merge_with_no_capture_before_it_renews_the_deadline(machine, tmp_path, monkeypatch):
    live = machine.session()
    machine.run("sync")
    machine.lose_manifest()
    live.say("more")
    machine.run("sync", before=lambda: setattr(archive.sync, "consolidate", lambda *_: None))
    (tmp_path / "ticket").touch()
    heartbeat, totals = Heartbeat(tmp_path / "ticket"), []
    monkeypatch.setattr(heartbeat, "progress", lambda _, total: totals.append(total))
    jobs.capture(Dirs.from_environment(), [], heartbeat)
    assert totals and totals[0] > live.path.stat().st_size


def test_a_large_session_is_not_reported_while_it_is_within_its_time_limit(tmp_path):
    (ticket := tmp_path / "ticket").touch()
    heartbeat, size = Heartbeat(ticket), 500 * 10**6
    for done in (0, size):  # a merge may follow the capture
        heartbeat.progress(done, size)
        assert int(ticket.read_bytes().split()[0]) > time.monotonic() + SECONDS + 500 * SECONDS_PER_MB


@needs_rclone
def test_sessions_that_end_during_a_slow_upload_leave_no_worker_waiting(machine):
    remote, gate, slow = machine.home / "remote", machine.home / "gate", machine.home / "bin/rclone"
    machine.run("mirror", remote)
    slow.parent.mkdir()
    slow.write_text(
        f'#!/bin/sh\ntouch ~/uploading\nuntil [ -e ~/gate ]; do sleep 0.1; done\nexec "{shutil.which("rclone")}" "$@"\n'
    )
    slow.chmod(0o700)
    env = {"PATH": f"{slow.parent}:{machine.env['PATH']}"}
    try:
        machine.hook(session=machine.session(), wait=False, env=env)
        wait_until((machine.home / "uploading").exists)
        let_time_pass(*tickets(machine), 10 * PATIENCE)
        for number in range(2, 5):
            assert machine.hook("SessionStart", machine.session(), wait=False, env=env) == ""
            wait_until(lambda: len(tickets(machine)) == 1)
            assert len(machine.snapshots()) == number
    finally:
        gate.touch()
    machine.wait_for_workers()
    assert len(list(remote.rglob("*.age"))) == 4
