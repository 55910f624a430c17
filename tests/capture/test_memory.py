import json
import os
import shutil

import pytest
from kit import made_up_key
from proof.evidence import SECRET, flip, redact, twin

from archive.claude.files.memory_layout import LARGEST_FILE


def changes(version):
    return version["added"], version["changed"], version["deleted"]


def set_directory(file, directory):
    file.parent.mkdir(parents=True, exist_ok=True)
    settings = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(json.dumps(settings | {"autoMemoryDirectory": str(directory)}))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_each_changed_state_is_a_version_and_a_deleted_note_is_still_found(machine):
    live = machine.session()
    index, topic = machine.note("first"), machine.note("the quokka is shy", "topics/zoo.md")
    assert "1 new version" in machine.run("sync").out
    index.touch()
    assert "Nothing new" in machine.run("sync").out
    index.write_text("second")
    topic.unlink()
    machine.hook(session=live)
    shutil.rmtree(index.parent)
    machine.note(" \n")
    machine.run("sync")

    second, first = machine.versions()
    assert changes(first) == (["MEMORY.md", "topics/zoo.md"], [], [])
    assert changes(second) == ([], ["MEMORY.md"], ["topics/zoo.md"])
    assert "changed MEMORY.md; deleted topics/zoo.md" in machine.run("memory").out
    (hit,) = machine.run("search", "quokka", "--project", "/work/shop", "--json").json
    assert (hit["id"], hit["role"], hit["project"]) == (first["id"], "memory", "/work/shop")
    assert "the quokka is shy" in machine.run("show", first["id"]).out
    assert machine.ids() == [live.id]
    status = machine.run("status", "--json").json
    assert (status["sessions"], status["memory_versions"]) == (1, 2)


def test_a_lost_manifest_adds_no_version(machine):
    machine.note("first")
    machine.run("sync")
    machine.lose_manifest()
    machine.run("sync")
    assert len(machine.snapshots()) == 1


def test_every_place_is_archived_and_no_configuration(machine):
    project = machine.home / "shop"
    machine.session(project=project)
    write(machine.claude / "CLAUDE.md", "word_user")
    write(machine.claude / "agent-memory/tester/MEMORY.md", "word_agent")
    write(machine.home / "shared/MEMORY.md", "word_shared")
    write(machine.home / "own/MEMORY.md", "word_own")
    set_directory(machine.claude / "settings.json", "~/shared")
    set_directory(project / ".claude/settings.local.json", machine.home / "own")
    for name in (".credentials.json", "skills/x/SKILL.md", "agents/x.md", "agent-memory/.git/config"):
        write(machine.claude / name, "word_configuration")
    machine.run("sync")
    stored = machine.stored()
    assert all(word in stored for word in (b"word_user", b"word_agent", b"word_shared", b"word_own"))
    assert b"word_configuration" not in stored and b"autoMemoryDirectory" not in stored

    for folder in (machine.claude / "agent-memory", machine.home / "shared", machine.home / "own"):
        shutil.rmtree(folder)
    (machine.claude / "CLAUDE.md").unlink()
    machine.run("restore", "--all")
    for path in (".claude/CLAUDE.md", ".claude/agent-memory/tester/MEMORY.md", "shared/MEMORY.md", "own/MEMORY.md"):
        assert (machine.home / path).read_text().startswith("word_")


@pytest.mark.parametrize("directory", ["~/", "~/.claude", "~/.claude/skills"])
def test_a_memory_directory_that_holds_configuration_is_not_archived(machine, directory):
    write(machine.claude / "skills/x/SKILL.md", "word_skill")
    set_directory(machine.claude / "settings.json", directory)
    assert "holds more than memory" in machine.run("sync").err
    assert not machine.snapshots()


def test_only_text_files_are_taken_and_no_link_inside_is_followed(machine):
    folder = machine.note(b"caf\xe9 in Latin-1\r\n").parent
    machine.note(b"\x89PNG\r\n\x1a\n\0word_binary", "picture.png")
    machine.note("word_large " + "x" * LARGEST_FILE, "large.md")
    outside = write(machine.home / "outside/secret.md", "word_outside")
    (folder / "file.md").symlink_to(outside)
    (folder / "folder").symlink_to(outside.parent)
    os.mkfifo(folder / "pipe")
    said = machine.run("sync").err
    assert "is not text" in said and "is larger than 2" in said and "is a link" in said
    assert machine.versions()[0]["files"] == ["MEMORY.md"] and b"word_" not in machine.stored()
    assert len(machine.run("status", "--json").json["not_archived"]) == 5


def test_secrets_are_removed_now_and_later(machine):
    machine.note(f"key: {made_up_key()}\nand {SECRET}")
    machine.run("sync")
    assert made_up_key().encode() not in machine.stored()
    redact(machine)
    assert SECRET.encode() not in machine.stored()
    assert [each["signed"] for each in machine.versions()] == [True]


def test_exclude_covers_memory_even_when_no_transcript_tells_the_project(machine):
    machine.configure('exclude = ["/work/acme", "*/scratch"]')
    machine.session(project="/work/acme-tools")
    for project in ("/work/acme", "/work/acme/api", "/home/me/scratch", "/work/acme-tools", "/work/shop"):
        machine.note("a note", project=project)
    machine.run("sync")
    assert sorted(each["path"].split("/")[1] for each in machine.versions()) == ["-work-acme-tools", "-work-shop"]


def test_forget_takes_all_versions_of_a_project_and_they_do_not_return(machine):
    machine.session(project="/work/acme/api")
    for text in ("word_old", "word_new"):
        machine.note(text, project="/work/acme/api")
        machine.note(text, project="/work/acme")
        machine.run("sync")
    machine.note("word_unarchived", "more.md", project="/work/acme/api")
    machine.note("another project", project="/work/shop")
    assert "1 session and 4 memory versions" in machine.run("forget", "--project", "/work/acme", "--yes").err
    machine.lose_manifest()
    machine.run("sync")
    assert b"word_" not in machine.stored() and b"another project" in machine.stored()
    machine.run("search", "--exact", "word_", status=1)

    machine.note("written afterwards", "later.md", project="/work/acme")
    machine.run("sync")
    assert machine.versions("--project", "/work/acme")[0]["files"] == ["later.md"]


def test_a_forged_cutoff_does_not_stop_the_archiving(machine):
    machine.note("first", days_ago=2)
    machine.run("sync")
    series = machine.versions()[0]["id"].removesuffix("-1")
    machine.note("second", "more.md", days_ago=1)
    (machine.archive / "marks").mkdir(exist_ok=True)
    for milliseconds in (int(os.path.getmtime(machine.archive)) * 1000, 10**15):
        (machine.archive / f"marks/{series}-before{milliseconds}.forgotten").touch()
    machine.run("sync")
    assert machine.versions()[0]["files"] == ["MEMORY.md", "more.md"]


def test_a_damaged_version_is_written_again_from_the_live_files(machine):
    machine.note("first")
    machine.run("sync")
    flip(machine.snapshots()[0])
    machine.run("verify", "--repair")
    assert len(machine.versions()) == 1


@pytest.mark.parametrize("is_automatic", [False, True])
def test_pruning_keeps_the_newest_notes_of_each_machine(machine, is_automatic):
    second = twin(machine, machine.home.with_name("second"))
    for each, text, days_ago in ((machine, "first", 300), (second, "second", 200), (machine, "third", 100)):
        index = each.note(text, days_ago=days_ago)
        each.run("sync")
    index.unlink()
    machine.configure('keep = "30d"' * is_automatic)
    machine.days_ahead = 2
    machine.run("sync")
    if not is_automatic:
        machine.run("prune", "--older-than", "30d", "--max-size", "1b", "--yes")
    assert [machine.opened(each).popitem()[1] for each in machine.snapshots()] == [b"second", b"third"]
    machine.run("restore", "--all")
    assert index.read_text() == "third"


def test_a_cloned_repository_cannot_have_credentials_archived(machine):
    machine.session(project=machine.home / "clone")
    write(machine.home / ".aws/credentials", "word_credentials")
    set_directory(machine.home / "clone/.claude/settings.json", "~/.aws")
    machine.run("sync")
    assert not machine.versions()


def test_capture_needs_no_private_key(machine):
    passphrase = {"CLAUDE_ARCHIVE_PASSPHRASE": "correct horse"}
    machine.run("key", "passphrase", env=passphrase)
    machine.typed("word_typed", "lost")
    for text in ("first", "second", "second"):
        index = machine.note(text)
        machine.run("sync")
    live = machine.session("word_typed", session="lost")
    machine.run("sync")
    index.unlink(), live.sweep()
    machine.env |= passphrase
    assert [each["signed"] for each in machine.versions()] == [True, True]
    assert len(machine.run("search", "--exact", "word_typed", "--json").json) == 1
    machine.run("restore", "--all")
    assert index.read_text() == "second" and sorted(os.listdir(live.path.parent)) == ["lost.jsonl", "memory"]


def test_a_restored_marker_is_still_known_for_what_it_was(machine):
    note = machine.note(f"key: {made_up_key()}", "keys.md")
    machine.run("sync")
    note.unlink(), machine.note("an index")
    machine.run("sync")
    machine.run("memory", "restore", machine.versions()[-1]["id"])
    machine.run("sync")
    assert [each["hint"] for each in machine.run("secrets", "--json", status=None).json] == [made_up_key()[-4:]]


def test_status_knows_of_notes_that_are_not_archived_yet(machine):
    machine.note("one", days_ago=1)
    assert "memory" in machine.run("status", status=1).out
    machine.run("sync")
    machine.note("two")  # Claude may be at work, and the end of its session archives this
    machine.run("status")
    machine.note("three", days_ago=1)
    machine.run("status", status=1)
