import json
import os
import subprocess
import sys

import pytest

from archive.claude.files.running import running_sessions
from archive.system import processes


def running(folder, **fields):
    (folder / "sessions").mkdir(exist_ok=True)
    (folder / "sessions/1.json").write_text(json.dumps({"pid": os.getpid(), "sessionId": "one"} | fields))
    return running_sessions(folder) == {"one"}


def ended_process():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def test_a_session_runs_for_as_long_as_its_process(tmp_path):
    assert running_sessions(tmp_path) == set()
    assert running(tmp_path) and running(tmp_path, procStart="Mon Aug 17 05:43:19 2026")
    assert not running(tmp_path, pid=ended_process())


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_reused_process_id_does_not_count_and_one_in_a_container_does(tmp_path):
    assert running(tmp_path, procStart=processes.start_ticks(os.getpid()), pidDomain=f"linux:x:{processes.namespace()}")
    assert not running(tmp_path, procStart="1")
    assert running(tmp_path, pid=ended_process(), pidDomain="linux:x:pid:[1]")


@pytest.mark.parametrize("pid", [0, -1, 2**40, "7", None])
def test_a_broken_file_is_ignored(tmp_path, pid):
    assert not running(tmp_path, pid=pid)
