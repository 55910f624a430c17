import os
import tarfile
from importlib import import_module
from pathlib import Path

import pytest
import zstandard
from hypothesis import HealthCheck, settings
from kit import Machine

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=20_000)


settings.load_profile(os.environ.get("FUZZ", "quick"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets a home of its own, and inherits nothing that leads to the real one."""
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC_", "XDG_", "RCLONE_")):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / ".local/share"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ".local/state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    return home


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no outside data in ../shared")
    return folder


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    """Real transcripts, laid out as Claude Code's folder. Not to be changed."""

    folder = tmp_path_factory.mktemp("corpus")
    with (
        zstandard.open(shared / "corpus/corpus.tar.zst") as packed,
        tarfile.open(fileobj=packed, mode="r|") as tar,
    ):
        tar.extractall(folder, filter="data")
    return folder


@pytest.fixture
def fresh(home):
    """A machine on which nothing is installed yet."""

    machine = Machine(home)
    yield machine
    machine.wait_for_workers()


@pytest.fixture
def machine(fresh):
    fresh.run("install")
    return fresh


@pytest.fixture
def two(machine):
    sessions = machine.session(days_ago=99), machine.session("quokka")
    machine.run("sync")
    return sessions


@pytest.fixture
def live(machine):
    """An archived session with a large output and a plan."""
    live = machine.session("the quokka conversation").say("more", slug="p")
    live.side("tool-results/big.txt", "long output")
    live.side("plans/p.md", "# Plan")
    machine.run("sync")
    return live


@pytest.fixture
def sandbox(shared, monkeypatch):
    """Makes scratch folders in which the real Claude Code runs against a mock API."""
    if not (program := os.environ.get("ARCHIVE_TEST_CLIENT")):
        pytest.skip("no Claude Code in ARCHIVE_TEST_CLIENT")
    monkeypatch.syspath_prepend(shared / "real-client")
    return lambda root: import_module("claude_harness").Sandbox(Path(program), root)
