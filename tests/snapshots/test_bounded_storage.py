"""However often a session ends, the archive stays within a small multiple of its size."""

import random

import pytest

LOCKED = {"CLAUDE_ARCHIVE_IDENTITY_COMMAND": "false"}


def size(machine):
    return sum(path.stat().st_size for path in machine.archive.rglob("*.age"))


@pytest.fixture
def large(machine):
    return machine.session(" ".join(map(str, random.Random(0).choices(range(9999), k=40_000))))


@pytest.mark.parametrize("env", [{}, LOCKED], ids=["unlocked", "locked"])
def test_a_session_that_ends_many_times_in_a_day(machine, large, env):
    machine.run("sync", env=env)
    once = size(machine)
    for turn in range(12):
        large.say(f"turn {turn}")
        machine.run("sync", env=env)
        assert size(machine) < 6 * once
    expected = large.path.read_bytes()
    large.sweep()
    machine.run("restore", large.id)
    assert large.path.read_bytes() == expected


@pytest.mark.parametrize("name", ["tasks/{}.json", "tool-results/{}.txt"])
@pytest.mark.parametrize("env", [{}, LOCKED], ids=["unlocked", "locked"])
def test_a_session_that_loses_a_side_file_every_day(machine, large, env, name):
    files = [large.side(name.format(0), "day 0")]
    machine.run("sync", env=env)
    once = size(machine)
    for day in range(1, 13):
        files[-1].unlink()
        files.append(large.side(name.format(day), f"day {day}"))
        large.say(f"turn {day}")
        machine.days_ahead = day * 1.1
        machine.run("sync", env=env)
        assert size(machine) < 8 * once
    expected = large.path.read_bytes()
    machine.run("sync")
    assert len(machine.run("list", "--json").json[0]["snapshots"]) == 1
    large.sweep()
    machine.run("restore", large.id)
    assert large.path.read_bytes() == expected
    assert [file.read_text() for file in files] == [f"day {day}" for day in range(13)]


@pytest.mark.parametrize("name", ["subagents/agent-{}.jsonl", "subagents/agent-1.jsonl", "tool-results/1.txt"])
@pytest.mark.parametrize("env", [{}, LOCKED], ids=["unlocked", "locked"])
def test_a_session_in_which_a_file_that_should_only_grow_is_replaced_every_day(machine, large, env, name):
    file = large.side(name.format(0), large.subagent("day 0."))
    machine.run("sync", env=env)
    once = size(machine)
    for day in range(1, 13):
        file.unlink()
        file = large.side(name.format(day), large.subagent(f"day {day}."))
        large.say(f"turn {day}")
        machine.days_ahead = day * 1.1
        machine.run("sync", env=env)
        assert size(machine) < 8 * once
    assert all(b"day %d." % day in machine.stored() for day in range(13))
