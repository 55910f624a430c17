"""Every way of installing does the main job, outside the checkout. These tests need a package index."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from pathlib import Path

import pytest
from kit import Live, tree

from archive.maintenance.rclone import _USUAL_FOLDERS
from archive.setup.launcher import HOOK_LINE

CHECKOUT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent
ROOT = ".local/lib/claude-code-archive"
VERSION_1 = "9419515"
NOBODY = 65534
slow = pytest.mark.slow


class Machine:
    """A home, a copy of the source, and a PATH without Python or uv until `offer` is called."""

    def __init__(self, folder, cache):
        self.folder, self.source, self.bin = folder, folder / "the source", folder / "bin"
        self.home = folder / "Zoë's home"
        self.home.mkdir()
        self.bin.mkdir()
        for name in ("archive", "hook", "tests"):
            shutil.copytree(CHECKOUT / name, self.source / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "install.sh", "README.md", "CHANGELOG.md"):
            shutil.copy(CHECKOUT / name, self.source)
        for name in ("cat", "dirname", "git", "ln", "mkdir", "mv", "readlink", "rm", "rmdir", "sed", "uname"):
            self.offer(name, shutil.which(name))
        inherited = {name: os.environ[name] for name in os.environ if name.startswith(("PIP_", "UV_", "SSL_"))}
        self.environment = inherited | {
            "HOME": str(self.home),
            "PATH": f"{self.home}/.local/bin:{self.bin}",
            "UV_CACHE_DIR": str(cache / "uv"),
            "PIP_CACHE_DIR": str(cache / "pip"),
        }
        self.user = None

    def offer(self, name, program):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).symlink_to(os.path.realpath(program))

    def run(self, *command, succeeds=True, stdin="", cwd=None, **variables):
        done = subprocess.run(
            command,
            input=stdin,
            cwd=cwd or self.home,
            env=self.environment | variables,
            user=self.user,
            group=self.user,
            capture_output=True,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done

    def install(self, *arguments, **options):
        return self.run(self.source / "install.sh", *arguments, **options).stderr

    def own(self):
        if self.user:
            subprocess.run(["chown", "-hR", f"{self.user}:{self.user}", self.folder], check=True)

    def change_source(self, path, addition):
        with (self.source / path).open("a") as file:
            file.write(addition)

    def git_url(self):
        folder = self.source.rename(self.folder / "repository")
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        for command in (["init"], ["add", "."], [*author, "commit", "-m", "Begin"]):
            self.run("git", *command, cwd=folder)
        return f"git+{folder.as_uri()}"

    def start_claude_code(self):
        """What the hook prints at the start of a session."""
        return self.run("/bin/sh", "-c", HOOK_LINE, stdin='{"hook_event_name":"SessionStart"}\n').stdout

    def check_main_job(self, claude=".claude"):
        """The hook archives one session and `sync` another; both are deleted, and come back redacted."""
        folder, key = self.home / claude, "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
        hooks = json.loads((folder / "settings.json").read_text())["hooks"]
        variables = {"CLAUDE_CONFIG_DIR": str(folder)}

        def new_session():
            session = str(uuid.uuid4())
            path = folder / f"projects/-shop/{session}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            message = {"role": "user", "content": f"my token is {key}"}
            path.write_text(json.dumps({"type": "user", "uuid": session, "cwd": "/shop", "message": message}))
            self.own()
            return path

        ended = new_session()
        payload = json.dumps({"session_id": ended.stem, "hook_event_name": "SessionEnd"})
        self.run("/bin/sh", "-c", hooks["SessionEnd"][0]["hooks"][0]["command"], stdin=payload, **variables)
        deadline = time.monotonic() + 60
        while not list(self.home.glob(f".local/share/**/*{ended.stem}*.age")):
            assert time.monotonic() < deadline, "the hook archived nothing"
            time.sleep(0.05)
        synced = new_session()
        self.run("archive", "sync", **variables)
        shutil.rmtree(folder / "projects")
        self.run("archive", "restore", ended.stem, synced.stem, **variables)
        for path in (ended, synced):
            assert json.loads(path.read_text())["message"]["content"].startswith("my token is [REDACTED:")


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def machine(tmp_path, cache):
    machine = Machine(tmp_path, cache)
    machine.offer("python3", sys.executable)
    return machine


@pytest.fixture
def newest_python():
    return os.environ.get("ARCHIVE_TEST_NEWEST_PYTHON") or pytest.skip("set ARCHIVE_TEST_NEWEST_PYTHON")


def test_the_script_installs_upgrades_and_outlives_failed_upgrades(machine):
    machine.offer("uv", TOOLS / "uv")
    printed = machine.install(PATH=str(machine.bin))
    assert "not on your PATH" in printed and "zstandard" not in printed
    assert list((machine.home / ROOT).glob("**/archive/__pycache__/errors.*.pyc"))
    machine.run("archive", "install", CLAUDE_CONFIG_DIR=str(machine.home / "work"))

    machine.change_source("archive/__init__.py", '__version__ = "99.1"\n')
    assert "PATH" not in machine.install()
    assert "99.1" in machine.run("archive", "--version").stdout

    machine.change_source("archive/__init__.py", '__version__ = "99.2"\n')
    assert "--misspelt" in machine.install("--misspelt", succeeds=False)
    machine.change_source("archive/redact/__init__.py", "import a_missing_library\n")
    assert "still installed" in machine.install(succeeds=False)

    shutil.rmtree(machine.source)
    assert "99.1" in machine.run("archive", "--version").stdout
    assert sorted(os.listdir(machine.home / ROOT)) == ["env", "hook.sh"]
    machine.check_main_job("work")


def test_a_wheel_built_from_the_sdist_does_the_main_job(machine):
    machine.run(TOOLS / "uv", "build", "--out-dir", "dist", machine.source)
    shutil.rmtree(machine.source)
    machine.run(TOOLS / "uv", "venv", "--allow-existing", ".local")
    machine.run(TOOLS / "uv", "pip", "install", "--python", ".local", *machine.home.glob("dist/*.whl"))
    machine.run("archive", "install")
    machine.check_main_job()


def test_without_uv_or_a_python_the_script_says_what_to_install(machine):
    machine.offer("python3", shutil.which("false"))
    assert "Python 3.11 or later" in machine.install(succeeds=False)
    assert os.listdir(machine.home) == []


@pytest.mark.skipif(any(Path(each, "rclone").exists() for each in _USUAL_FOLDERS), reason="rclone cannot be hidden")
@pytest.mark.parametrize("arguments", [("--from", "remote:"), ("--identity", "key.txt", "--from=remote:")])
def test_the_script_asks_for_rclone_before_it_installs_anything(machine, arguments):
    machine.offer("python3", shutil.which("false"))
    command = machine.source / "install.sh", *arguments
    assert "needs rclone" in machine.run(*command, succeeds=False).stderr
    assert os.listdir(machine.home) == []
    (machine.home / "go/bin").mkdir(parents=True)
    (machine.home / "go/bin/rclone").symlink_to(shutil.which("false"))
    assert "Python 3.11 or later" in machine.run(*command, succeeds=False).stderr


def test_the_script_looks_for_rclone_where_the_program_does():
    script = (CHECKOUT / "install.sh").read_text()
    assert all(each.replace("~", "$HOME") in script for each in _USUAL_FOLDERS)


@slow
def test_the_script_needs_no_uv(machine):
    assert "[2/3] Fetching and installing libraries\n  " in machine.install()
    machine.check_main_job()
    machine.change_source("pyproject.toml", "broken")
    assert "[3/3]" not in machine.install(succeeds=False)


@slow
@pytest.mark.parametrize("change", ["gone", "newer"])
def test_when_python_is_gone_or_newer_the_hook_and_the_command_say_to_install_again(machine, request, change):
    machine.offer("uv", TOOLS / "uv")
    machine.install()
    python = machine.home / ROOT / "env/bin/python"
    python.unlink()
    python.symlink_to("/gone" if change == "gone" else request.getfixturevalue("newest_python"))
    assert "Run install.sh again" in json.loads(machine.start_claude_code())["systemMessage"]
    told = machine.run("archive", "status", succeeds=False).stderr
    assert "Run install.sh again" in told and "Traceback" not in told
    machine.install()
    machine.check_main_job()


@slow
def test_the_hook_and_the_command_work_after_the_home_folder_is_renamed(machine):
    machine.offer("uv", TOOLS / "uv")
    machine.install()
    machine.home = machine.home.rename(machine.folder / "renamed")
    machine.environment |= {"HOME": str(machine.home), "PATH": f"{machine.home}/.local/bin:{machine.bin}"}
    machine.check_main_job()
    assert "another program" not in machine.install()


@slow
def test_an_installation_of_version_1_is_upgraded_with_nothing_lost(machine):
    found = subprocess.run(["git", "-C", CHECKOUT, "archive", VERSION_1], capture_output=True)
    if found.returncode:
        pytest.skip(f"git does not have commit {VERSION_1}")
    with tarfile.open(fileobj=io.BytesIO(found.stdout)) as tar:
        tar.extractall(machine.folder / "version 1", filter="data")
    machine.offer("uv", TOOLS / "uv")
    claude, config = machine.home / ".claude", machine.home / ".config/claude-code-archive"
    pinned, pruned, forgotten, lost, still_live = (
        Live(claude, "/work/shop").say(f"quokka number {number}", days_ago=9 - number) for number in range(5)
    )
    pinned.side("tool-results/big.txt", "long output")
    theirs = {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    (claude / "settings.json").write_text(json.dumps(theirs, indent=2))
    original = tree(claude)

    machine.run(machine.folder / "version 1/install.sh")
    machine.run("archive", "install", CLAUDE_CONFIG_DIR=str(machine.home / "work"))
    with (config / "config.toml").open("a") as file:
        file.write("exclude = ['/work/private']\n[rules]\nticket = 'ACME-[0-9]{6}'\n")
    machine.run("archive", "redact", "--value", "-", "--yes", stdin="the-wombats-own-word")
    machine.run("archive", "pin", pinned.id)
    machine.run("archive", "prune", pruned.id, "--older-than", "1d", "--yes")
    machine.run("archive", "forget", forgotten.id, "--yes")
    for each in (pinned, pruned, lost):
        each.sweep()
    archive = machine.home / ".local/share/claude-code-archive"
    (missing,) = archive.rglob(f"*{lost.id}*.age")
    missing.rename(machine.folder / "missing")
    snapshots = {path: path.read_bytes() for path in archive.rglob("*.age")}
    settings = {name: (config / name).read_bytes() for name in ("config.toml", "identity.txt", "recipients.txt")}

    assert "Run install.sh again" in machine.start_claude_code()  # as if dotfiles had brought the new line
    assert "upgrade them too" in machine.install()
    assert {path: path.read_bytes() for path in snapshots} == snapshots
    assert {name: (config / name).read_bytes() for name in settings} == settings
    ours = [{"hooks": [{"type": "command", "command": HOOK_LINE, "timeout": 10}]}]
    theirs["hooks"] |= {"SessionEnd": ours, "SessionStart": ours}
    assert json.loads((claude / "settings.json").read_text()) == theirs
    told = machine.run("archive", "status", succeeds=False).stdout  # only the old manifest knew of that snapshot
    assert "missing" in told and lost.id[:8] in told and "archive redact" in told
    (machine.folder / "missing").rename(missing)
    machine.run("archive", "verify")

    listed = {each["id"]: each["pinned"] for each in json.loads(machine.run("archive", "list", "--json").stdout)}
    assert listed == {pinned.id: True, lost.id: False, still_live.id: False}
    assert pinned.id[:8] in machine.run("archive", "search", "quokka").stdout
    machine.run("archive", "prune", "--undo")
    machine.run("archive", "restore", "--all")
    restored = tree(claude)
    assert [path for path in original if restored.get(path) != original[path]] == ["settings.json"]

    later = Live(claude, "/work/shop").say("the-wombats-own-word opens ACME-123456")
    Live(claude, "/work/private").say("not for the archive")
    machine.run("archive", "sync")
    later.sweep()
    machine.run("archive", "restore", later.id)
    assert later.path.read_text().count("[REDACTED:") == 2
    assert len(json.loads(machine.run("archive", "list", "--json").stdout)) == 5
    machine.check_main_job("work")


@slow
def test_another_program_named_archive_is_left_alone(machine):
    machine.offer("uv", TOOLS / "uv")
    other = machine.home / ".local/bin/archive"
    other.parent.mkdir(parents=True)
    other.write_text("mine")
    assert "another program" in machine.install()
    assert other.read_text() == "mine"
    machine.environment["PATH"] = str(machine.home / ROOT / "env/bin")
    machine.check_main_job()


@slow
def test_an_upgrade_that_was_killed_is_undone_by_the_next(machine):
    machine.offer("uv", TOOLS / "uv")
    machine.install()
    (machine.home / ROOT / "env").rename(machine.home / ROOT / "old")
    machine.change_source("pyproject.toml", "broken")
    machine.install(succeeds=False)
    machine.check_main_job()


@slow
def test_an_upgrade_to_the_newest_python_keeps_every_folders_hook_working(machine, newest_python):
    machine.install(CLAUDE_CONFIG_DIR=str(machine.home / "work"))
    machine.offer("python3", newest_python)
    machine.install()
    in_use = machine.run(machine.home / ROOT / "env/bin/python", "--version")
    assert in_use.stdout == machine.run(newest_python, "--version").stdout
    machine.check_main_job("work")
    machine.check_main_job()


@slow
@pytest.mark.parametrize("tool", [("uv", "tool"), ("pipx",)], ids=["uv", "pipx"])
def test_a_tool_installer_takes_a_git_url(machine, tool):
    machine.run(TOOLS / tool[0], *tool[1:], "install", machine.git_url())
    machine.run("archive", "install")
    machine.check_main_job()


@slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without root")
def test_the_script_needs_no_root():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        machine = Machine(Path(folder), cache=Path(folder))
        machine.offer("python3", "/usr/bin/python3")
        machine.user = NOBODY
        machine.own()
        machine.install()
        machine.check_main_job()


@slow
@pytest.mark.parametrize("platform", ["aarch64-apple-darwin", "x86_64-apple-darwin"])
@pytest.mark.parametrize("python", ["3.11", "3.15"])
def test_a_mac_has_to_compile_nothing(machine, platform, python):
    resolve = (TOOLS / "uv", "pip", "compile", "pyproject.toml", "--no-header", "--no-annotate")
    target = ("--python-platform", platform, "--python-version", python)
    chosen = machine.run(*resolve, *target, cwd=machine.source).stdout
    assert chosen == machine.run(*resolve, *target, "--only-binary", ":all:", cwd=machine.source).stdout


@slow
@pytest.mark.parametrize("resolution", ["lowest-direct", "highest"])
def test_the_suite_passes_on_the_oldest_libraries_and_on_the_newest_python(machine, request, resolution):
    python = request.getfixturevalue("newest_python") if resolution == "highest" else sys.executable
    source = machine.source
    shutil.copytree(CHECKOUT / "docs", source / "docs")
    install = (TOOLS / "uv", "pip", "install", "--editable")
    machine.run(TOOLS / "uv", "venv", "--python", python, cwd=source)
    machine.run(*install, ".", "--resolution", resolution, cwd=source)
    machine.run(*install, ".[test]", cwd=source)
    suite = ("-m", "pytest", "-q", "--numprocesses", "auto", "--ignore", "tests/test_packaging.py")
    machine.run(source / ".venv/bin/python", *suite, cwd=source, PATH=os.environ["PATH"])
