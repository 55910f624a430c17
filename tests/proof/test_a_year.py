"""A session that is resumed all year costs one copy, and loses nothing."""

import pytest
from proof.evidence import LONG, run_on_its_clock

SWEPT_AFTER = 30  # days, as in Claude Code
LOCKED = {"CLAUDE_ARCHIVE_IDENTITY_COMMAND": "false"}


@pytest.mark.parametrize(("key", "every"), [("at hand", 1 if LONG else 10), ("locked", 1 if LONG else 25)])
def test_a_session_resumed_for_a_year_ends_as_one_snapshot_with_every_side_file(machine, key, every):
    live, side_files, expected = machine.session(), {}, {}
    for day in range(0, 365, every):
        machine.days_ahead = day * 1.001
        live.say(f"day {day}", days_ago=-machine.days_ahead)
        side_files[day] = [
            live.side(f"tool-results/{day}.txt", f"the output of day {day}"),
            live.side(f"subagents/agent-a{day}.jsonl", f'{{"type":"user","uuid":"{day}"}}\n'),
            live.side(f"file-history/{day:016x}@v1", f"the source on day {day}"),
        ]
        expected |= machine.live_files()
        for old in [each for each in side_files if each <= day - SWEPT_AFTER]:
            for file in side_files.pop(old):
                file.unlink()
        run_on_its_clock(machine, "sync", env=LOCKED if key == "locked" else {})
        assert key == "locked" or len(machine.snapshots()) <= 3

    live.sweep()
    for _ in ("merged", "a day old"):
        machine.days_ahead += 1.1
        run_on_its_clock(machine, "sync")
    assert len(list(machine.archive.rglob("*.age"))) == 1
    machine.run("restore", live.id)
    assert machine.live_files() == expected
