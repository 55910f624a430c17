import json
import shutil
import subprocess

import pytest
from kit import Live

HASH = "9419515" + "ab" * 16 + "c"


def ids(*sessions):
    return {each.id for each in sessions}


def test_a_commit_or_a_pull_request_finds_the_session_that_made_it(machine):
    maker, reader = machine.session(), machine.session()
    maker.tool("Bash", {"command": "git commit -m Fix"}, f"[main {HASH[:7]}] Fix")
    maker.tool("Bash", {"command": "gh pr create --fill"}, "https://github.com/acme/shop/pull/190")
    reader.tool("Bash", {"command": "git log --oneline; gh pr list"}, f"{HASH[:7]} Fix\n190 Fix")
    machine.run("sync")
    for typed in (HASH[:4], HASH[:7], HASH.upper()):
        assert machine.ids("--commit", typed) == [maker.id]
    for typed in ("190", "#190", "https://github.com/acme/shop/pull/190/files"):
        assert machine.ids("--pr", typed) == [maker.id]
    assert machine.ids("--pr", "19") == machine.ids("--pr", "github.com/acme/other/pull/190") == []
    assert "hash" in machine.run("list", "--commit", "HEAD", status=2).err
    assert "number" in machine.run("list", "--pr", "mine", status=2).err


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_all_worktrees_of_a_repository_are_one_project_also_after_their_removal(machine):
    main, sibling = machine.home / "shop", machine.home / "shop-fix"
    git = "git -c user.name=x -c user.email=x@example.com"
    setup = f"git init shop && cd shop && {git} commit --allow-empty -m x && git worktree add ../shop-fix"
    subprocess.run(setup, shell=True, cwd=machine.home, env=machine.env, check=True, capture_output=True)
    (sibling / "web").mkdir()
    first, second = machine.session(project=main), machine.session(project=sibling)
    in_web, other = machine.session(project=sibling / "web"), machine.session(project=machine.home / "shop-other")
    for each in (second, other):
        each.tool("Read", {"file_path": f"{each.project}/src/app.py"}, "text")
    machine.run("sync")
    shutil.rmtree(sibling)
    assert set(machine.ids("--project", main)) == set(machine.ids("--project", sibling)) == ids(first, second, in_web)
    assert machine.ids("--project", main / "web") == [in_web.id]
    assert machine.ids("--file", main / "src/app.py") == [second.id]
    assert [row["key"] for row in machine.run("stats", "--by", "project", "--json").json] == [str(main), other.project]
    machine.run("forget", "--project", sibling, "--yes")
    assert set(machine.ids()) == ids(first, other)


def test_worktrees_are_inferred_where_no_repository_was_recorded(machine):
    folders = ["/w/shop", "/w/shop/.claude/worktrees/a/sub", "/w/shop/.worktrees/kim/b", "/w/shop-worktrees/c", "/w/d"]
    ours = [machine.session(project=folder) for folder in folders]
    state = {"type": "worktree-state", "worktreeSession": {"originalCwd": "/w/shop", "worktreePath": "/w/d"}}
    ours[0].append(json.dumps(state).encode() + b"\n")
    strangers = [machine.session(project=f"/home/kim/{each}") for each in ("x", ".worktrees/y", "git-worktrees/z")]
    machine.run("sync")
    assert set(machine.ids("--project", "/w/shop")) == set(machine.ids("--project", "/w/d")) == ids(*ours)
    for each in strangers:
        assert machine.ids("--project", each.project) == [each.id]


def test_a_selector_that_matches_nothing_suggests_the_nearest_names(machine):
    live = machine.session(project="/work/shop api").say("go", gitBranch="fix/login")
    live.tool("Read", {"file_path": "/work/shop api/src/server.py"}, "text")
    machine.run("sync")
    assert "--project '/work/shop api'" in machine.run("list", "--project", "shop").err
    assert "--branch fix/login" in machine.run("search", "go", "--branch", "fix/logon", status=1).err
    assert "--file src/server.py" in machine.run("show", "--file", "sever.py", status=1).err
    assert "mean" not in machine.run("list", "--branch", "fix/login", "--until", "2001-01-01").err


def test_a_session_that_moved_belongs_to_its_old_project_and_to_its_new_one(machine):
    old, new = machine.home / "old/shop", machine.home / "new/shop"
    moved, _ = machine.session("marmot", project=old), machine.session(project=machine.home / "new-shop")
    machine.run("sync")
    machine.run("restore", moved.id, "--to", new)
    assert machine.ids("--project", old) == machine.ids("--project", new, "--branch", "main") == [moved.id]
    assert "in the 1 selected session" in machine.run("search", "alpaca", "--project", new, status=1).err

    resumed = Live(moved.claude, new, moved.id).say("go on")
    machine.run("sync")
    resumed.sweep()
    assert machine.ids("--project", old) == machine.ids("--project", new) == [moved.id]


def test_a_turn_in_place_of_an_id_is_explained(machine):
    session = machine.session()
    machine.run("sync")
    for command in ("export", "restore", "forget"):
        assert "--turns" in machine.run(command, f"{session.id[:8]}:8", status=2).err
    assert "ID:99999999" in machine.run("show", session.id, "99999999", status=1).err
    assert machine.ids() == [session.id]
