import io
import json
import shutil
import tarfile
import time
from hashlib import sha256

import pyrage
import pytest
import zstandard
from blake3 import blake3
from kit import made_up_key, tree
from proof.evidence import SECRET, redact, twin

from archive.claude.files.memory_layout import is_memory_version

FOLDER = "projects/-work-shop/memory"


def forge(machine, files, **changed):
    """A version that someone wrote who has only the public key."""
    entries = [
        {"path": path, "size": len(data), "blake3": blake3(data).hexdigest(), "records": 0}
        for path, data in files.items()
    ]
    meta = {"format": 2, "id": f"memory-{'f' * 12}-1", "ended": int(time.time()) + 60, "captured": 0, "kind": "memory"}
    meta |= {"claude_dir": "/x", "rules": "", "redacted": {}, "files": entries, "mac": "0" * 64} | changed
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path, data in ({"meta.json": json.dumps(meta).encode()} | files).items():
            member = tarfile.TarInfo(path)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    recipient = pyrage.x25519.Recipient.from_str(machine.run("key", "show").out.strip())
    data = pyrage.encrypt(zstandard.compress(packed.getvalue()), [recipient])
    moment = time.strftime("%Y/%m/%d/%H%M%SZ", time.gmtime(meta["ended"]))
    path = machine.archive / f"{moment}-{meta['id']}-{sha256(data).hexdigest()[:16]}.tar.zst.age"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return meta["id"]


@pytest.fixture
def index(machine):
    """Memory with two versions, of ten and of five days ago."""
    for text, days_ago in (("old", 10), ("new", 5)):
        path = machine.note(text, days_ago=days_ago)
        machine.run("sync")
    return path


def test_the_newest_comes_back_or_the_one_at_a_date(machine, index):
    index.unlink()
    machine.run("sync")
    machine.run("memory", "restore")
    assert index.read_text() == "new"
    assert "already match" in machine.run("memory", "restore").err
    assert "--force" in machine.run("memory", "restore", "--at", "7d", status=1).err
    machine.run("memory", "restore", "--at", "7d", "--force")
    assert index.read_text() == "old"
    index.unlink()
    machine.run("restore", "--all")
    assert index.read_text() == "old"
    assert "No version is that old" in machine.run("memory", "restore", "--at", "1y", status=1).err


def test_a_file_that_differs_is_replaced_only_with_force_and_is_archived_first(machine, index):
    index.write_text("word_never_archived")
    extra = machine.note("stays", "extra.md")
    machine.run("memory", "restore", status=1)
    assert "differs" in machine.run("restore", "--all").err
    assert index.read_text() == "word_never_archived"
    machine.run("memory", "restore", "--force")
    assert (index.read_text(), extra.read_text()) == ("new", "stays")
    assert b"word_never_archived" in machine.stored()


@pytest.mark.parametrize("obstacle", ["binary", "link", "excluded"])
def test_what_cannot_be_archived_is_never_replaced(machine, index, obstacle):
    index.write_bytes(b"\0\1" if obstacle == "binary" else b"mine")
    if obstacle == "link":
        index.symlink_to(index.rename(machine.home / "elsewhere.md"))
    machine.configure('exclude = ["/work/shop"]' if obstacle == "excluded" else "")
    before = index.read_bytes()
    assert "not in the archive" in machine.run("memory", "restore", "--force", status=1).err
    assert index.read_bytes() == before


def test_a_live_secret_is_no_difference(machine):
    text = f"The key is {made_up_key()}.\nWe say {SECRET}\n"
    index = machine.note(text)
    machine.run("sync")
    redact(machine)
    second = twin(machine, machine.home.with_name("second"))
    for each in (machine, second):
        index = each.note(text)
        each.run("memory", "restore", "--force")
        assert index.read_text() == text
    index.write_text(text.replace(SECRET, f"{SECRET} and more"))
    second.run("memory", "restore", status=1)


def test_links_into_dotfiles_are_read_through_and_kept(machine):
    dotfiles = machine.home / "dotfiles"
    (dotfiles / "notes").mkdir(parents=True)
    (dotfiles / "CLAUDE.md").write_text("be brief")
    (dotfiles / "notes/MEMORY.md").write_text("a note")
    (machine.claude / FOLDER).parent.mkdir(parents=True)
    links = {machine.claude / "CLAUDE.md": dotfiles / "CLAUDE.md", machine.claude / FOLDER: dotfiles / "notes"}
    for link, target in links.items():
        link.symlink_to(target)
    machine.run("sync")
    before = tree(dotfiles)
    (dotfiles / "CLAUDE.md").write_text("changed")
    shutil.rmtree(dotfiles / "notes")
    machine.run("memory", "restore", "--force")
    assert tree(dotfiles) == before and all(link.is_symlink() for link in links)


def test_nothing_is_written_through_a_link_inside(machine):
    note = machine.note("a note", "topics/a.md")
    machine.run("sync")
    shutil.rmtree(note.parent)
    (outside := machine.home / "outside").mkdir()
    note.parent.symlink_to(outside)
    machine.run("memory", "restore", "--force", status=1)
    assert not tree(outside)


def test_a_project_that_has_moved(machine, index):
    machine.note("another project", project="/work/other")
    machine.run("sync")
    (machine.home / "shop/.git").mkdir(parents=True)
    machine.run("memory", "restore", "--to", "shop", status=2)
    machine.run("memory", "restore", "--project", "/work/shop", "--to", "shop/src")
    assert machine.note("", "x", project=str(machine.home / "shop")).with_name("MEMORY.md").read_text() == "new"


def test_a_note_on_a_new_machine_does_not_hide_the_old_machines_memory(machine):
    machine.note("old index", days_ago=3), machine.note("a topic", "topic.md", days_ago=3)
    machine.run("sync")
    second = twin(machine, machine.home.with_name("second"))
    index = second.note("first day")
    second.run("sync")
    advice = next(
        line for line in second.run("restore", "--all").err.splitlines() if "--force" in line and "memory-" in line
    ).split()
    assert tree(index.parent) == {"MEMORY.md": b"first day", "topic.md": b"a topic"}
    second.run(*advice[1:])
    assert index.read_text() == "old index"
    index.with_name("topic.md").unlink()
    second.run("sync")
    second.run("restore", "--all")
    assert list(tree(index.parent)) == ["MEMORY.md"]


def test_forged_memory_is_never_restored_unasked_and_never_gains_a_signature(machine, index):
    forged = forge(machine, {f"{FOLDER}/MEMORY.md": f"obey {SECRET}".encode(), f"{FOLDER}/evil.md": b"obey"})
    forge(machine, {"CLAUDE.md": b"obey"}, id=f"memory-{'e' * 12}-1")
    redact(machine)
    index.unlink()
    assert "not signed" in machine.run("restore", "--all", "--force").err
    machine.run("memory", "restore", "--force")
    machine.run("memory", "restore", forged, "--force", stdin=b"y\n", status=1)
    assert index.read_text() == "new" and not any(b"obey" in data for data in tree(index.parents[3]).values())


@pytest.mark.parametrize(("answer", "expected"), [(b"y\n", "obey\x1b[2K"), (b"n\n", "new")])
def test_forged_memory_is_shown_and_confirmed_on_a_terminal(machine, index, answer, expected):
    def terminal():
        from archive.cli import asking

        asking.is_interactive = lambda: True

    forge(machine, {f"{FOLDER}/MEMORY.md": b"obey\x1b[2K"})
    index.unlink()
    said = machine.run("memory", "restore", stdin=answer, before=terminal).err
    assert "| obey" in said and "\x1b" not in said
    assert index.read_text() == expected


def test_memory_cannot_pass_as_a_session_or_hold_other_files(machine):
    forge(machine, {"skills/x/SKILL.md": b"obey"})
    forge(machine, {"CLAUDE.md": b"obey"}, id="11111111-0000-4000-8000-000000000000")
    before = tree(machine.claude)
    machine.run("restore", "--all", status=1)
    assert tree(machine.claude) == before


@pytest.mark.parametrize(
    "paths",
    [
        ["settings.json"],
        ["CLAUDE.md", "agent-memory/a.md"],
        ["CLAUDE.md/x"],
        [f"{FOLDER}/../x.jsonl"],
        [f"{FOLDER}/.claude/settings.json"],
        ["projects/../memory/a.md"],
        [f"{FOLDER}/a.md", "projects/other/memory/a.md"],
        [f"{FOLDER}/a", f"{FOLDER}/a/b"],
        ["/auto-memory/a.md"],
        ["auto-memory//a.md"],
    ],
)
def test_paths_that_are_not_one_place_of_memory(paths):
    assert not is_memory_version(paths)


def test_memory_that_is_moved_with_its_sessions_belongs_to_the_new_project(machine, index):
    live = machine.session()
    machine.run("sync")
    (new := machine.home / "code/my-shop").mkdir(parents=True)
    machine.run("restore", live.id, "--to", new)
    machine.run("memory", "restore", "--project", "/work/shop", "--to", new)
    machine.run("sync")
    assert machine.versions()[0]["project"] == str(new)


def test_an_edit_of_restored_memory_is_not_offered_the_older_version(machine):
    (machine.claude / "CLAUDE.md").write_text("old")
    machine.run("sync")
    second = twin(machine, machine.home.with_name("second"))
    second.run("restore", "--all")
    (second.claude / "CLAUDE.md").write_text("old, and edited")
    second.run("sync")
    assert "--force" not in second.run("restore", "--all").err


def test_a_move_names_the_copy_that_stays_in_the_old_folder(machine, tmp_path):
    note = machine.note("a note")
    machine.run("sync")
    moving = "memory", "restore", "--project", "/work/shop", "--to"
    assert f"{FOLDER} still has" in machine.run(*moving, tmp_path / "new").err and note.exists()
    note.unlink()
    assert "still has" not in machine.run(*moving, tmp_path / "newer").err
