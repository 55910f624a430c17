"""An archive of format version 1 must always open. If this fails, fix the program: never make the archive again.

The product made `format-1/` under the home /tmp/demo, from the files below and with the private key that `SEED` gives:
`install --identity --new-archive`, then `sync` once more after GROWN had got its second line, then `pin` of GROWN,
`prune` of PRUNED and `forget` of FORGOTTEN. A made-up key stood where FILES has a marker.
"""

import hashlib
import shutil
from pathlib import Path

import pytest
from kit import compact, made_up_key

from archive.store import age

SEED = b"format 1"
FULL, GROWN, PRUNED, FORGOTTEN = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "1234")
FOLDER = "projects/-tmp-demo-shop"


def transcript(session, *prompts):
    day = f"2026-0{session[0]}-14"
    records = (
        {
            "cwd": "/tmp/demo/shop",
            "sessionId": session,
            "slug": f"plan-{session[0]}",
            "type": "user",
            "message": {"role": "user", "content": prompt},
            "uuid": f"{session[:-1]}{number}",
            "timestamp": f"{day}T09:0{number}:00.000Z",
        }
        for number, prompt in enumerate(prompts, 1)
    )
    return {f"{FOLDER}/{session}.jsonl": b"".join(compact(record) + b"\n" for record in records)}


FILES = {
    **transcript(FULL, "Feed the quokka, 栗鼠 too", "Use [REDACTED:anthropic-api-key] for it"),
    f"{FOLDER}/{FULL}/subagents/agent-a1.jsonl": b'{"type":"user","message":{"content":"Count the leaves"}}\n',
    f"{FOLDER}/{FULL}/tool-results/{'a-long-name-' * 5}.txt": b"leaf\n" * 1000,
    f"file-history/{FULL}/0123456789abcdef@v1": b"\x00\xff",
    f"tasks/{FULL}/.lock": b"",
    "plans/plan-1.md": b"# The plan\n",
    **transcript(GROWN, "First", "Second"),
}


@pytest.fixture
def reader(fresh):
    shutil.copytree(Path(__file__).with_name("format-1"), fresh.archive)
    fresh.config.mkdir(parents=True)
    (fresh.config / "identity.txt").write_text(age.Identity(hashlib.sha256(SEED).digest()).secret)
    return fresh


def test_it_is_adopted_verified_searched_and_restored(reader):
    reader.run("install")
    reader.run("verify")
    listed = [(each["id"], each["project"], each["ended"]) for each in reader.run("list", "--json").json]
    assert listed == [
        (GROWN, "/tmp/demo/shop", "2026-02-14T09:02:00Z"),
        (FULL, "/tmp/demo/shop", "2026-01-14T09:02:00Z"),
    ]
    assert {each["id"] for each in reader.run("search", "--json", "栗鼠").json} == {FULL}
    reader.run("restore", "--all")
    assert reader.live_files() == FILES


def test_its_marks_keep_their_meaning(reader):
    reader.run("prune", "--undo")
    reader.session(session=FORGOTTEN)
    reader.run("sync")
    assert reader.ids() == [PRUNED, GROWN, FULL]
    assert [len(each["snapshots"]) for each in reader.run("list", "--json").json] == [1, 1, 1]
    assert {each["id"] for each in reader.run("prune", "--older-than", "1d", "--dry-run", "--json").json} == {
        FULL,
        PRUNED,
    }


def test_its_secrets_are_known_by_kind_until_live_files_tell_more(reader):
    reader.run("install")
    (found,) = reader.run("secrets", "--json").json
    assert (found["kind"], found["hint"], found["sessions"]) == ("anthropic-api-key", None, [FULL])
    assert (found["first_seen"], found["source"]) == ("2026-01-14T09:02:00Z", "typed or pasted into a prompt")
    told = reader.run("secrets", "--value", "-", stdin=made_up_key().encode()).out
    assert "Cannot tell" in told and "not found" not in told

    for path, data in FILES.items():
        (reader.claude / path).parent.mkdir(parents=True, exist_ok=True)
        (reader.claude / path).write_bytes(data.replace(b"[REDACTED:anthropic-api-key]", made_up_key().encode()))
    assert [each["hint"] for each in reader.run("secrets", "--json").json] == [made_up_key()[-4:]]
    reader.run("redact", "--live", "--yes")
    assert reader.live_files() == FILES and len(list(reader.archive.rglob(f"*{FULL}*.age"))) == 1
    assert reader.run("secrets", "--json").json == [found | {"hint": made_up_key()[-4:]}]
