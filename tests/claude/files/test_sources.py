import re
import shutil

import pytest
from kit import Machine

from archive.claude.files.sources import COWORK


@pytest.fixture
def box(machine):
    machine.configure('sources = ["~/boxes/*/.claude"]')
    return Machine(machine.home / "boxes/one")


def test_sessions_memory_and_prompts_of_a_source_are_archived(machine, box):
    live = box.session("the quokka")
    box.typed("a lost prompt", "lost"), box.note("the container's note")
    assert machine.run("status", "--json", status=1).json["waiting"][0]["id"] == live.id
    machine.hook()
    assert {each["id"]: each["live"] for each in machine.run("list", "--json").json} == {live.id: True, "lost": False}
    assert "Nothing new in 1 live session" in machine.run("sync").out

    shutil.rmtree(box.home)
    assert "matches no folder" in machine.run("status").out
    machine.run("restore", "--all")
    assert list(machine.live_files()) == [str(live.path.relative_to(box.claude))]
    assert "`sources`" in machine.run("memory", "restore", machine.versions()[0]["id"], status=1).err


def test_a_home_stands_for_its_claude_folder_and_our_own_is_taken_once(machine, box):
    machine.configure('sources = ["~/boxes/one", "~/.claude", "~"]')
    box.session(), machine.note("a note")
    result = machine.run("sync", "--json").json
    assert len(result["archived"]) == len(result["memory"]) == 1


def test_forget_reaches_a_source(machine, box):
    box.session(), box.note("a note")
    machine.run("forget", "--project", "/work/shop", "--yes")
    machine.run("sync")
    assert not machine.snapshots()


@pytest.mark.parametrize(
    "link",
    [
        "..", ".", "projects", "projects/-work-shop", "projects/-work-shop/one.jsonl", "projects/-work-shop/memory",
        "CLAUDE.md", "history.jsonl", "plans", "file-history", "paste-cache",
    ],
)  # fmt: skip
def test_no_link_is_followed(machine, box, link):
    outside = Machine(machine.home / "outside")
    for each, word in ((outside, "word_outside"), (box, "word_inside")):
        live = each.session(word, session="one").say("more", slug="p")
        live.side("plans/p.md", word), live.side("file-history/a@v1", word), each.note(word)
        (each.claude / "CLAUDE.md").write_text(word)
        each.typed(f"{word} [Pasted text #1]", "lost", pastedContents={"1": {"contentHash": "a"}})
        (each.claude / "paste-cache").mkdir()
        (each.claude / "paste-cache/a.txt").write_text(word)
    path = (box.claude / link).resolve()
    path.rename(machine.home / "moved")
    path.symlink_to((outside.claude / link).resolve())
    machine.run("sync")
    assert b"word_outside" not in machine.stored()
    assert (b"word_inside" in machine.stored()) == (link not in (".", ".."))


def test_cowork_is_noticed_and_the_line_works(fresh):
    live = Machine(fresh.home / COWORK / "account/organization/local_1").session()
    said = fresh.run("install").out
    (line,) = re.findall(r"sources = .*", said)
    assert line in fresh.run("status").out
    fresh.configure(line)
    fresh.run("sync")
    assert fresh.ids() == [live.id] and "Cowork" not in fresh.run("status").out


@pytest.mark.parametrize("pattern", ["boxes/*", "*/.claude", "~/boxes/**/.claude"])
def test_a_bad_pattern_is_named(machine, pattern):
    machine.configure(f'sources = ["{pattern}"]')
    assert "`sources`" in machine.run("sync", status=1).err


def test_memory_is_restored_into_its_source_but_not_through_a_link(machine, box):
    note, into_source = box.note("a note"), {"CLAUDE_CONFIG_DIR": box.claude}
    machine.run("sync")
    shutil.rmtree(note.parent)
    note.parent.symlink_to(machine.home / "outside")
    assert "link" in machine.run("memory", "restore", env=into_source, status=1).err
    note.parent.unlink()
    machine.run("memory", "restore", env=into_source)
    assert note.read_text() == "a note" and not (machine.home / "outside").exists()
