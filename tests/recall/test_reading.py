import pytest

from archive.recall import reading
from archive.recall.index import entries, stored_turns
from archive.recall.index.tables import Tables


@pytest.fixture
def large(machine, monkeypatch):
    """A session that counts as large, with a rewind, a late result, an image, a long text and a subagent."""
    monkeypatch.setattr(entries, "IN_MEMORY", 0)
    monkeypatch.setattr(stored_turns, "_CHUNK_SIZE", 400)
    live = machine.session()
    live.reply("ready", uuid="fork")
    live.say("a wrong turn").reply("abandoned")
    live.say("the right turn", parentUuid="fork")
    live.say(
        [{"type": "tool_use", "id": "slow", "name": "Bash", "input": {"command": "make", "n": 2**70}}], "assistant"
    )
    for number in range(9):
        live.tool("Bash", {"command": f"echo {number}"}, f"línea {number}\n" * 20 * number)
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    live.say([{"type": "tool_result", "tool_use_id": "slow", "content": [{"type": "text", "text": "late"}, image]}])
    live.subagent("a side job")
    machine.run("sync")
    return live


def views(machine, live):
    exports = [("export", live.id, "--format", form) for form in ("json", "html")]
    commands = [("show", f"{live.id}:6"), ("show", live.id), ("export", live.id, "--turns", "3-6"), *exports]
    return [machine.run(*command).out for command in commands]


def test_the_index_gives_the_same_turns_without_the_snapshot(machine, large, monkeypatch):
    expected = views(machine, large)
    assert "Rewound" in expected[0] and "late" in expected[0]
    machine.run("list")
    monkeypatch.setattr(reading, "assemble", None)
    assert views(machine, large) == expected


def test_turns_of_an_outdated_entry_are_not_shown(machine, large):
    machine.run("list")
    large.reply("walrus")
    machine.run("sync")
    assert "walrus" in machine.run("show", large.id).out
    machine.run("list")
    assert "walrus" in machine.run("show", large.id).out


def test_the_snapshot_gives_the_rest_if_the_index_changes_meanwhile(machine, large, monkeypatch):
    expected, chunk = views(machine, large), Tables.chunk
    machine.run("list")
    monkeypatch.setattr(Tables, "chunk", lambda tables, **at: chunk(tables, **at) if at["position"] < 3 else None)
    assert views(machine, large) == expected
