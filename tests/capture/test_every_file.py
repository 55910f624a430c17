"""Every file in Claude Code's folder belongs to a session, is known not to be worth keeping, or is reported."""

import json
import os
import shutil
import subprocess

import pytest
from kit import Live, made_up_key

OWNED = [
    "{folder}/agent-1a2b.jsonl",
    "{folder}/{id}.jsonl.superseded-1767000000000",
    "{folder}/{id}.orphaned-1767000000000-a1b2.jsonl",
    "{folder}/{id}.next-years-file.json",
    "{folder}/{id}/mcp-tasks/state.json",
    "uploads/{id}/notes.txt",
    "image-cache/{id}/1.png",
    "next-years-folder/{id}/deep/file",
    "todos/{id}-agent-{id}.json",
]


def empty(machine):
    for path in machine.claude.iterdir():
        if path.is_dir() and path.name != "skills":
            shutil.rmtree(path)


@pytest.mark.parametrize("path", OWNED)
def test_it_is_archived_redacted_restored_and_forgotten_with_its_session(machine, path):
    live = machine.session()
    file = live.put(path, live.subagent(f"the quokka has {made_up_key()}"))
    machine.run("sync")
    assert machine.ids() == [live.id] and made_up_key().encode() not in machine.stored()
    assert "Everything is safe" in machine.run("status").out
    empty(machine)
    machine.run("restore", live.id)
    assert b"the quokka has [REDACTED:" in file.read_bytes()
    if ".jsonl" in path:
        assert {hit["id"] for hit in machine.run("search", "--json", "quokka").json} == {live.id}
    machine.run("forget", live.id, "--yes")
    machine.run("sync")
    assert machine.snapshots() == []


def test_the_task_list_of_a_team_belongs_to_its_lead(machine):
    live = machine.session()
    live.put(f"tasks/session-{live.id[:8]}/1.json", '{"subject":"feed the quokka"}')
    machine.run("sync")
    assert b"feed the quokka" in machine.stored()


@pytest.mark.parametrize(
    "path", ["{folder}/{id}/subagents/agent-a1.jsonl", "{folder}/agent-1a2b.jsonl", "uploads/{id}/a"]
)
def test_side_files_without_a_transcript_are_archived_and_join_it_when_it_comes(machine, path):
    live = Live(machine.claude, "/work/shop")
    file = live.put(path, live.subagent("the quokka"))
    machine.run("sync")
    assert machine.ids() == [live.id]
    empty(machine)
    result = machine.run("restore", live.id, status=1)
    assert b"the quokka" in file.read_bytes() and not live.path.exists()
    assert "cannot be resumed" in result.err and "--resume" not in result.out
    empty(machine)
    live.say("found at last")
    machine.run("sync")
    assert len(machine.run("list", "--json").json[0]["snapshots"]) == 1
    empty(machine)
    machine.run("restore", live.id)
    assert file.exists() and b"found at last" in live.path.read_bytes()


@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_side_files_that_outlive_an_archived_transcript_add_nothing(machine, manifest):
    live = machine.session()
    live.side("file-history/aa@v1", "old"), live.put("uploads/{id}/a.txt", "attached")
    machine.run("sync")
    before, transcript = machine.snapshots(), live.path.read_bytes()
    live.path.unlink()
    if manifest == "lost":
        machine.lose_manifest()
    machine.run("sync")
    assert machine.snapshots() == before
    machine.run("restore", live.id)
    assert live.path.read_bytes() == transcript


def test_side_files_of_an_unknown_project_stay_out_when_projects_are_excluded(machine):
    machine.configure('exclude = ["/work/shop"]')
    Live(machine.claude, "/work/shop").side("file-history/aa@v1", "of an excluded project")
    machine.run("sync")
    assert machine.snapshots() == []


@pytest.mark.parametrize(
    "path",
    [
        "{folder}/notes.txt",
        "{folder}/new-folder/a",
        "projects/stray",
        "dev-mods/{id}/a.js",
        "{id}/a",
        "{folder}/memory",
    ],
)
def test_what_is_not_archived_is_named_by_status(machine, path):
    file = machine.session().put(path, "unknown")
    machine.run("sync")
    text = machine.run("status").out
    assert (file.name in text or file.parent.name in text) and "Everything is safe" not in text


@pytest.mark.parametrize("top", ["skills", "agents", "commands", "plugins", "session-env", "dev-mods", "Skills"])
def test_nothing_that_claude_code_executes_is_archived(machine, top):
    machine.session().put(top + "/{id}/SKILL.md", "run this")
    machine.run("sync")
    assert b"run this" not in machine.stored()


@pytest.mark.parametrize("named", ["the folder", "the subagent", "the transcript"])
def test_an_imported_subagent_joins_its_parent(machine, tmp_path, named):
    live = Live(tmp_path / "backup", "/work/shop").say("the parent")
    agent = live.put("{folder}/agent-1a2b.jsonl", live.subagent("the quokka"))
    if named == "the subagent":
        machine.run("import", live.path.rename(tmp_path / live.path.name))
    machine.run("import", {"the folder": live.claude, "the subagent": agent, "the transcript": live.path}[named])
    assert machine.ids() == [live.id]
    text = machine.run("export", live.id).out
    assert "the parent" in text and "the quokka" in text


def test_a_backup_in_folders_named_by_uuids_is_imported(machine, tmp_path):
    live = Live(tmp_path / "backup/0b9f5a7e-52c1-4d0e-9f3b-6a1f0c9d2e44/.claude", "/work/shop").say("hello")
    machine.run("import", tmp_path / "backup")
    assert machine.ids() == [live.id]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_repository_of_a_worktree_is_recorded(machine):
    main, tree = machine.home / "shop", machine.home / "elsewhere/fix"
    env = os.environ | {f"GIT_{who}_{what}": "t" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    script = f"git init -q {main} && cd {main} && git commit -q --allow-empty -m a && git worktree add -q {tree}"
    subprocess.run(script, shell=True, check=True, env=env)
    live = machine.session(project=tree / "api")
    machine.run("sync")
    shutil.rmtree(tree)
    live.say("after the worktree was removed")
    machine.run("sync")
    for snapshot in machine.snapshots():
        meta = json.loads(machine.opened(snapshot)["meta.json"])
        assert (meta["checkout"], meta["repository"]) == (str(tree), str(main))
