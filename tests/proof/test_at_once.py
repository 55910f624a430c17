"""Commands and hooks that run side by side."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import PROGRAM
from proof.evidence import LONG, SNAPSHOTS, contents, key_of, words

from archive.cli import asking
from archive.snapshots import pack


def test_fifty_hooks_at_once_archive_each_session_once(machine):
    lives = [machine.session(f"word_{number}") for number in range(50)]
    with ThreadPoolExecutor(len(lives)) as threads:
        printed = list(threads.map(lambda live: machine.hook(session=live, wait=False), lives))
    machine.wait_for_workers()
    assert not any(printed)
    assert words(machine.stored()) == {f"word_{number}" for number in range(50)}
    assert len(machine.snapshots()) == 50
    assert not [*machine.state.glob("ticket-*"), *machine.state.glob("queue/*"), *machine.home.rglob(".tmp-*")]
    machine.run("status")


def once_before(module, name, action):
    """For `Machine.run`: do something just before the command first calls that function."""

    def arrange():
        real = getattr(module, name)

        def act_then_call(*arguments):
            setattr(module, name, real)
            action()
            return real(*arguments)

        setattr(module, name, act_then_call)

    return arrange


def old_session_that_was_resumed(machine):
    live = machine.session("word_old", days_ago=100)
    live.side("tool-results/swept.txt", "word_swept")
    machine.run("sync")
    (live.path.with_suffix("") / "tool-results/swept.txt").unlink()
    return live.say("word_new")


def test_a_session_that_is_captured_while_a_prune_waits_for_its_answer_stays(machine):
    live = old_session_that_was_resumed(machine)
    capture = once_before(asking, "confirmed", lambda: subprocess.run([PROGRAM, "sync"], check=True))
    assert "Pruned 0" in machine.run("prune", "--older-than", "30d", "--yes", before=capture).err
    live.sweep()
    machine.run("restore", live.id)
    assert words(*machine.live_files().values()) == {"word_old", "word_swept", "word_new"}


def test_a_prune_that_begins_in_the_middle_of_a_capture_waits_and_spares_what_grew(machine):
    live, output = old_session_that_was_resumed(machine), machine.home / "output"
    idle = machine.session("word_idle", days_ago=100)

    def wait_for(text):
        deadline = time.monotonic() + 60
        while text not in output.read_text():
            assert time.monotonic() < deadline, output.read_text()
            time.sleep(0.01)

    def start_a_prune():
        with output.open("w") as file:
            subprocess.Popen([PROGRAM, "prune", "--older-than", "30d", "--yes"], stdout=file, stderr=file)
        wait_for("This moves 1 session")

    machine.run("sync", before=once_before(pack, "commit", start_a_prune))
    wait_for("Pruned 0")
    assert machine.ids() == [live.id, idle.id]


@pytest.mark.parametrize("_round", range(15 if LONG else 1))
def test_a_prune_that_races_the_hook_takes_only_what_is_idle(machine, _round):
    lives = [machine.session(f"word_old_{number}", days_ago=100) for number in range(8)]
    machine.run("sync")
    resumed = [live.say(f"word_new_{number}") for number, live in enumerate(lives[:4])]
    machine.hook(session=resumed[0], wait=False)
    subprocess.run([PROGRAM, "prune", "--older-than", "30d", "--yes"], env=machine.env, capture_output=True, check=True)
    machine.wait_for_workers()
    machine.run("sync")
    kept = words(*contents(machine.archive.glob(SNAPSHOTS), key_of(machine)))
    assert kept == {f"word_{age}_{number}" for age in ("old", "new") for number in range(4)}
    machine.run("verify")
