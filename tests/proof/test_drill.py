"""The recovery drill: a home is lost, and a new one has nothing but the key sheet and the remote."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from kit import Machine, tree
from proof.evidence import needs_rclone

from archive.redact.markers import MARKER

pytestmark = needs_rclone


@pytest.fixture
def remote(tmp_path):
    """The variables that set up the remote `offsite`: a real server on loopback. It is S3 from rclone 1.65 on."""
    (tmp_path / "served/bucket").mkdir(parents=True)
    name, password, log = os.urandom(8).hex(), os.urandom(8).hex(), tmp_path / "server.log"
    has_s3 = b"serve s3" in subprocess.run(["rclone", "serve", "s3", "--help"], capture_output=True).stdout
    protocol = ["s3", "--auth-key", f"{name},{password}"] if has_s3 else ["webdav"]
    command = ["rclone", "serve", *protocol, tmp_path / "served", "--addr", "127.0.0.1:0"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
        try:
            deadline = time.monotonic() + 60
            while not (address := re.search(r"http://127\.0\.0\.1:\d+/", log.read_text())):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            s3 = {"TYPE": "s3", "PROVIDER": "Rclone", "ENDPOINT": address[0]}
            s3 |= {"ACCESS_KEY_ID": name, "SECRET_ACCESS_KEY": password}
            settings = s3 if has_s3 else {"TYPE": "webdav", "URL": address[0]}
            yield {f"RCLONE_CONFIG_OFFSITE_{setting}": value for setting, value in settings.items()}
        finally:
            server.terminate()


def fill(machine, request):
    if (request.config.rootpath.parent / "shared").is_dir():
        shutil.copytree(request.getfixturevalue("corpus") / "projects", machine.claude / "projects")
    for number in range(10):
        live = machine.session(f"session {number}", project=f"/work/project{number % 3}", days_ago=number * 40)
        live.side("tool-results/out.txt", f"output {number}")
        live.side("file-history/0123456789abcdef@v1", f"source {number}")
        machine.note(f"note {number}", f"topic-{number}.md", project=live.project)


def is_but_for_markers(original, restored):
    """Whether it is the original, with markers in place of some stretches of its lines."""
    for theirs, ours in zip(original.split(b"\n"), restored.split(b"\n"), strict=True):
        if theirs != ours:
            pieces = MARKER.sub(b"\n", ours).split(b"\n")
            if len(pieces) == 1 or not re.fullmatch(b".+?".join(map(re.escape, pieces)), theirs):
                return False
    return True


def lose(machine):
    """Mirror the machine's archive and delete its home. Returns the key sheet."""
    machine.run("install")
    machine.run("mirror", "offsite:bucket/claude")
    sheet = machine.run("key", "backup").out
    shutil.rmtree(machine.home)
    return sheet


def follow_the_sheet(new, sheet):
    install, restore = re.findall(r"(?:\./install\.sh|archive restore) .*", sheet)
    (new.home / "key.txt").write_text(sheet)
    new.run("install", *shlex.split(install)[1:])  # which is what install.sh ends with
    new.run(*shlex.split(restore)[1:])


def test_a_new_home_restores_every_session_and_note_from_the_sheet_and_the_remote(home, remote, request):
    lost, new = Machine(home, **remote), Machine(home.with_name("new"), **remote)
    fill(lost, request)
    originals = lost.live_files()
    follow_the_sheet(new, lose(lost))

    restored = {
        f"{top}/{path}": data for top in ("projects", "file-history") for path, data in tree(new.claude / top).items()
    }
    assert restored.keys() == originals.keys()
    assert [path for path in originals if not is_but_for_markers(originals[path], restored[path])] == []
    assert set(new.ids()) == {Path(path).stem for path in originals if path.endswith(".jsonl") and path.count("/") == 2}
    new.run("verify")
    new.run("status")


def test_the_real_client_is_given_the_restored_memory_and_resumes_a_session(sandbox, remote, tmp_path):
    box = sandbox(tmp_path / "box")
    lost = Machine(box.home, CLAUDE_CONFIG_DIR=box.config, **remote)
    lost.claude = box.config
    first = box.run("Remember the quokka.")
    lost.note("- The deploy day is Thursday.", project=str(box.project))
    (box.config / "CLAUDE.md").write_text("Always answer in rhyme.")
    sheet = lose(lost)
    shutil.rmtree(tmp_path / "box")

    box = sandbox(tmp_path / "box")
    assert "Thursday" not in json.dumps(box.run("hello").requests)
    follow_the_sheet(new := Machine(box.home, CLAUDE_CONFIG_DIR=box.config, **remote), sheet)
    sent = json.dumps(box.run("hello again").requests)
    assert "The deploy day is Thursday." in sent and "Always answer in rhyme." in sent
    assert "Remember the quokka." in json.dumps(box.run("go on", resume=first.session_id).messages)
    new.wait_for_workers()
    # A start of `claude -p` shows no warning, so it must not count as having told the user.
    assert list(new.state.glob("startup-*")) and not (new.state / "interactive-startup").exists()
