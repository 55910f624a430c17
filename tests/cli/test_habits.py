"""The command line behaves as people expect of one."""

import io
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from kit import PROGRAM, Live, made_up_key
from terminal import ESCAPE, on_a_terminal

from archive import __version__
from archive.cli import COMMANDS, output
from archive.render.terminal_text import display_width

ALL = [name for group in COMMANDS.values() for name in group]


@pytest.mark.parametrize("name", [*ALL, *(f"key {each}" for each in ("show", "backup", "passphrase", "add", "remove"))])
def test_each_help_has_an_example_and_the_exit_statuses(fresh, name):
    text = fresh.run(*name.split(), "--help").out
    assert f"  archive {name}" in text and "Exit status: 0" in text


def test_help_version_and_a_typo(fresh):
    text = fresh.run("--help").out
    assert text.index("restore") < text.index("prune") < text.index("uninstall")
    assert fresh.run("--version").out == f"archive {__version__}\n"
    assert "'restore'" in fresh.run("restor", status=2).err


def test_help_and_everyday_commands_import_nothing_heavy(machine):
    live = machine.session()
    machine.configure('keep = "9y"\nexclude = ["~/x"]')
    machine.run("sync")
    for arguments in (["--help"], ["list"], ["sync"], ["show", live.id], ["restore", live.id]):
        done = subprocess.run(
            [PROGRAM, *arguments], env=machine.env | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True
        )
        assert not re.search(rb"pydantic|hyperscan|pygments|prompt_toolkit", done.stderr), arguments


def test_a_bare_archive_shows_the_status_and_the_next_steps(machine):
    text = machine.run().out
    assert "Everything is safe" in text and "archive search" in text


def test_list_has_the_documented_facts(machine):
    gone, live = machine.session("first", days_ago=2), machine.session("second")
    machine.run("sync")
    size = gone.path.stat().st_size
    gone.sweep()
    newest, oldest = machine.run("list", "--json").json
    assert (newest["id"], newest["live"], oldest["live"]) == (live.id, True, False)
    assert (oldest["title"], oldest["project"], oldest["bytes"]) == ("first", "/work/shop", size)
    assert re.search(rf"{gone.id[:8]} +\d+ B +archived +/work/shop +first", machine.run("list").out)


@pytest.mark.parametrize(
    "command", [["list"], ["search", "日本"], ["show", "--all"], ["prune", "--max-size=1B", "--dry-run"]]
)
def test_a_transcript_stays_text_on_a_terminal_which_may_be_narrow_and_colourless(machine, command):
    hostile = "日本語 \x1b]0;title\x07\x1b[31m[bold] \u202e<script> " + "long " * 40
    Live(machine.claude, f"/work/{hostile}"[:60]).say(hostile)
    machine.run("sync")
    status, screen = on_a_terminal(machine, *command, columns=60, NO_COLOR="1", PAGER="cat")
    assert status == 0 and not re.search("[\x1b\x07\u202e]", screen)
    if command[0] in ("list", "search"):
        assert max(map(display_width, screen.splitlines())) <= 60
        assert ESCAPE.search(on_a_terminal(machine, *command)[1])


def test_a_closed_pipe_and_a_plain_locale_bring_no_traceback(machine):
    live = machine.session("héllo 日本")
    live.reply("héllo\n" * 50_000)
    machine.run("sync")
    for command in ("list", "search --exact llo", "search hello", f"export {live.id}", f"show {live.id} --full"):
        line = f"set -o pipefail; {shlex.quote(PROGRAM)} {command} | head -c 1"
        done = subprocess.run(
            ["bash", "-c", line], env=machine.env | {"LC_ALL": "C", "PYTHONUTF8": "0"}, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")


def test_ctrl_c_ends_with_130_and_leaves_nothing_behind(machine):
    from archive.snapshots import pack

    def interrupt():
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background is born ignoring it
        pack.commit = lambda *_: os.kill(os.getpid(), signal.SIGINT)

    machine.session()
    machine.run("sync", status=130, before=interrupt)
    assert os.listdir(machine.archive) == ["archive.json"]


def test_the_picker_narrows_as_you_type(machine):
    wanted, other = machine.session("feed the quokka", days_ago=3), machine.session("wash the wombat")
    machine.run("sync")
    wanted.sweep(), other.sweep()
    assert on_a_terminal(machine, "restore", answers=[("wombat", "\x03")])[0] == 130
    status, screen = on_a_terminal(machine, "restore", answers=[("wombat", "QUOK feed\r")])
    assert status == 0 and f"claude --resume {wanted.id}" in screen
    assert wanted.path.exists() and not other.path.exists()


def test_the_picker_of_show_searches_the_text_and_previews_it(machine):
    wanted = machine.session("feed them", project="/work/zoo/.claude/worktrees/7", days_ago=3).reply("The quokkas ate.")
    machine.session("wash the wombat")
    machine.run("sync")
    status, screen = on_a_terminal(machine, "show", answers=[("wombat", "quok"), ("ate.", "\r")], PAGER="cat")
    assert status == 0 and wanted.id in screen and "zoo " in screen


def test_list_and_search_use_the_pager_and_give_titles_most_of_the_room(machine):
    for number in range(30):
        machine.session(f"quokka {chr(97 + number % 26) * 9} " + "long " * 20, project="/a/deep/folder/for/the/shop")
    machine.run("sync")
    for command in (["search", "quokka"], ["list"]):
        screen = ESCAPE.sub("", on_a_terminal(machine, *command, PAGER="sed s/^/paged:/")[1])
        assert screen.count("paged:") > 24
    assert len(screen.splitlines()[-1].partition("shop")[2]) > 40


@pytest.mark.parametrize(("answer", "left"), [("\n", 1), ("y\n", 0)])
def test_prune_asks_on_a_terminal_and_the_default_is_no(machine, answer, left):
    machine.session(days_ago=99)
    assert "Archiving" in on_a_terminal(machine, "sync")[1]
    on_a_terminal(machine, "prune", "--older-than", "90d", answers=[("[y/N]", answer)])
    assert len(machine.ids()) == left


def test_a_passphrase_is_asked_for_unseen(machine):
    machine.session("quokka")
    machine.run("sync")
    on_a_terminal(machine, "key", "passphrase", answers=[("Choose", "sesame\n"), ("Repeat", "sesame\n")])
    status, screen = on_a_terminal(machine, "list", answers=[("Passphrase", "sesame\n")])
    assert status == 0 and "quokka" in screen and "sesame" not in screen


COMPLETE = {
    "bash": '. ./script; COMP_WORDS=(archive restore ""); COMP_CWORD=2; _archive_completion archive; echo $COMPREPLY',
    "fish": "source script; complete -C 'archive restore '",
    "zsh": "autoload -U compinit; compinit -u; source script; echo $_comps[archive]",
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_completion(machine, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    live = machine.session()
    machine.run("sync")
    (machine.home / "script").write_text(machine.run("completion", shell).out)
    env = machine.env | {"PATH": f"{os.path.dirname(PROGRAM)}:{machine.env['PATH']}"}
    done = subprocess.run([shell, "-c", COMPLETE[shell]], env=env, cwd=machine.home, capture_output=True, text=True)
    assert ("_archive_completion" if shell == "zsh" else live.id) in done.stdout


@pytest.mark.parametrize(("redirection", "status"), [(">/dev/full", 1), (">&-", 0)])
def test_output_that_cannot_be_written_brings_no_traceback(machine, redirection, status):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    done = subprocess.run(
        f"{shlex.quote(PROGRAM)} status {redirection}", shell=True, env=machine.env, capture_output=True
    )
    assert done.returncode == status and done.stderr.count(b"\n") == 2 * status


def test_first_tries_do_what_was_meant_or_say_why_not(machine):
    live = machine.session("error 404 again", session="40400000-0000-4000-8000-000000000000")
    machine.session("another error")
    machine.run("sync")
    assert machine.run("search", "error", "404", "--json").json[0]["id"] == live.id
    assert len(machine.run("search", "error", "--session", "404", "--json").json) == 1
    assert machine.run("help").out == machine.run("--help").out and "--resume" in machine.run("help", "restore").out
    assert "--format" in machine.run("export", "404", "-o", "chat.pdf", status=2).err
    assert "Swap" in machine.run("list", "--since", "2027-01", "--until", "2026-12", status=2).err
    assert "Plug in" in machine.run("mirror", machine.home / "no/drive", status=1).err
    machine.run("forget", "404", "--yes")
    assert "forgotten" in machine.run("restore", "404", status=1).err


@pytest.mark.skipif(not shutil.which("less"), reason="needs less")
def test_the_pager_shows_colours_and_lets_a_short_session_go(machine):
    live = machine.session("quokka")
    machine.run("sync")
    status, screen = on_a_terminal(machine, "show", live.id)
    assert status == 0 and "quokka" in screen and "\x1b[1m" in screen and "ESC" not in screen


@pytest.mark.parametrize("command", ["install", "status", "secrets", "restore --all", "list --since x", "uninstall"])
def test_messages_fit_the_terminal_and_commands_in_them_stay_whole(machine, command):
    machine.session(f"use {made_up_key()}")
    machine.run("sync")
    screen = ESCAPE.sub("", on_a_terminal(machine, *command.split(), columns=60)[1])
    for line in re.split("[\r\n]", screen):
        assert len(line) <= 60 or "/" in line or "claude --resume" in line, line
        assert line.count("`") % 2 == 0, line


def test_lines_to_copy_and_messages_in_a_pipe_are_never_broken(monkeypatch):
    sentence, cron = "To clean up all of the files, run: archive redact --live", "0 * * * * /a/long/path/archive sync"
    assert output.wrapped(sentence, io.StringIO()) == sentence
    monkeypatch.setattr(output, "columns", lambda stream: 24)
    lines = output.wrapped(f"{sentence}\n{cron}", sys.stdout).splitlines()
    assert lines == ["To clean up all of the", "files, run:", "archive redact --live", cron]


def test_a_long_path_breaks_between_names_except_in_a_command(monkeypatch):
    path = "~/.claude/projects/-Users-kim-code-customer-billing/memory"
    assert output.wrapped(path, io.StringIO()) == path
    monkeypatch.setattr(output, "columns", lambda stream: 40)
    lines = ["~/.claude/projects/", "-Users-kim-code-customer-billing/memory"]
    assert output.wrapped(path, sys.stdout).splitlines() == lines
    assert output.wrapped(f"Wrote {path}.", sys.stdout).splitlines() == [f"Wrote {lines[0]}", f"{lines[1]}."]
    assert all(path in output.wrapped(each, sys.stdout) for each in (f"Run `ls {path}`.", f"  archive import {path}"))


def test_a_progress_bar_ends_full_although_items_were_skipped(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    screen.isatty = lambda: True
    with output.progress("Cleaning") as update:
        update(3, 4)
    assert "100%" in screen.getvalue()


@pytest.mark.parametrize("command", ["list", "search word"])
def test_the_limit_is_described_in_words(machine, command):
    assert "x>=1" not in machine.run(*command.split(), "--help").out
    assert "1 or more" in machine.run(*command.split(), "--limit", "0", status=2).err


def test_the_list_of_memory_is_not_cut_at_80_columns(machine):
    for name in ("MEMORY.md", "deployment-notes.md"):
        machine.note("a note", name)
    machine.session(), machine.run("sync")
    screen = ESCAPE.sub("", on_a_terminal(machine, "memory")[1])
    assert "/work/shop" in screen and "added MEMORY.md, deployment-notes.md" in screen
    assert max(map(display_width, screen.splitlines())) <= 80
