"""Export and import."""

import hashlib
import io
import json
import shutil
import tarfile

import pyrage
import pytest
import zstandard
from kit import Machine, made_up_key, tree

PHRASE = {"CLAUDE_ARCHIVE_PASSPHRASE": "correct horse"}


@pytest.fixture
def other(tmp_path):
    other = Machine(tmp_path / "other")
    other.run("install")
    return other


def bundle_for(machine, other):
    key = other.run("key", "show").out
    return machine.run("export", "--all", "--format", "bundle", "--recipient", key).data


def test_a_bundle_moves_sessions_and_makes_no_duplicates(machine, live, other):
    machine.session()
    machine.run("sync")
    (other.home / "b").write_bytes(bundle_for(machine, other))
    assert "Imported 2 sessions" in other.run("import", "b").out
    assert "2 already" in other.run("import", "b").out
    other.run("restore", "--all")
    assert other.live_files() == machine.live_files() and len(other.snapshots()) == 2
    assert other.run("key", "show").out.strip() not in machine.run("import", other.home / "b", status=1).err


def test_a_bundle_with_a_passphrase(machine, live, other):
    assert "PASSPHRASE" in machine.run("export", live.id, "-o", "x.bundle", status=2).err
    machine.run("export", live.id, "-o", other.home / "x.bundle", env=PHRASE)
    assert "passphrase" in other.run("import", "x.bundle", status=1, env={"CLAUDE_ARCHIVE_PASSPHRASE": "no"}).err
    other.run("import", "x.bundle", env=PHRASE)
    assert other.ids() == [live.id]


def repack(files, key, extra=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        for member in extra:
            tar.addfile(member)
    return pyrage.encrypt(zstandard.compress(packed.getvalue()), [pyrage.x25519.Recipient.from_str(key)])


@pytest.mark.parametrize(
    "fault", ["../../x", "/tmp/x", "settings.json", "projects/x/other.jsonl", "plans/../x.md", "link", "huge", "cut"]
)
def test_an_unsafe_bundle_is_refused_and_nothing_is_written(machine, live, other, fault):
    files, key, extra = machine.opened(machine.snapshots()[0]), other.run("key", "show").out.strip(), []
    (other.home / "good").write_bytes(repack(files, key))
    meta = json.loads(files["meta.json"])
    last = meta["files"][-1]
    if fault == "link":
        extra = [link := tarfile.TarInfo(last["path"])]
        link.type, link.linkname, last["size"] = tarfile.SYMTYPE, "/etc/passwd", 0
        del files[last["path"]]
    elif fault == "huge":
        last["size"] = 10**12
    elif fault != "cut":
        files[fault], last["path"] = files.pop(last["path"]), fault
    files["meta.json"] = json.dumps(meta).encode()
    (other.home / "bad").write_bytes(repack(files, key, extra)[: -1 if fault == "cut" else None])
    before = tree(other.archive)
    assert ("limit" if fault == "huge" else "damaged") in other.run("import", "bad", status=1).err
    assert tree(other.archive) == before
    other.run("import", "good")


def test_an_old_backup_is_imported_whole_and_redacted(machine, live, other):
    live.say(made_up_key())
    live.side("subagents/agent-a1.jsonl", live.path.read_bytes())
    (machine.claude / "history.jsonl").write_text(json.dumps({"display": "hi", "sessionId": "abc"}))
    other.run("import", machine.home)
    assert other.ids() == [live.id] and made_up_key().encode() not in other.stored()
    other.run("restore", "--all")
    assert set(other.live_files()) == set(machine.live_files()) - {"history.jsonl"}


def test_a_loose_transcript_is_known_by_its_records_whatever_its_name(machine, live, other):
    shutil.copy(live.path, other.home / "chat with claude.jsonl")
    other.run("import", "chat with claude.jsonl")
    other.run("restore", live.id)
    assert (other.claude / live.path.relative_to(machine.claude)).read_bytes() == live.path.read_bytes()


def test_an_older_or_equal_copy_adds_nothing_and_a_newer_one_takes_over(machine, live):
    copy, before = machine.home / "copy.jsonl", machine.snapshots()
    for lines in (1, 3):
        copy.write_bytes(b"".join(live.path.read_bytes().splitlines(True)[:lines]))
        assert "1 already" in machine.run("import", copy).out
        assert machine.snapshots() == before
    copy.write_bytes(live.say("newer").path.read_bytes())
    assert "Imported 1 session" in machine.run("import", copy).out
    (head,) = machine.run("list", "--json").json[0]["snapshots"]
    held = b"".join(machine.opened(machine.archive / head).values())
    assert b"newer" in held and b"long output" in held


@pytest.mark.parametrize("name", ["absent", "notes.txt", "empty"])
def test_what_is_no_transcript_gets_a_message(machine, name):
    (machine.home / "notes.txt").write_text("hello")
    (machine.home / "empty").mkdir()
    assert "Name a bundle" in machine.run("import", name, status=1).err


@pytest.mark.parametrize("path", ["CLAUDE.md", "../.bashrc", "projects/-work-shop/another.jsonl"])
def test_a_forged_snapshot_in_the_archive_is_no_more_trusted_than_a_bundle(machine, live, path):
    (snapshot,) = machine.snapshots()
    files = machine.opened(snapshot)
    meta = json.loads(files["meta.json"])
    last = meta["files"][-1]
    files[path], last["path"] = files.pop(last["path"]), path
    forged = repack(files | {"meta.json": json.dumps(meta).encode()}, machine.run("key", "show").out.strip())
    snapshot.unlink()
    name = f"{snapshot.name.rpartition('-')[0]}-{hashlib.sha256(forged).hexdigest()[:16]}.tar.zst.age"
    snapshot.with_name(name).write_bytes(forged)
    shutil.rmtree(machine.claude)
    machine.lose_manifest()
    assert "outside its session" in machine.run("restore", live.id, status=1).err
    assert tree(machine.claude) == {} and not (machine.home / ".bashrc").exists()
