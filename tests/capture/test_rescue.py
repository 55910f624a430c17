import json
import os
import shutil
import time

import pytest
from kit import DAY, Live, Machine, made_up_key, tree
from proof.evidence import SyncTool, twin

ONE, TWO = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "12")


def test_prompts_are_listed_searched_and_exported_but_not_restored(fresh):
    pastes = {
        "1": {"id": 1, "type": "text", "content": "a short paste"},
        "2": {"id": 2, "type": "text", "contentHash": "a" * 16},
        "3": {"id": 3, "type": "text", "contentHash": "../gone"},
    }
    fresh.typed(
        "the quokka [Pasted text #1] [Pasted text #2 +9 lines] [Pasted text #3 +4 lines]", ONE, pastedContents=pastes
    )
    (fresh.claude / "paste-cache").mkdir()
    (fresh.claude / f"paste-cache/{'a' * 16}.txt").write_text(f"a long paste with {made_up_key()}")
    (fresh.claude / "gone.txt").write_text("word_outside")
    assert "Rescued the prompts of 1 session" in fresh.run("install").out

    (listed,) = fresh.run("list", "--json").json
    assert (listed["id"], listed["project"], listed["resumable"], listed["prompts"]) == (ONE, "/work/shop", False, 1)
    assert fresh.run("search", "quokka", "--prompts", "--json").json[0]["id"] == ONE
    exported = fresh.run("export", ONE).out
    assert all(each in exported for each in ("a short paste", "a long paste", "+4 lines", "cannot be resumed"))
    assert made_up_key().encode() not in fresh.stored() and b"word_outside" not in fresh.stored()
    before = tree(fresh.claude)
    assert "cannot be resumed" in fresh.run("restore", ONE, status=1).err
    assert not fresh.run("restore", "--all").out and tree(fresh.claude) == before
    fresh.lose_manifest()
    assert "Nothing new" in fresh.run("sync").out


def test_broken_lines_are_skipped(machine):
    history = machine.claude / "history.jsonl"
    history.write_bytes(b"\xef\xbb\xbf")
    machine.typed("word_first", ONE)
    with history.open("ab") as file:
        file.write(b'{"display":"cut\n\xff\x00\n[]\n{"display":3,"timestamp":1e12}\n{"display":"x","timestamp":1e99}\n')
        half = {"display": "word_half \ud83d", "timestamp": 1.7e12, "sessionId": ONE, "project": "/work/shop"}
        file.write(json.dumps(half).encode() + b"\r\n" + b"[" * 5000 + b"\n")
    machine.typed("word_last", "../../skills/x")
    machine.run("sync")
    assert len(machine.ids()) == 2
    assert all(word in machine.stored() for word in (b"word_first", b"word_half", b"word_last"))
    machine.run("verify")


def test_what_is_left_out(machine):
    pruned, forgotten, kept = (machine.session(days_ago=days) for days in (99, 3, 3))
    machine.run("sync")
    machine.run("prune", "--older-than", "90d", "--yes")
    machine.run("forget", forgotten.id, "--yes")
    for live in (pruned, forgotten, kept):
        live.sweep()
        machine.typed("word_known", live.id)
    machine.configure('exclude = ["/work/acme"]')
    machine.typed("word_excluded", "excluded", project="/work/acme/api")
    machine.typed("/model opus", "commands"), machine.typed("/exit", "commands")
    machine.typed("/etc/hosts is broken", "path")
    machine.typed("just now", "recent", days_ago=0)
    machine.typed("long ago", "running")
    (machine.claude / "sessions").mkdir()
    (registration := machine.claude / "sessions/1.json").write_text(
        json.dumps({"pid": os.getpid(), "sessionId": "running"})
    )
    machine.run("sync")
    assert set(machine.ids()) == {kept.id, "path"} and b"word_" not in machine.stored()

    registration.unlink()
    machine.days_ahead = 0.1
    assert machine.run("sync", "--json").json["rescued"] == ["recent", "running"]


def test_later_prompts_are_added_and_an_expired_paste_is_kept(machine):
    machine.typed("[Pasted text #1]", ONE, pastedContents={"1": {"type": "text", "contentHash": "a" * 16}})
    (machine.claude / "paste-cache").mkdir()
    (machine.claude / f"paste-cache/{'a' * 16}.txt").write_text("word_paste")
    machine.run("sync")
    shutil.rmtree(machine.claude / "paste-cache")
    machine.typed("word_more", ONE, days_ago=2)
    machine.lose_manifest()
    machine.run("sync")
    (listed,) = machine.run("list", "--json").json
    assert listed["prompts"] == 2 and len(listed["snapshots"]) == 1
    assert "word_paste" in machine.run("show", ONE).out


@pytest.mark.parametrize("route", ["live", "import", "another machine"])
def test_a_transcript_that_arrives_later_takes_their_place(machine, route):
    machine.typed("the quokka", ONE), machine.typed("word_only_in_history", ONE, days_ago=39)
    machine.run("sync")
    if route == "import":
        machine.run("import", Machine(machine.home / "old").session("the quokka", days_ago=40, session=ONE).path)
    else:
        owner = machine if route == "live" else twin(machine, machine.home.with_name("second"))
        live = owner.session("the quokka", days_ago=40, session=ONE)
        owner.run("sync")
        live.sweep()
    machine.lose_manifest()
    machine.run("sync")
    (listed,) = machine.run("list", "--json").json
    assert listed["resumable"] and len(listed["snapshots"]) == 1
    assert len(machine.run("search", "--exact", "quokka", "--json").json) == 1
    machine.run("search", "--exact", "word_only_in_history", status=1)
    machine.run("restore", ONE)
    assert [each.name for each in (machine.claude / "projects").glob("*/*")] == [f"{ONE}.jsonl"]


def test_lines_without_an_id_are_grouped_by_project_and_day_unless_a_transcript_has_them(machine):
    noon = (time.time() % DAY) / DAY - 0.5 + 40
    archived = machine.session("in a transcript", days_ago=noon)
    machine.run("sync")
    archived.sweep()
    machine.typed("in a transcript", None, days_ago=noon)
    for text, project, days_ago in (("a", "/a", 0), ("b", "/a", 0.1), ("c", "/a", 1), ("d", "/b", 0)):
        machine.typed(text, None, project, noon + days_ago)
    rescued = machine.run("sync", "--json").json["rescued"]
    assert sorted(each["prompts"] for each in machine.run("list", "--json").json if not each["resumable"]) == [1, 1, 2]

    machine.run("forget", archived.id, "--yes")
    assert "Nothing new" in machine.run("sync").out
    other = Machine(machine.home.with_name("other"), TZ="Pacific/Auckland")
    other.claude.mkdir()
    shutil.copy(machine.claude / "history.jsonl", other.claude)
    other.run("install")
    assert set(rescued) < set(other.ids())


def test_forget_covers_prompts_that_are_not_rescued_yet_and_a_prune_stays(machine):
    machine.typed("word_pruned", TWO, days_ago=99)
    machine.run("sync")
    machine.run("prune", "--older-than", "90d", "--yes")
    machine.typed("word_acme", ONE, project="/work/acme"), machine.typed("word_acme", None, project="/work/acme")
    machine.run("forget", "--project", "/work/acme", "--yes")
    machine.lose_manifest()
    machine.run("sync")
    assert not machine.snapshots()


def test_an_unchanged_history_is_not_read(machine):
    def forbid():
        from archive.claude.files import history

        history.read_history = None

    machine.typed("a prompt", ONE), machine.typed("/exit", TWO)
    machine.note("a note"), machine.session()
    machine.run("sync")
    machine.run("sync", before=forbid)


def test_prompts_from_another_machine_do_not_undo_a_prune(machine):
    live = machine.session(days_ago=99)
    machine.run("sync")
    tool = SyncTool(machine)
    machine.run("prune", "--older-than", "90d", "--yes")
    live.sweep()
    for each in tool.second.snapshots():  # it has not received the transcript yet
        each.unlink()
    tool.second.lose_manifest()
    tool.second.typed("hello there", live.id, days_ago=99)
    assert tool.second.run("sync", "--json").json["rescued"] == [live.id]
    tool.carry("marks", "snapshots")
    for each in (machine, tool.second):
        each.run("sync")
        assert not each.ids()


@pytest.mark.parametrize("stub_comes", ["first", "later"])
def test_a_transcript_without_messages_does_not_take_their_place(machine, stub_comes):
    live = Live(machine.claude, "/work/shop", ONE)
    machine.typed("the quokka", ONE)
    if stub_comes == "later":
        machine.run("sync")
    live.append(b'{"type":"mode","mode":"normal"}\n{"type":"last-prompt","lastPrompt":"x","leafUuid":"y"}\n')
    machine.run("sync")
    (listed,) = machine.run("list", "--json").json
    assert not listed["resumable"] and "the quokka" in machine.run("export", ONE).out
    live.say("the real one")
    machine.run("sync")
    text = machine.run("export", ONE).out
    assert "the real one" in text and "the quokka" not in text


@pytest.mark.parametrize("route", ["import", "sync"])
def test_a_transcript_that_arrives_later_takes_the_place_of_lines_without_an_id(machine, tmp_path, route):
    noon = (time.time() % DAY) / DAY - 0.5 + 40
    for text, days_ago in (("word_one", noon), ("word_two", noon - 0.1)):
        machine.typed(text, None, days_ago=days_ago)
    (day,) = machine.run("sync", "--json").json["rescued"]

    def arrive(text, days_ago):
        live = Live(tmp_path / "backup" if route == "import" else machine.claude, "/work/shop")
        live.say(text, days_ago=days_ago)
        machine.run(*["import", live.path] if route == "import" else ["sync"])
        return live.id

    first = arrive("word_one", noon)
    text = machine.run("export", day).out
    assert "word_two" in text and "word_one" not in text
    second = arrive("word_two", noon - 0.1)
    assert set(machine.ids()) == {first, second}
    machine.run("forget", first, second, "--yes")
    machine.run("sync"), machine.run("verify")
    assert machine.stored() == b""


@pytest.mark.parametrize("state", ["live", "archived", "archived and deleted"])
def test_a_forgotten_session_of_an_old_client_does_not_return_as_prompts(machine, state):
    live = machine.session("word_forgotten", days_ago=40)
    machine.typed("word_forgotten", None)
    machine.typed("word_other", None, days_ago=40.00001)
    if state != "live":
        machine.run("sync")
    if state == "archived and deleted":
        live.sweep()
    machine.run("forget", live.id, "--yes")
    live.sweep()
    machine.lose_manifest()
    machine.run("sync")
    assert b"word_other" in machine.stored() and b"word_forgotten" not in machine.stored()
