"""Subagents and set-aside transcripts that version 1.0 archived as sessions of their own join their parent."""

import hashlib
import io
import tarfile

import pyrage
import pytest
import zstandard
from blake3 import blake3
from kit import Live, compact

from archive.claude.files.layout import session_id

PARTS = {"a subagent": "agent-1a2b", "a set-aside transcript": "{id}.orphaned-1767000000000-a1b2"}


def store_as_format_1(machine, parent, stem, data):
    session = session_id(stem.format(id=parent.id))
    path = f"projects/{parent.path.parent.name}/{session}.jsonl"
    entry = {"path": path, "size": len(data), "blake3": blake3(data).hexdigest(), "records": 1}
    facts = {"format": 1, "id": session, "ended": 1767000000, "captured": 1767000000, "claude_dir": "", "rules": ""}
    meta = compact(facts | {"redacted": {}, "files": [entry], "summary": {"project": parent.project}})
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for name, content in (("meta.json", meta), (path, data)):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    key = pyrage.x25519.Recipient.from_str(machine.run("key", "show").out.strip())
    encrypted = pyrage.encrypt(zstandard.compress(packed.getvalue()), [key])
    file = machine.archive / f"2025/12/29/092000Z-{session}-{hashlib.sha256(encrypted).hexdigest()[:16]}.tar.zst.age"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(encrypted)
    return session


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("is_live", [False, True])
def test_it_joins_its_parent_once_and_hands_on_its_pin(machine, part, is_live):
    parent = machine.session("the parent")
    machine.run("sync")
    data = parent.subagent("the quokka")
    machine.run("pin", store_as_format_1(machine, parent, PARTS[part], data))
    if is_live:
        parent.put("{folder}/" + PARTS[part] + ".jsonl", data)
    machine.run("sync")
    (listed,) = machine.run("list", "--json").json
    assert (listed["id"], listed["pinned"], len(listed["snapshots"])) == (parent.id, True, 1)
    assert list(machine.opened(machine.archive / listed["snapshots"][0]).values()).count(data) == 1
    assert "the quokka" in machine.run("export", parent.id).out
    machine.run("verify")


def test_a_subagent_whose_parent_was_never_archived_is_listed_under_the_parents_id(machine):
    parent = Live(machine.claude, "/work/shop")
    store_as_format_1(machine, parent, "agent-1a2b", parent.subagent("the quokka"))
    machine.run("sync")
    assert machine.ids() == [parent.id] and b"the quokka" in machine.stored()


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("when", ["before the upgrade", "before it joined", "while it is in the trash"])
def test_it_is_forgotten_with_its_parent(machine, part, when):
    parent = machine.session()
    machine.run("sync")
    if when == "before the upgrade":
        machine.run("forget", parent.id, "--yes")
    session = store_as_format_1(machine, parent, PARTS[part], parent.subagent("the quokka"))
    if when == "while it is in the trash":
        machine.run("prune", session, "--max-size", "1b", "--yes")
    machine.run(*["sync"] if when == "before the upgrade" else ["forget", parent.id, "--yes"])
    assert machine.stored() == b""


@pytest.mark.parametrize("then", ["sync", "forget"])
def test_a_locked_key_does_not_leave_it_behind(machine, then):
    parent = machine.session()
    machine.run("sync")
    store_as_format_1(machine, parent, "agent-1a2b", parent.subagent("the quokka"))
    locked = {"CLAUDE_ARCHIVE_IDENTITY_COMMAND": f"cat {machine.config}/identity.txt"}
    if then == "sync":
        assert "archive sync" in machine.run("status", env=locked).out
    else:
        machine.run("forget", parent.id, "--yes", env=locked)
        assert machine.stored() == b""
