import pytest
from kit import Machine, tree


@pytest.mark.parametrize("form", ["md", "txt", "html", "json", "jsonl"])
def test_each_format_goes_to_stdout_through_todays_rules(machine, live, form):
    assert "the quokka conversation" in machine.run("export", live.id, "--format", form).out
    machine.configure("[rules]\nanimal = 'quok+a'")
    exported = machine.run("export", live.id, "--format", form).out
    assert "quokka" not in exported and "REDACTED:animal" in exported


def test_jsonl_is_the_stored_transcript_and_several_json_documents_are_an_array(machine, live):
    assert machine.run("export", live.id, "--format", "jsonl").data == live.path.read_bytes()
    machine.session()
    machine.run("sync")
    assert len(machine.run("export", "--all", "--format", "json").json) == 2


def test_nothing_is_overwritten_unasked(machine, live):
    (page := machine.home / "page.html").write_text("mine")
    assert "--force" in machine.run("export", live.id, "-o", "page.html", status=1).err
    assert page.read_text() == "mine"
    machine.run("export", live.id, "-o", "page.html", "--force")
    assert page.read_text().lower().startswith("<!doctype html>")


def test_a_project_becomes_a_folder_of_pages_with_a_map(machine, live):
    second, _ = machine.session("second"), machine.session(project="/work/else")
    machine.run("sync")
    machine.configure("[rules]\nanimal = 'quok+a'")
    command = "export", "--project", "/work/shop", "--format", "html", "-o", "map"
    machine.run(*command)
    pages = tree(machine.home / "map")
    assert set(pages) == {"index.html", f"{live.id}.html", f"{second.id}.html"}
    assert f"{live.id}.html".encode() in pages["index.html"] and b"quokka" not in b"".join(pages.values())
    machine.run(*command, status=1)
    assert "-o" in machine.run(*command[:-2], status=2).err


@pytest.mark.parametrize("form", ["md", "txt", "html", "json"])
def test_a_part_can_be_shared_without_the_users_name(machine, form):
    live = machine.session("private matter", project="/home/kimiko/shop").say("look in /home/kimiko/shop, kimiko")
    machine.run("sync")
    last = machine.run("export", live.id, "--format", "json").json["turns"][-1]["turn"]
    shown = machine.run("export", live.id, "--format", form, "--turns", f"{last}-", "--anonymize").out
    assert "look in ~/shop, user" in shown and "kimiko" not in shown and "private matter" not in shown


def test_an_anonymized_map_has_no_user_name(machine):
    machine.session(project="/home/kimiko/shop").tool("Write", {"file_path": "/home/kimiko/shop/app.py"}, "done")
    machine.run("sync")
    machine.run("export", "--all", "--format", "html", "--anonymize", "-o", "map")
    pages = tree(machine.home / "map")
    assert b"</small>app.py" in pages["index.html"] and b"kimiko" not in b"".join(pages.values())


def test_turns_that_cannot_be_exported_are_refused(machine, live):
    for arguments, cause in [
        (["--turns", "9-3"], "lower number"),
        (["--turns", "one"], "not a range"),
        (["--turns", "99", "-o", "part.md"], "no turn 99"),
        (["--turns", "1", "--format", "jsonl"], "whole sessions"),
        (["--anonymize", "--format", "bundle"], "whole sessions"),
    ]:
        assert cause in machine.run("export", live.id, *arguments, status=2).err
    assert not (machine.home / "part.md").exists()


def test_every_format_and_a_bundle_carry_both_branches_of_a_diverged_session(machine, tmp_path):
    live = machine.session("the common start")
    common = live.path.read_bytes()
    live.say("the longer branch").reply("goes on")
    machine.run("sync")
    live.path.write_bytes(common)
    live.say("the shorter branch")
    machine.run("sync")
    for form in "md", "txt", "html", "json", "jsonl":
        exported = machine.run("export", live.id, "--format", form).out
        assert "the longer branch" in exported and "the shorter branch" in exported
    (tmp_path / "other").mkdir()
    other = Machine(tmp_path / "other")
    other.run("install")
    key = other.run("key", "show").out.split()[0]
    machine.run("export", live.id, "--recipient", key, "-o", str(tmp_path / "move.bundle"))
    other.run("import", str(tmp_path / "move.bundle"))
    shown = other.run("show", live.id).out
    assert "the longer branch" in shown and "the shorter branch" in shown and "Other branch, from snapshot" in shown
