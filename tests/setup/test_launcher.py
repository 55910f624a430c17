"""The hook's line outlives its surroundings: other machines, other shells, a changed Python and a renamed home."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kit import Live, Machine
from proof.evidence import needs_rclone

import hook
from archive.setup.launcher import HOOK_LINE

SCRIPT = Path(hook.__file__).with_name("__main__.py")


def copy_settings(source, target):
    target.claude.mkdir()
    shutil.copy(source.claude / "settings.json", target.claude)


def write_version_1_hooks(machine, claude):
    line = "exec " + shlex.join(map(str, (sys.executable, "-I", "-S", SCRIPT, machine.config, machine.state)))
    groups = [{"hooks": [{"type": "command", "command": line, "timeout": 10}]}]
    claude.mkdir(exist_ok=True)
    (claude / "settings.json").write_text(json.dumps({"hooks": {"SessionEnd": groups, "SessionStart": groups}}))


def test_settings_are_the_same_for_every_user_and_place(machine, tmp_path):
    other = Machine(tmp_path / "Zoë", XDG_CONFIG_HOME=tmp_path / "etc", XDG_STATE_HOME=tmp_path / "var")
    other.run("install")
    assert (other.claude / "settings.json").read_bytes() == (machine.claude / "settings.json").read_bytes()


@pytest.mark.parametrize("event", ["SessionStart", "SessionEnd"])
def test_the_hook_does_nothing_where_the_program_was_never_installed(machine, tmp_path, event):
    container = Machine(tmp_path / "container")
    copy_settings(machine, container)
    container.configure('keep = "2y"')  # dotfiles may bring this too
    before = set(container.home.rglob("*"))
    assert container.hook(event, env={"PATH": ""}) == ""
    assert set(container.home.rglob("*")) == before


@pytest.mark.parametrize("trace", [".local/lib/claude-code-archive/env", ".config/claude-code-archive/installed"])
def test_the_hook_warns_where_the_program_is_older(machine, tmp_path, trace):
    older = Machine(tmp_path / "older")
    copy_settings(machine, older)
    (older.home / trace).mkdir(parents=True)
    assert "Run install.sh again" in json.loads(older.hook("SessionStart"))["systemMessage"]
    assert older.hook("SessionEnd") == ""


@pytest.mark.parametrize("change", ["gone", "cannot start", "another version"])
def test_the_hook_and_status_notice_that_python_has_changed(fresh, change):
    python = fresh.home / "python"
    python.symlink_to(sys.executable)

    def with_that_python():
        sys.executable = str(python)
        if change == "another version":
            sys.implementation.cache_tag = "cpython-310"

    fresh.run("install", before=with_that_python)
    if change != "another version":
        python.unlink()
    if change == "cannot start":
        python.write_text("#!/bin/sh\necho 'libpython: no such file' >&2\nexit 127\n")
        python.chmod(0o700)
    assert "Run install.sh again" in json.loads(fresh.hook("SessionStart"))["systemMessage"]
    assert fresh.hook("SessionEnd") == ""
    assert "gone or has changed" in fresh.run("status", status=1).out
    fresh.run("install")
    assert fresh.hook("SessionStart") == ""


def test_the_hooks_work_after_the_home_folder_is_renamed(tmp_path):
    before = Machine(tmp_path / "before")
    before.run("install")
    after = Machine(before.home.rename(tmp_path / "after"))
    live = after.session()
    assert after.hook("SessionStart", live) == ""
    assert after.ids() == [live.id] and not before.home.exists()
    after.run("status")


@pytest.mark.parametrize("shell", ["dash", "bash", "zsh"])
def test_every_shell_runs_the_line(machine, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    live = machine.session()
    done = subprocess.run([shell, "-c", HOOK_LINE], input=b"{}\n", env=machine.env, capture_output=True)
    machine.wait_for_workers()
    assert (done.returncode, done.stdout, done.stderr, machine.ids()) == (0, b"", b"", [live.id])


def test_each_claude_folder_keeps_the_archive_that_it_was_installed_with(machine):
    places = {name: str(machine.home / "job" / name) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    folder = {"CLAUDE_CONFIG_DIR": str(machine.home / "job/claude")}
    machine.run("install", env=places | folder | {"XDG_STATE_HOME": machine.home / "job/state"})
    private, work = machine.session(), Live(machine.home / "job/claude", "/work/shop").say("at work")
    machine.hook()
    machine.hook(env=folder)
    machine.state = machine.home / "job/state/claude-code-archive"
    machine.wait_for_workers()
    assert machine.ids() == [private.id]
    assert [work.id in path.name for path in Path(places["XDG_DATA_HOME"]).rglob("*.age")] == [True]
    assert "The hooks use ~/job/" in machine.run("status", env=folder, status=1).out


def test_hooks_of_version_1_keep_working_until_install_replaces_them(machine):
    folders = [machine.claude, machine.home / ".claude-work"]
    for claude in folders:
        write_version_1_hooks(machine, claude)
    live = machine.session()
    machine.hook(session=live)
    assert machine.ids() == [live.id] and "older version" in machine.run("status").out
    machine.run("install")
    for claude in folders:
        hooks = json.loads((claude / "settings.json").read_text())["hooks"]
        assert [each["command"] for event in hooks for group in hooks[event] for each in group["hooks"]] == [
            HOOK_LINE
        ] * 2


@needs_rclone
def test_the_cron_line_reaches_the_mirror_without_the_users_path(machine):
    machine.run("mirror", machine.home / "remote")
    (machine.claude / "settings.json").write_text('{"disableAllHooks": true}')
    (line,) = re.findall(r"0 \* \* \* \* (.*)", machine.run("status", status=1).out)
    machine.session()
    subprocess.run(line, shell=True, env={"HOME": str(machine.home), "PATH": "/nowhere"}, check=True)
    assert len(list((machine.home / "remote").rglob("*.age"))) == 1
