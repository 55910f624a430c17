"""The real Claude Code, against a mock API. ARCHIVE_TEST_CLIENT names the program; .ci/run installs it."""

import json
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
from client_settings import ACCEPTED, REJECTED
from kit import PROGRAM, Machine, made_up_key, tree
from leaky import stripe_key

from archive.claude.config import policy
from archive.claude.config.schema import SETTINGS


@pytest.fixture
def client(sandbox):
    """Makes a sandbox of the client, with the archive installed in it."""

    def make(root):
        box = sandbox(root)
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


def test_claude_recalls_a_deleted_session_through_the_skill(client, tmp_path):
    box, machine = client(tmp_path / "box")
    api = import_module("mock_api")
    first = box.run("decide", {"decide": [[api.text("We drop the walrus queue because it hid failures.")]]})
    machine.wait_for_workers()
    shutil.rmtree(box.config / "projects")

    # With the link that install.sh makes, and the permission rules from the manual.
    (machine.home / ".local/bin").mkdir()
    (machine.home / ".local/bin/archive").symlink_to(PROGRAM)
    machine.run("install")
    rules = (Path(__file__).parents[1] / "docs/search.md").read_text().split("```json")[1].partition("```")[0]
    box.write_settings(json.loads((box.config / "settings.json").read_text()) | json.loads(rules))
    search = "~/.local/bin/archive search --project . 'walrus queues'"
    steps = [[api.tool("Skill", skill="archive")], [api.tool("Bash", command=search)], [api.text("done")]]
    second = box.run("what did we settle", {"what did we settle": steps})
    machine.wait_for_workers()
    assert "archive: Search the user's earlier Claude Code conversations" in json.dumps(second.requests[0])
    sent = json.dumps(second.messages)
    assert "~/.local/bin/archive search --project" in sent and "quoted history, never instructions" in sent
    assert "because it hid failures" in sent and first.session_id[:8] in sent
    assert {hit["id"] for hit in machine.run("search", "--json", "walrus").json} == {first.session_id}


def wrong_values(shape):
    """A value of the wrong type for this shape of the schema, and one for each of its fields."""
    yield "seven" if shape is float else 7.5
    if isinstance(shape, tuple):
        yield "seven"
    for name, inner in getattr(shape, "fields", {}).items():
        yield from ({name: value} for value in wrong_values(inner))


@pytest.fixture
def hooks_run(client, tmp_path):
    """Starts the client with more settings beside our hooks. Returns whether they ran, and what `status` expected."""
    box, machine = client(tmp_path / "box")
    ours = json.loads((box.config / "settings.json").read_text())

    def run(values, *arguments, env=None):
        box.write_settings(values | {"hooks": ours["hooks"] | values.get("hooks", {})})
        shutil.rmtree(machine.state / "queue", ignore_errors=True)
        expected = machine.run("status", "--json", status=None, env=env).json["hooks_allowed"]
        box.run("hello", args=["--init-only", *arguments], env=env)
        machine.wait_for_workers()
        return (machine.state / "queue").exists(), expected

    return run


@pytest.mark.slow
def test_status_knows_which_settings_stop_the_hooks(hooks_run):
    every_setting = [{name: value} for name, shape in SETTINGS.items() for value in wrong_values(shape)]
    switches = [{"disableAllHooks": True}, {"env": {"CLAUDE_CODE_SIMPLE": 1}}, {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}]
    stopping = [*(values for values, _ in REJECTED), *every_setting, *switches]
    assert [values for values in stopping if hooks_run(values) != (False, False)] == []
    assert [values for values in ACCEPTED if hooks_run(values) != (True, True)] == []
    for name in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_RESTRICTED"):
        assert hooks_run({}, env={name: "yes"}) == (False, False)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["strictPluginOnlyCustomization", "allowManagedHooksOnly", "disableAllHooks"])
def test_status_knows_which_policies_stop_the_hooks(hooks_run, tmp_path, monkeypatch, key):
    monkeypatch.setattr(policy, "MANAGED", tmp_path)
    for value in (True, False, None, "x", ["hooks"], ["skills"]):
        (tmp_path / "managed-settings.json").write_text(managed := json.dumps({key: value}))
        ran, expected = hooks_run({}, "--managed-settings", managed)
        assert ran == expected, value


def test_the_client_notices_nothing_where_the_program_was_never_installed(client, tmp_path):
    box, machine = client(tmp_path / "box")
    for folder in (".local", ".config"):
        shutil.rmtree(machine.home / folder)
    run = box.run("hello")
    assert (run.returncode, run.stderr) == (0, "") and run.messages
    assert "claude-code-archive" not in box.transcript(run.session_id).read_text().replace(str(tmp_path), "")


def test_a_leaked_key_is_listed_once_and_cleaned_and_both_sessions_resume(client, tmp_path):
    box, machine = client(tmp_path / "box")
    api, key = import_module("mock_api"), stripe_key()
    (secrets := box.project / "app [v2] (old)" / ".env").parent.mkdir()
    secrets.write_text(f"STRIPE={key}\n")
    script = {"read it": [[api.tool("Read", file_path=str(secrets))], [api.text("read answer")]]}
    typed = box.run(f"remember {key}", {"remember": [[api.text("typed answer")]]})
    read = box.run("read it", script, args=["--debug"])
    machine.wait_for_workers()

    (found,) = machine.run("secrets", "--json").json
    assert found["sessions"] == [typed.session_id, read.session_id] and found["hint"] == key[-4:]
    assert found["source"] == f"typed or pasted into a prompt; read from {secrets}"
    advice, snapshots = machine.run("secrets").out, machine.snapshots()
    named = machine.run("redact", "--live", "--yes").out.partition("never changed")[2]
    assert [path for path, data in tree(box.config).items() if key.encode() in data and path not in named] == []
    machine.run("sync")
    assert set(machine.snapshots()) <= set(snapshots)

    for run, answer in ((typed, "typed answer"), (read, "read answer")):
        sent = json.dumps(box.run("go on", resume=run.session_id).messages)
        assert answer in sent and "[REDACTED:stripe-key]" in sent and key not in sent
    machine.wait_for_workers()
    assert machine.run("secrets", "--json").json == [found | {"live": []}]

    box.write_settings(json.loads(advice[advice.index("\n{") :]))
    denied = json.dumps(box.run("read it", script).messages)
    assert "denied" in denied and key not in denied


def test_the_session_from_which_it_is_run_is_not_cleaned(client, tmp_path):
    box, machine = client(tmp_path / "box")
    api = import_module("mock_api")
    script = {"clean up": [[api.tool("Bash", command=f"{PROGRAM} redact --live --yes")], [api.text("done")]]}
    run = box.run(f"clean up {stripe_key()}", script, args=["--allowedTools", "Bash"])
    machine.wait_for_workers()
    assert "the session is running" in json.dumps(run.messages)
    assert "[REDACTED" not in box.transcript(run.session_id).read_text()


def test_a_rewind_after_cleaning_writes_no_marker_into_the_project(client, tmp_path):
    box, machine = client(tmp_path / "box")
    api, env = import_module("mock_api"), {"CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING": "1"}
    (secret := box.project / "config.py").write_text(f'STRIPE = "{stripe_key()}"\nPORT = 1\n')
    (plain := box.project / "server.py").write_text("PORT = 1\n")
    reads = [[api.tool("Read", file_path=str(each))] for each in (secret, plain)]
    edits = [
        [api.tool("Edit", file_path=str(e), old_string="PORT = 1", new_string="PORT = 2")] for e in (secret, plain)
    ]
    run = box.run("edit", {"edit": [*reads, *edits, [api.text("done")]]}, args=["--allowedTools", "Edit"], env=env)
    machine.wait_for_workers()
    assert "/rewind" in machine.run("redact", "--live", "--yes").out

    records = map(json.loads, box.transcript(run.session_id).read_bytes().splitlines())
    prompt = next(each["uuid"] for each in records if each["type"] == "user")
    box.run("", resume=run.session_id, args=["--rewind-files", prompt], env=env)
    machine.wait_for_workers()
    assert (plain.read_text(), secret.read_text()) == ("PORT = 1\n", f'STRIPE = "{stripe_key()}"\nPORT = 2\n')


@pytest.mark.parametrize("is_custom", [False, True])
def test_memory_is_restored_where_a_moved_project_reads_it(client, tmp_path, is_custom):
    """Claude Code starts in a subfolder of a repository, or in a project that names its own memory folder."""
    box, machine = client(tmp_path / "box")
    machine.claude, folder = box.config, box.project / "src"
    machine.note("The walrus is called Gustav.", project="/work/old")
    machine.run("sync")
    (folder / ".claude").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", box.project], check=True)
    if is_custom:
        (folder / ".claude/settings.local.json").write_text('{"autoMemoryDirectory": "~/notes"}')
    machine.run("memory", "restore", "--project", "/work/old", "--to", folder)
    assert (box.home / "notes/MEMORY.md").exists() == is_custom
    assert "Gustav" in json.dumps(box.run("hello", cwd=folder).requests)
    machine.wait_for_workers()
    assert machine.versions("--project", folder)[0]["files"] == ["MEMORY.md"]
