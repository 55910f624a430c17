"""The real Claude Code, against a mock API. ARCHIVE_TEST_CLIENT names the program; .ci/run installs it."""

import json
import os
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from kit import Machine, made_up_key


@pytest.fixture
def client(shared, monkeypatch):
    """Makes a sandbox of the client, with the archive installed in it."""
    if not (program := os.environ.get("ARCHIVE_TEST_CLIENT")):
        pytest.skip("no Claude Code in ARCHIVE_TEST_CLIENT")
    monkeypatch.syspath_prepend(shared / "real-client")

    def make(root):
        box = import_module("claude_harness").Sandbox(Path(program), root)
        machine = Machine(box.home, CLAUDE_CONFIG_DIR=box.config)
        machine.run("install")
        return box, machine

    return make


def test_a_session_is_archived_by_its_own_end_and_resumes_with_a_marker(client, tmp_path):
    box, machine = client(tmp_path / "box")
    api = import_module("mock_api")
    (box.project / ".env").write_text(f"UPSTREAM={made_up_key()}\n")
    script = {"read it": [[api.thinking("hm"), api.tool("Bash", command="cat .env")], [api.text("first answer")]]}
    first = box.run("read it", script, args=["--allowedTools", "Bash"])
    assert made_up_key() in json.dumps(first.messages) and first.stderr == ""
    machine.wait_for_workers()
    shutil.rmtree(box.config / "projects")

    machine.run("restore", first.session_id)
    sent = json.dumps(box.run("go on", resume=first.session_id).messages)
    machine.wait_for_workers()
    assert "first answer" in sent and "UPSTREAM=[REDACTED:" in sent
    assert made_up_key() not in sent and "claude-code-archive" not in sent
    assert made_up_key().encode() not in machine.stored()


def test_a_session_moved_by_bundle_resumes_in_another_home_and_folder(client, tmp_path):
    (box, machine), (new_box, new_machine) = client(tmp_path / "old"), client(tmp_path / "new")
    api = import_module("mock_api")
    script = {"count": [[api.tool("Bash", command="seq 1 40000")], [api.text("first answer")]]}
    first = box.run("count", script, args=["--allowedTools", "Bash"])
    machine.wait_for_workers()
    key = new_machine.run("key", "show").out
    machine.run("export", first.session_id, "--format", "bundle", "--recipient", key, "-o", tmp_path / "moved")
    new_machine.run("import", tmp_path / "moved")
    new_machine.run("restore", first.session_id, "--to", new_box.project)

    sent = json.dumps(new_box.run("go on", resume=first.session_id).messages)
    new_machine.wait_for_workers()
    (output,) = new_box.config.glob("projects/*/*/tool-results/*")
    assert "first answer" in sent and str(output) in sent
