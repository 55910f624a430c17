import os
import time

import pytest
from kit import DAY, Live


def found(machine, *arguments):
    result = machine.run("search", "--json", *["--exact"] * ("--regex" not in arguments), *arguments, status=None)
    assert result.status == int(not result.json)
    return [(hit["role"], hit["text"]) for hit in result.json]


def test_it_looks_in_all_that_a_person_saw_and_labels_it(machine):
    live = machine.session("prompt needle").reply("reply needle")
    live.tool("Bash", {"command": 'echo "command needle"'}, "first line\n\x1b[1moutput needle\x1b[0m\nlast", slug="p")
    live.side("plans/p.md", "plan needle")
    agent = Live(machine.home, "/x", live.id).reply("agent needle", isSidechain=True)
    live.side("subagents/agent-a1.jsonl", agent.path.read_bytes())
    machine.run("sync")
    roles = {text.split()[-2].strip('"\x1b[1m'): role for role, text in found(machine, "NEEDLE")}
    assert roles == {
        "prompt": "prompt",
        "reply": "reply",
        "command": "command",
        "output": "output",
        "plan": "plan",
        "agent": "reply",
    }
    assert found(machine, "needle", "--prompts") == [("prompt", "prompt needle")]
    assert found(machine, '"command needle"') == [("command", 'echo "command needle"')]
    assert found(machine, "parentUuid") == found(machine, "tool_result") == []
    printed = machine.run("search", "--exact", "needle").out
    assert printed.startswith(live.id[:8]) and "\x1b" not in printed and " agent reply agent needle\n" in printed


@pytest.mark.parametrize(
    ("said", "typed"),
    [
        ("Привет, МИР", "привет, мир"),
        ("привет", "ПРИВЕТ"),
        ("ßß Große Straße here", "STRASSE"),
        ("STRASSE", "straße"),
        ("ΟΔΟΣ", "οδος"),
        ("the \ufb01le", "FILE"),
        ("cafe\u0301.txt", "CAFÉ"),
        ("İstanbul", "istanbul"),
        ("CAFÉ → ok", "café"),
        ("日本語のテキスト", "語のテ"),
        ("a.*b (c) [d] \\e", ".*B (c) [D] \\"),
        ("x" * 70 + "tail", "X" * 70 + "TAIL"),
    ],
)
def test_it_is_literal_and_blind_to_case_in_any_script(machine, said, typed):
    machine.session(said), machine.session("x" * 70 + "other aXXb")
    machine.run("sync")
    assert found(machine, typed) == [("prompt", said)]


def test_a_long_line_is_shown_around_the_match(machine):
    machine.session("é" * 5000 + " the needle " + "ü" * 5000)
    machine.run("sync")
    for needle in ("the needle", "É THE NEEDLE"):
        ((_, text),) = found(machine, needle)
        assert " the needle " in text and len(text) < 250


def test_regex(machine):
    machine.session("listening on Port 8080")
    machine.run("sync")
    assert found(machine, "--regex", r"port \d+$") and not found(machine, r"port \d+")
    assert "not a regular expression" in machine.run("search", "--regex", "(", status=2).err


def test_nothing_is_cut_short_without_a_terminal_and_nothing_is_found_twice(machine):
    moment = {"timestamp": "2026-03-31T10:00:00.000Z"}
    live = Live(machine.claude, "/work/shop").say("hello there", **moment).reply("As you wish.", **moment)
    for number in range(30):
        live.say(f"needle {number}", **moment)
    machine.run("sync")
    live.path.write_bytes(b"".join(live.path.read_bytes().splitlines(True)[5:10]))
    machine.run("sync")
    assert machine.run("search", "--exact", "needle").out.count("needle") == 30


def test_selectors(machine):
    under, dash = machine.home / "shop_api", machine.home / "shop-api"
    under.mkdir()
    os.symlink(under, machine.home / "link")
    old = machine.session(project=under, days_ago=40)
    old.tool("Edit", {"file_path": f"{under}/src/app.py", "old_string": "a", "new_string": "b"}, "ok", days_ago=30)
    new = machine.session(project=dash, days_ago=1).say("switch", gitBranch="fix/login")
    new.tool("Read", {"file_path": f"{dash}/src/myapp.py"}, "text")
    machine.run("sync")
    day = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 40 * DAY))
    for selectors, expected in {
        "": [new, old],
        "--project shop_api": [old],
        "--project link/": [old],
        "--project ~": [new, old],
        "--project shop": [],
        "--since 7d": [new],
        "--since 35d --until 35d": [old],
        f"--until {day}": [old],
        "--since today": [new],
        "--branch fix/login": [new],
        "--branch main --since 7d": [new],
        "--file app.py": [old],
        "--file ./src/myapp.py": [new],
    }.items():
        assert machine.ids(*selectors.split()) == [each.id for each in expected], selectors
    assert {hit["id"] for hit in machine.run("search", "hello", "--json", "--since", "7d").json} == {new.id}
    assert "year first" in machine.run("list", "--since", "01/02/2026", status=2).err
    assert "empty" in machine.run("forget", "--project", "", "--yes", status=2).err
