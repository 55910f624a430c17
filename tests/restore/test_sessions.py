import errno
import os
import re
import shlex
import shutil
import time

import pytest
from kit import Live, Machine, made_up_key, tree
from proof.evidence import (
    flip,
    held,
    words,
)

from archive.claude.files.folder_name import folder_name
from archive.restore.write_files import FileRestorer


@pytest.fixture
def swept(machine):
    """A session with side files that is now only in the archive, and the files that it had."""
    live = machine.session("the old conversation", project=machine.home / "shop_api", days_ago=40)
    output = live.side("tool-results/big.txt", "long output")
    live.tool("Bash", {"command": "make"}, f"Full output saved to: {output}\n", days_ago=40, slug="the-plan")
    live.side("file-history/aa@v1", "old source")
    live.side("plans/the-plan.md", "# Plan")
    machine.run("sync")
    files = machine.live_files()
    live.sweep()
    shutil.rmtree(machine.claude / "plans")
    return live, files


def test_every_file_comes_back_with_a_fresh_time_and_the_command_to_resume(machine, swept):
    live, files = swept
    os.mkdir(live.project)
    result = machine.run("restore", live.id[:6].upper())
    assert machine.live_files() == files
    assert all((machine.claude / path).stat().st_mtime > time.time() - 600 for path in files)
    assert result.out == f"cd {live.project} && claude --resume {live.id}\n"
    assert sorted(os.listdir(machine.claude)) == ["file-history", "plans", "projects", "settings.json", "skills"]


@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_a_restored_session_is_not_archived_again_until_it_changes(machine, swept, manifest):
    live, _ = swept
    if manifest == "lost":
        machine.lose_manifest()
    machine.run("restore", "--all")
    machine.run("status")
    machine.run("sync")
    assert len(machine.snapshots()) == 1
    live.say("resumed")
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    assert len(machine.snapshots()) == 1 and b"resumed" in machine.stored()


def test_the_whole_corpus_comes_back_byte_for_byte_but_for_markers(fresh, corpus, shared):
    shutil.copytree(corpus, fresh.claude)
    shutil.copytree(shared / "sample-session", fresh.claude, dirs_exist_ok=True, copy_function=shutil.copyfile)
    original = fresh.claude.rename(fresh.home / "original")
    shutil.copytree(original, fresh.claude, copy_function=os.link)
    assert "229 sessions are safe" in fresh.run("install").out
    shutil.rmtree(fresh.claude)
    fresh.lose_manifest()
    fresh.run("restore", "--all")
    for path in original.rglob("*"):
        if path.is_file() and "paste-cache" not in path.parts:
            was, now = path.read_bytes(), (fresh.claude / path.relative_to(original)).read_bytes()
            at = 0
            for piece in re.split(rb"\[REDACTED:[\w-]+\]", now) if now != was else ():
                at = was.index(piece, at) + len(piece)
            assert now == was or (at == len(was) and was.count(b"\n") == now.count(b"\n")), path


def test_a_fuller_live_transcript_stays_wherever_it_lies_and_gets_its_side_files_back(machine, swept):
    live, _ = swept
    machine.run("restore", live.id)
    live.say(f"newer, with {made_up_key()}")
    moved = machine.claude / "projects/-elsewhere" / live.path.name
    moved.parent.mkdir()
    fuller = live.path.rename(moved).read_bytes()
    live.sweep()
    result = machine.run("restore", live.id)
    assert moved.read_bytes() == fuller and list(machine.claude.glob("projects/*/*.jsonl")) == [moved]
    assert (moved.with_suffix("") / "tool-results/big.txt").read_text() == "long output"
    assert "1 session is already in Claude Code's folder" in result.err


def test_a_live_transcript_with_its_secrets_counts_as_equal(machine):
    live = machine.session(made_up_key())
    machine.run("sync")
    before = live.path.read_bytes()
    machine.run("restore", live.id)
    assert live.path.read_bytes() == before


@pytest.mark.parametrize("kept", [0, 1])
def test_an_emptier_live_transcript_is_made_whole(machine, kept):
    live = machine.session()
    machine.run("sync")
    fuller = live.path.read_bytes()
    live.path.write_bytes(b"".join(fuller.splitlines(True)[:kept]))
    machine.run("restore", live.id)
    assert live.path.read_bytes() == fuller


def test_a_live_transcript_that_differs_is_archived_first_and_replaced_only_on_request(machine):
    live = machine.session().say("third")
    machine.run("sync")
    fuller = live.path.read_bytes()
    live.path.unlink()
    other = live.say("another history").path.read_bytes()
    assert "--force" in machine.run("restore", live.id, status=1).err
    assert live.path.read_bytes() == other and b"another history" in machine.stored()
    told = machine.run("restore", live.id, "--force").err
    assert live.path.read_bytes() == fuller
    machine.run(*re.search(r"archive (restore .* --force)", told)[1].split())
    assert live.path.read_bytes() == other


def test_a_live_transcript_that_cannot_be_archived_is_never_replaced(machine):
    live = machine.session().say("third")
    machine.run("sync")
    live.path.unlink()
    other = live.say("another history").path.read_bytes()
    machine.configure('exclude = ["/work"]')
    assert "not in the archive" in machine.run("restore", live.id, "--force", status=1).err
    assert live.path.read_bytes() == other


def test_a_plan_is_restored_only_where_absent(machine, swept):
    live, _ = swept
    plan = live.side("plans/the-plan.md", "# Changed by another session")
    machine.run("restore", live.id)
    assert plan.read_text() == "# Changed by another session"
    machine.run("status")


def test_to_moves_the_session_repairs_its_pointers_and_leaves_file_history(machine, swept):
    live, files = swept
    target = machine.home / "new place"
    target.mkdir()
    os.symlink(target, machine.home / "link")
    result = machine.run("restore", live.id, "--to", "link")
    old, new = folder_name(live.project), folder_name(str(target))
    assert machine.live_files() == {
        path.replace(old, new): data.replace(old.encode(), new.encode())
        for path, data in files.items()
        if not path.startswith("file-history")
    }
    assert result.out.startswith(f"cd '{target}' && ")


@pytest.mark.parametrize(("folder", "comes"), [("shop_api", True), ("shop-api", False)])
def test_file_history_comes_along_only_to_the_very_same_project(machine, swept, folder, comes):
    machine.run("restore", swept[0].id, "--to", folder)
    assert (machine.claude / "file-history" / swept[0].id).exists() == comes


def test_pointers_follow_to_another_claude_folder(machine, swept):
    other = machine.home / "other claude"
    machine.run("restore", "--all", env={"CLAUDE_CONFIG_DIR": other})
    (transcript,) = other.glob("projects/*/*.jsonl")
    assert f"saved to: {transcript.with_suffix('')}/tool-results/big.txt" in transcript.read_text()


def test_a_rule_added_later_protects_what_is_restored(machine, swept):
    machine.configure("[rules]\nhouse = 'old conv\\w+'")
    machine.run("restore", "--all")
    assert b"the [REDACTED:house]" in swept[0].path.read_bytes()


def test_a_damaged_snapshot_restores_nothing_and_the_others_come_back(machine, swept):
    live, _ = swept
    other = machine.session()
    machine.run("sync")
    other.sweep()
    (snapshot,) = machine.snapshots(live)
    snapshot.write_bytes(snapshot.read_bytes()[:-1])
    told = machine.run("restore", "--all", status=1).err
    assert live.id in told and "damaged" in told and "verify --repair" in told
    assert list(machine.live_files()) == [str(other.path.relative_to(machine.claude))]


def test_unknown_and_ambiguous_ids_change_nothing(machine):
    twins = [machine.session(session=f"abcd{digit}000-0000-4000-8000-000000000000") for digit in "12"]
    machine.run("sync")
    for live in twins:
        live.sweep()
    assert all(live.id in machine.run("restore", "abcd", status=1).err for live in twins)
    assert "archive list" in machine.run("restore", "abcd1", "ffff", status=1).err
    assert "--all" in machine.run("restore", status=2).err
    assert machine.live_files() == {}


@pytest.mark.parametrize("key", ["lost", "wrong", "junk"])
@pytest.mark.parametrize("command", ["restore --all", "list", "search old", "install"])
def test_a_lost_or_wrong_key_is_named_and_nothing_changes(machine, swept, tmp_path, key, command):
    identity = machine.config / "identity.txt"
    identity.unlink()
    if key == "wrong":
        stranger = Machine(tmp_path / "stranger")
        stranger.run("install")
        shutil.copy(stranger.config / "identity.txt", identity)
    elif key == "junk":
        identity.write_text("hello")
    before = tree(machine.archive), tree(machine.config)
    assert "--identity" in machine.run(*command.split(), status=1).err
    assert (tree(machine.archive), tree(machine.config), machine.live_files()) == (*before, {})


def test_resume_starts_claude_in_the_project(machine, swept):
    live, _ = swept
    os.mkdir(live.project)
    (machine.home / "bin").mkdir()
    assert "not on PATH" in machine.run("restore", live.id, "--resume", status=1, env={"PATH": "/nowhere"}).err
    (machine.home / "bin/claude").write_text('#!/bin/sh\necho "$PWD $*"\n')
    (machine.home / "bin/claude").chmod(0o755)
    started = machine.run("restore", live.id, "--resume", env={"PATH": machine.home / "bin"})
    assert started.out == f"{live.project} --resume {live.id}\n"


def test_a_project_path_stays_text_in_the_printed_command(machine):
    project = machine.home / "it's $(here)"
    project.mkdir()
    live = Live(machine.claude, project).say("hi")
    machine.run("sync")
    assert shlex.split(machine.run("restore", live.id).out)[:3] == ["cd", str(project), "&&"]


def test_a_moved_session_belongs_to_its_new_project_once_resumed_there(machine, swept):
    target = machine.home / "new"
    machine.run("restore", swept[0].id, "--to", target)
    Live(machine.claude, target, swept[0].id).say("resumed here")
    machine.configure('exclude = ["~/new"]')
    machine.run("sync")
    assert b"resumed here" not in machine.stored()
    machine.configure("")
    machine.run("sync")
    assert machine.ids("--project", target) == [swept[0].id]


def test_a_live_transcript_that_grows_meanwhile_is_not_replaced(machine):
    live = machine.session().say("third")
    machine.run("sync")
    live.path.write_bytes(live.path.read_bytes().partition(b"\n")[0] + b"\n")

    def type_at_the_last_moment():
        place = FileRestorer._move_into_place
        FileRestorer._move_into_place = lambda *arguments: (live.say("just typed"), place(*arguments))

    assert "changed" in machine.run("restore", live.id, status=1, before=type_at_the_last_moment).err
    assert b"just typed" in live.path.read_bytes()


def test_a_restored_side_file_that_is_cut_short_does_not_replace_the_whole_one(machine, swept):
    live, _ = swept
    machine.run("restore", live.id)
    side = live.side("tool-results/big.txt", "long")
    live.say("more")
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    live.sweep()
    machine.run("restore", live.id)
    assert side.read_text() == "long output"


def test_half_a_restored_file_never_replaces_the_whole(machine):
    def full_disk_across_drives():
        def copy_half(source, target, **_):
            with open(source, "rb") as whole, open(target, "wb") as half:
                half.write(whole.read(5))
            os._exit(1)

        def refusing(rename):
            def across_drives(source, target):
                if os.path.dirname(source) != os.path.dirname(target) and "/projects/" in str(target):
                    raise OSError(errno.EXDEV, "Invalid cross-device link")
                rename(source, target)

            return across_drives

        os.rename, os.replace, shutil.copyfile = refusing(os.rename), refusing(os.replace), copy_half

    live = machine.session()
    output = live.side("tool-results/out.txt", "the whole of a long output")
    machine.run("sync")
    live.sweep()
    machine.run("restore", live.id, before=full_disk_across_drives, status=None)
    machine.run("restore", live.id)
    assert output.read_text() == "the whole of a long output"


def test_live_files_are_archived_again_when_any_snapshot_that_they_came_from_is_lost(machine):
    live = machine.session(days_ago=2)
    live.side("tool-results/out.txt", "word_side")
    machine.run("sync")
    (first,) = machine.snapshots()
    live.sweep()
    live.say("a new start").say("that grows").say("past the old")
    machine.run("sync")
    live.sweep()
    machine.run("restore", live.id)
    first.unlink()
    machine.run("sync")
    assert words(held(machine)) == {"word_side"}


def test_force_does_not_write_over_a_live_transcript_whose_snapshot_has_rotted(machine):
    live = machine.session()
    machine.run("sync")
    (first,) = machine.snapshots()
    live.path.write_bytes(b"")
    live.say("word_only_live")
    machine.run("sync")
    (second,) = set(machine.snapshots()) - {first}
    flip(second)
    machine.run("restore", live.id, "--force", status=None)
    assert words(held(machine), live.path.read_bytes()) == {"word_only_live"}


def test_to_moves_a_live_session_with_its_secrets_and_stores_no_second_copy(machine, swept):
    live, _ = swept
    machine.run("restore", live.id)
    live.say(f"newer, with {made_up_key()}")
    machine.run("sync")
    before, snapshots, target = machine.live_files(), machine.snapshots(), machine.home / "new"
    assert "Moved 1 live session" in machine.run("restore", live.id, "--to", target).err
    old, new = folder_name(live.project), folder_name(str(target))
    assert machine.live_files() == {
        path.replace(old, new): data.replace(old.encode(), new.encode()) for path, data in before.items()
    }
    machine.run("sync")
    assert machine.snapshots() == snapshots
    Live(machine.claude, target, live.id).say("resumed here")
    machine.run("sync")
    assert [len(each["snapshots"]) for each in machine.run("list", "--json").json] == [1]


def test_to_does_not_choose_between_two_live_copies(machine):
    first = machine.session("in the first", project="/work/one")
    machine.session("in the second", project="/work/two", session=first.id)
    machine.run("sync")
    before = machine.live_files()
    assert "more than one" in machine.run("restore", first.id, "--to", "new", status=1).err
    assert machine.live_files() == before


@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_a_transcript_with_more_lines_but_no_messages_does_not_win(machine, manifest):
    live = machine.session("the real conversation")
    conversation = live.path.read_bytes()
    machine.run("sync")
    if manifest == "lost":
        machine.lose_manifest()
    live.path.write_bytes(b'{"type":"mode","mode":"normal"}\n{"type":"last-prompt","lastPrompt":"x"}\n' * 5)
    machine.run("sync")
    assert "the real conversation" in machine.run("show", live.id).out
    assert "differ" not in machine.run("restore", live.id).err
    assert live.path.read_bytes() == conversation


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize("left", [b"", b'{"type":"mode","mode":"normal"}\n'], ids=["nothing", "no messages"])
def test_a_conversation_that_was_set_aside_whole_can_be_resumed(machine, left, is_live):
    live = machine.session("the quokka")
    original = live.path.read_bytes()
    aside = live.path.rename(f"{live.path}.superseded-1767000000000")
    if left:
        live.append(left)
    machine.run("sync")
    if not is_live:
        live.sweep(), aside.unlink()
    assert "claude --resume" in machine.run("restore", live.id).out
    assert live.path.read_bytes() == aside.read_bytes() == original
    live.say("the wombat")
    machine.run("sync")
    text = machine.run("export", live.id).out
    assert "the quokka" in text and "the wombat" in text


@pytest.mark.parametrize("is_live", [True, False])
def test_a_set_aside_transcript_with_messages_of_its_own_is_a_branch(machine, is_live):
    live = machine.session("the quokka")
    aside = live.path.rename(f"{live.path}.superseded-1767000000000")
    earlier, main = aside.read_bytes(), machine.session("the wombat", session=live.id).path.read_bytes()
    machine.run("sync")
    if not is_live:
        live.sweep(), aside.unlink()
    told = machine.run("restore", live.id).err
    assert "set aside" in told and "not signed" not in told and live.path.read_bytes() == main
    (command,) = re.findall(r"archive (restore .*)", told)
    (back,) = re.findall(r"archive (restore .*)", machine.run(*command.split()).err)
    assert live.path.read_bytes() == earlier

    live.sweep(), aside.unlink()
    machine.run(*command.split())
    live.say("the numbat")
    for machine.days_ahead in (0, 2, 9):
        machine.run("sync")
    machine.run(*back.split())
    assert live.path.read_bytes() == main
    text = machine.run("export", live.id).out
    assert all(word in text for word in ("quokka", "wombat", "numbat"))


def test_a_set_aside_transcript_with_nothing_of_its_own_is_not_offered(machine):
    live = machine.session()
    shutil.copy(live.path, f"{live.path}.superseded-1767000000000")
    live.say("more")
    machine.run("sync")
    assert "--snapshot" not in machine.run("restore", live.id).err
