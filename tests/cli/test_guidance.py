"""A message leads to the next step, and never to a wrong one."""

import shlex
import shutil

from kit import compact, made_up_key
from terminal import ESCAPE, on_a_terminal

from archive.cli.tables import fit


def notes_in(machine, project):
    return machine.note("", "x", project=str(project)).with_name("MEMORY.md")


def test_memory_restored_for_a_folder_that_is_not_here_comes_with_the_way_to_move_it(machine):
    here, new = machine.home / "here", machine.home / "shop"
    here.mkdir(), new.mkdir()
    live = machine.session(project="/Users/kim/shop")
    machine.note("tabs", project="/Users/kim/shop")
    machine.session(project=str(here)), machine.note("spaces", project=str(here))
    machine.run("sync")
    shutil.rmtree(machine.claude / "projects")
    said = machine.run("restore", "--all").err
    assert "not on this machine:\n  /Users/kim/shop\nIf they" in said
    assert said.count("archive restore --all --project OLD --to NEW") == 1
    machine.run("restore", "--all", "--project", "/Users/kim/shop", "--to", str(new))
    index = notes_in(machine, new)
    assert index.read_text() == "tabs" and (index.parent.parent / f"{live.id}.jsonl").exists()


def test_moving_a_session_gives_the_command_that_moves_the_memory(machine):
    (new := machine.home / "my shop").mkdir()
    live, other = machine.session(), machine.session(project="/work/blog")
    machine.note("tabs")
    machine.run("sync")
    assert "memory" not in machine.run("restore", other.id, "--to", str(new)).err
    machine.run(*shlex.split(machine.run("restore", live.id, "--to", str(new)).err.splitlines()[-1])[1:])
    assert notes_in(machine, new).read_text() == "tabs"


def test_restoring_rescued_prompts_gives_the_command_that_shows_them(machine):
    machine.typed("shrink the video", "cccc3333-61c4-48fc-83bd-415bf4fcea37")
    machine.run("sync")
    assert (
        "shrink the video" in machine.run(*machine.run("restore", "cccc", status=1).err.split("`")[1].split()[1:]).out
    )


def test_cleaning_is_not_promised_for_a_key_in_memory(machine):
    machine.session(f"use {made_up_key(1)}", days_ago=1), machine.note(f"use {made_up_key(2)}")
    machine.run("sync")
    screen = on_a_terminal(machine, "redact", "--live", answers=[("[y/N]", "y\n")])[1]
    assert "Permanently clean 1 file?" in screen
    status = machine.run("status").out
    assert "1 known key" in status and "redact --live" not in status
    assert "never changes memory" in machine.run("secrets").out


def test_a_narrow_table_keeps_the_name_of_the_project(machine):
    project = "/work/clients/a-company-with-a-long-name/bookshop"
    machine.session(project=project), machine.note("tabs", project=project)
    machine.run("sync")
    assert "…/bookshop" in ESCAPE.sub("", on_a_terminal(machine, "memory")[1]).split()
    assert fit("/work/a-very-long-name", 8, keep_end=True) == "…ng-name"


def test_show_offers_more_only_if_there_is_more(machine):
    short, cut, long = machine.session("hello"), machine.session("word " * 3000), machine.session("hello")
    for number in range(9):
        long.reply(f"reply {number}")
    machine.run("sync")
    for live, expected in ((short, (False, False)), (cut, (True, False)), (long, (False, True))):
        shown = machine.run("show", f"{live.id}:1").out
        assert ("This turn in full" in shown, "More of the conversation" in shown) == expected


def test_no_list_of_commands_has_a_summary_that_is_cut_off(machine):
    for group in ((), ("key",), ("memory",)):
        lines = machine.run(*group, "--help", env={"COLUMNS": "80"}).out.splitlines()[1:]
        assert not [line for line in lines if line.endswith("...")]


def test_restoring_sessions_of_other_folders_comes_with_the_way_to_move_them(machine):
    for session in (machine.session(project="/Users/kim/shop"), machine.session(project=machine.home)):
        machine.run("sync")
        session.sweep()
    said = machine.run("restore", "--all").err
    assert "not on this machine:\n  /Users/kim/shop\n" in said and "--project OLD --to NEW" in said


def test_a_hit_in_memory_names_its_file(machine):
    machine.note("tabs"), machine.note("deploy on fridays", "deploy.md")
    machine.run("sync")
    assert "deploy.md deploy on fridays" in " ".join(machine.run("search", "fridays").out.split())


def test_another_word_for_a_command_leads_to_that_command(machine):
    assert "Did you mean 'search'?" in machine.run("find", "geese", status=2).err


def test_a_title_that_search_shortens_ends_in_an_ellipsis(machine):
    title = {"type": "custom-title", "customTitle": "quokka " * 10 + made_up_key()}
    machine.session("quokka").append(compact(title) + b"\n")
    machine.run("sync")
    assert machine.run("search", "quokka").out.splitlines()[0].endswith("…")


def test_a_number_after_an_id_leads_to_that_turn(machine):
    live = machine.session("quokka")
    machine.run("sync")
    advice = machine.run("show", live.id[:4], "1", status=2).err.split("`")[1].split()
    assert advice[-1] == f"{live.id[:4]}:1" and "quokka" in machine.run(*advice[1:]).out
