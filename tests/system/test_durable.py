import os
import subprocess

from archive.system import durable


def test_a_write_removes_what_a_killed_one_left_and_spares_one_that_is_under_way(tmp_path):
    with subprocess.Popen(["true"]) as ended:
        pass
    (folder := tmp_path / "folder").mkdir()
    left, running = (folder / f".tmp-{pid}-{'0' * 16}" for pid in (ended.pid, os.getpid()))
    left.touch(), running.touch()
    durable.write_file(folder / "file", b"whole")
    assert set(folder.iterdir()) == {running, folder / "file"}
