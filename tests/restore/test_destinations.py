"""`--project OLD --to NEW`, and the advice that a restore gives about it."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from kit import Live
from proof.evidence import twin
from terminal import on_a_terminal

from archive.claude.files.folder_name import folder_name
from archive.store.moves import Move

OLD = "/Users/kim/code"
NAMES = "shop", "clients/blog"


def folder(machine, project):
    return machine.claude / "projects" / folder_name(str(project))


def state(machine):
    files = (each for each in (machine.claude / "projects").rglob("*") if each.is_file())
    return {each: (each.read_bytes(), each.stat().st_mtime_ns) for each in files}, machine.snapshots()


def advice(result):
    return [shlex.split(line)[1:] for line in result.err.splitlines() if line.startswith("  archive ")]


def projects_in(machine, old, new):
    """Two archived projects with a session and memory each, and their new folders."""
    sessions = {name: machine.session(project=f"{old}/{name}", days_ago=2) for name in NAMES}
    for name, live in sessions.items():
        live.side("tool-results/big.txt", "long output")
        machine.note(name, project=live.project, days_ago=2)
        (new / name).mkdir(parents=True)
    machine.run("sync")
    return sessions


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize("paths", [(OLD, "code"), ("code", "code/new"), ("code/old", "code")])
def test_each_project_keeps_its_path_and_a_second_run_changes_nothing(machine, paths, is_live):
    old, new = (machine.home / each for each in paths)
    sessions = projects_in(machine, old, new)
    if not is_live:
        shutil.rmtree(machine.claude / "projects")
    move = "--project", old, "--to", new
    machine.run("restore", "--all", *move)
    for name, live in sessions.items():
        assert (folder(machine, new / name) / live.path.name).exists()
        assert (folder(machine, new / name) / "memory/MEMORY.md").read_text() == name
    assert set(machine.ids("--project", new)) == {each.id for each in sessions.values()}
    Live(machine.claude, new / "shop", sessions["shop"].id).say("continued in the new project")
    machine.run("sync")
    before = state(machine)
    machine.run("restore", "--all", *move)
    machine.run("memory", "restore", *move, "--force")
    assert state(machine) == before


def test_the_advice_after_moving_only_sessions_moves_all_their_memory(machine):
    projects_in(machine, OLD, new := machine.home / "code")
    (command,) = advice(machine.run("restore", "--project", OLD, "--to", new))
    machine.run(*command)
    assert [(folder(machine, new / name) / "memory/MEMORY.md").read_text() for name in NAMES] == list(NAMES)


def test_projects_can_be_moved_on_before_their_sessions_are_continued(machine):
    sessions = projects_in(machine, OLD, first := machine.home / "first")
    machine.run("restore", "--all", "--project", OLD, "--to", first)
    machine.run("restore", "--all", "--project", first, "--to", "second")
    for name, live in sessions.items():
        assert {live.path.name, "memory"} <= set(os.listdir(folder(machine, machine.home / "second" / name)))


def test_a_worktree_beside_the_project_goes_where_the_main_checkout_goes(machine):
    (git := machine.home / "old/.git/worktrees/fix").mkdir(parents=True)
    (git / "commondir").write_text("../..")
    (worktree := machine.home / "fix").mkdir()
    (worktree / ".git").write_text(f"gitdir: {git}")
    live = machine.session(project=worktree / "src")
    machine.run("sync")
    machine.run("restore", "--project", "old", "--to", "shop")
    assert (folder(machine, machine.home / "shop/src") / live.path.name).exists()


@pytest.mark.parametrize("path", ["", "/old-shop", "/old/../etc", "/old/a\0b"])
def test_a_path_that_is_not_below_the_old_folder_goes_to_the_new_one(path):
    assert Move.parse("/old", "/new").destination(path) == Path("/new")


def test_the_advice_replaces_only_the_file_that_was_named(machine):
    projects_in(machine, OLD, new := machine.home / "code")
    named = machine.note("written here", project=str(new / "shop"))
    others = [machine.note("edited", project=f"{OLD}/{name}") for name in NAMES]
    (command,) = advice(machine.run("restore", "--all", "--project", f"{OLD}/shop", "--to", new / "shop"))
    machine.run(*command)
    assert [each.read_text() for each in (named, *others)] == ["shop", "edited", "edited"]


@pytest.mark.parametrize("is_archived", [True, False])
def test_the_first_advice_brings_the_instructions_of_the_other_machine(machine, is_archived):
    (machine.claude / "CLAUDE.md").write_text("theirs")
    os.utime(machine.claude / "CLAUDE.md", (10**9, 10**9))
    machine.run("sync")
    second = twin(machine, machine.home.with_name("second"))
    (second.claude / "CLAUDE.md").write_text("ours")
    if is_archived:
        second.run("sync")
    result = second.run("restore", "--all")
    assert "~/.claude/CLAUDE.md differs" in result.err
    second.run("sync")
    assert f"archived on {os.uname().nodename.partition('.')[0]}" in second.run(*advice(result)[0]).err
    assert (second.claude / "CLAUDE.md").read_text() == "theirs"


@pytest.mark.parametrize("command", [("restore", "--all"), ("memory", "restore")])
def test_a_folder_that_does_not_exist_is_confirmed_or_named_last(machine, command):
    projects_in(machine, OLD, machine.home / "code")
    typo, before = machine.home / "code/shpo", state(machine)
    arguments = *command, "--project", f"{OLD}/shop", "--to", str(typo)
    status, screen = on_a_terminal(machine, *arguments, answers=[("[y/N]", "n\n")])
    assert status == 1 and "no folder ~/code/shpo" in screen and state(machine) == before
    assert machine.run(*arguments).err.endswith("There is no folder ~/code/shpo yet.\n")
    assert machine.versions()[0]["project"] == str(typo)


def test_a_session_that_was_moved_is_resumed_in_its_new_project(machine):
    live = projects_in(machine, OLD, machine.home / "code")["shop"]
    moved = machine.run("restore", live.id, "--to", "code/shop").out
    assert moved.startswith("cd ") and machine.run("restore", live.id).out == moved


def test_several_projects_are_not_moved_into_one_by_mistake(machine):
    sessions = projects_in(machine, OLD, new := machine.home / "code")
    before, arguments = state(machine), ("restore", "--all", "--to", str(new))
    assert "--project OLD --to NEW" in machine.run(*arguments, status=2).err
    status, screen = on_a_terminal(machine, *arguments, answers=[("[y/N]", "n\n")])
    assert status == 1 and "2 projects" in screen and state(machine) == before
    for each in sessions.values():
        each.sweep()
    machine.run(*arguments)
    assert len(list(folder(machine, new).glob("*.jsonl"))) == 2


def test_a_note_that_is_only_older_is_told_from_one_that_was_edited(machine):
    older, edited = machine.note("three retries", "retries.md"), machine.note("tabs", "style.md")
    machine.run("sync")
    older.write_text("five retries"), edited.write_text("spaces")
    machine.run("sync")
    older.write_text("three retries"), edited.write_text("my own words")
    said = machine.run("memory", "restore", status=1).err
    assert "retries.md is an earlier version" in said and "style.md differs from" in said


@pytest.fixture
def second(machine):
    """A machine that has restored everything, and then moved it to ~/code."""
    second = twin(machine, machine.home.with_name("second"))
    projects_in(machine, OLD, second.home / "code")
    machine.typed("only a prompt is left", "abcdef12-0000-4000-8000-000000000000", f"{OLD}/shop")
    machine.run("sync")
    second.first_restore = second.run("restore", "--all")
    second.move = second.run("restore", "--all", "--project", OLD, "--to", "code")
    return second


def test_every_listing_shows_the_new_path_also_after_the_cleanup(machine, second):
    shutil.rmtree(second.claude / "projects")
    new = {str(second.home / "code" / name) for name in NAMES}
    for command in ("list", "search hello shop", "memory"):
        assert {each["project"] for each in second.run(*command.split(), "--json").json} == new
    for command in ("list", "search hello shop", "memory", "stats --by project"):
        assert OLD not in second.run(*command.split()).out
    assert len(second.ids("--project", "code/shop")) == len(second.ids("--project", f"{OLD}/shop")) == 2
    assert OLD in machine.run("list").out


def test_restored_memory_is_listed_once_and_named_for_the_machine_that_wrote_it(second):
    assert second.move.err.count("that was archived on") == len(NAMES)
    assert second.run("memory").out.count("memory-") == len(NAMES) < len(second.versions())
    assert second.run("search", "clients").out.count("Memory:") == 1
    second.note("edited here", project=str(second.home / "code/shop"))
    second.run("sync")
    assert second.run("memory", "--project", "code/shop").out.count("memory-") == 2


def test_a_session_without_a_transcript_is_mentioned_once_with_its_short_id(second):
    assert "`archive show abcdef12`" in second.first_restore.err
    assert "no transcript" not in second.move.err + second.run("restore", "--all").err
    assert "no transcript" in second.run("restore", "abcdef12", status=1).err


def test_what_arrives_later_goes_to_the_new_path(machine, second):
    shutil.rmtree(folder(second, f"{OLD}/shop"))
    live = machine.session(project=f"{OLD}/shop")
    machine.note("a new note", "new.md", project=live.project)
    machine.run("sync")
    assert "--project OLD" not in second.run("restore", "--all").err
    new = folder(second, second.home / "code/shop")
    assert (new / live.path.name).exists() and (new / "memory/new.md").exists()
    assert not folder(second, live.project).exists()
    assert OLD.encode() not in (second.config / "moves.sealed").read_bytes()


def test_notes_that_were_edited_after_the_move_are_the_newest(second):
    note = second.note("edited here", project=str(second.home / "code/shop"))
    second.run("sync")
    note.unlink()
    second.run("memory", "restore")
    assert note.read_text() == "edited here"


@pytest.mark.parametrize(("old", "new"), [(f"{OLD}/shop", "store"), ("code/shop", "store"), (OLD, OLD)])
def test_a_later_move_corrects_an_earlier_one(second, old, new):
    shutil.rmtree(second.claude / "projects")
    second.run("restore", "--all", "--project", old, "--to", new)
    shop = f"{OLD}/shop" if new == OLD else second.home / new
    assert len(list(folder(second, shop).glob("*.jsonl"))) == 1
    assert str(shop) in {each["project"] for each in second.run("list", "--json").json}


def test_an_old_folder_that_is_still_in_use_keeps_its_later_sessions(machine):
    (old := machine.home / "old").mkdir()
    machine.session(project=old, days_ago=1)
    machine.run("sync")
    machine.days_ahead = -0.5
    machine.run("restore", "--all", "--project", old, "--to", "new")
    machine.days_ahead = 0
    later = machine.session(project=old)
    machine.run("sync")
    later.sweep()
    machine.run("restore", "--all")
    assert later.path.exists()
    assert [each["project"] for each in machine.run("list", "--json").json] == [str(old), str(machine.home / "new")]


def test_moving_only_some_sessions_is_not_remembered(machine):
    projects_in(machine, OLD, machine.home / "code")
    machine.run("restore", "--all", "--since", "7d", "--project", OLD, "--to", "code")
    assert not (machine.config / "moves.sealed").exists()


def test_moving_first_leaves_nothing_under_the_old_path(machine):
    second = twin(machine, machine.home.with_name("second"))
    (machine.claude / "CLAUDE.md").write_text("be brief")
    projects_in(machine, OLD, new := second.home / "code")
    second.run("restore", "--all", "--project", OLD, "--to", new)
    second.run("restore", "--all")
    assert set((second.claude / "projects").iterdir()) == {folder(second, new / name) for name in NAMES}
    assert (second.claude / "CLAUDE.md").read_text() == "be brief"


def test_the_old_copy_of_the_memory_is_mentioned_only_by_the_move(machine, second):
    machine.note("a new note", "new.md", project=f"{OLD}/shop")
    machine.run("sync")
    assert "its own copy" in second.move.err and "its own copy" not in second.run("restore", "--all").err


@pytest.fixture
def both(machine):
    """Two machines with a project each under their own home, and the second has made the move."""
    second = twin(machine, machine.home.with_name("second"))
    for each in (machine, second):
        each.shop = each.home / "code/shop"
        each.shop.mkdir(parents=True)
    machine.session(project=machine.shop)
    machine.note("written on the first", project=str(machine.shop))
    machine.run("sync")
    second.run("restore", "--all", "--project", machine.home, "--to", second.home)
    return machine, second


def test_the_first_machine_learns_the_way_back_and_both_go_on(both):
    said = ""
    for number, (writer, reader) in enumerate([both[::-1], both, both[::-1]]):
        live = writer.session(project=writer.shop)
        writer.note("a new note", f"{number}.md", project=str(writer.shop))
        writer.run("sync")
        said += reader.run("restore", "--all").err
        reader.note("so that the next version records what was learned", f"seen-{number}.md", project=str(reader.shop))
        ours = folder(reader, reader.shop)
        assert (ours / live.path.name).exists() and (ours / f"memory/{number}.md").exists()
        assert not folder(reader, writer.shop).exists()
        assert {each["project"] for each in reader.run("list", "--json").json} == {str(reader.shop)}
    assert said.count("Another machine has") == 1


def test_an_edit_on_the_second_machine_is_offered_for_the_first_one_s_own_note(both):
    first, second = both
    second.note("edited on the second", project=str(second.shop))
    second.run("sync")
    command = first.run("restore", "--all").err.splitlines()[-1].split()
    first.run(*command[1:])
    assert (folder(first, first.shop) / "memory/MEMORY.md").read_text() == "edited on the second"


def test_no_move_is_learned_away_from_a_folder_that_is_in_use_here(both):
    first, second = both
    live = first.session(project=second.shop)
    first.run("sync")
    live.path.unlink()
    assert "Another machine has" not in first.run("restore", "--all").err
    assert live.path.exists()


@pytest.mark.parametrize(("typed", "expected"), [("\n", "edited on the second"), ("n\n", "written on the first")])
def test_a_terminal_offers_to_update_a_note_that_is_only_older(both, typed, expected):
    first, second = both
    second.note("edited on the second", project=str(second.shop))
    second.run("sync")
    status, screen = on_a_terminal(first, "restore", "--all", answers=[("[Y/n]", typed)])
    assert status == 0 and "--force" not in screen
    assert (folder(first, first.shop) / "memory/MEMORY.md").read_text() == expected


def test_a_terminal_does_not_offer_to_update_a_note_that_was_edited(both):
    first, second = both
    note = first.note("edited on the first", project=str(first.shop))
    second.note("edited on the second", project=str(second.shop))
    second.run("sync")
    status, screen = on_a_terminal(first, "restore", "--all")
    assert status == 0 and "--force" in screen and note.read_text() == "edited on the first"
