"""Nothing waits for ever, and nothing waits in silence."""

import os
import signal
import subprocess
import time

import pytest
from kit import PROGRAM

from archive.capture import time_limit
from archive.cli import options
from archive.snapshots import redacting
from archive.system.lock import lock
from archive.system.parallel import cores


def test_a_command_that_waits_for_the_lock_says_so(machine):
    with lock(machine.state / "write.lock"):
        process = subprocess.Popen(
            [PROGRAM, "sync"], env=machine.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        assert b"Waiting for another run" in process.stderr.readline()
    process.communicate()
    assert process.returncode == 0


def test_capture_goes_on_while_an_import_waits_for_its_passphrase(machine):
    live = machine.session()
    machine.run("sync")
    machine.run("export", live.id, "-o", "move.bundle", env={"CLAUDE_ARCHIVE_PASSPHRASE": "correct horse"})
    meanwhile = machine.session()

    def answer_after_a_sync():
        def answer(_question):
            subprocess.run([PROGRAM, "sync"], check=True, timeout=60)
            return "correct horse"

        options.is_interactive, options.ask_secret = lambda: True, answer

    machine.run("import", "move.bundle", before=answer_after_a_sync)
    assert machine.snapshots(meanwhile)


def spin():
    while True:
        time.process_time()


@pytest.mark.parametrize("fault", [spin, lambda: os.kill(os.getpid(), signal.SIGKILL)], ids=["spins", "is killed"])
def test_one_bad_session_fails_alone(machine, fault):
    good = {machine.session(f"fine {number}").id for number in range(150)}
    bad = machine.session("poison " * 100)

    def fail_on_poison():
        scan, time_limit.SECONDS = redacting.scan, 1

        def poisoned(redactor, files, **options):
            if b"poison" in b"".join(next(iter(files.values()))):
                fault()
            return scan(redactor, files, **options)

        redacting.scan = poisoned

    if fault is not spin and cores() < 2:
        pytest.skip("needs two cores")
    assert bad.id in machine.run("sync", status=1, before=fail_on_poison).err
    assert set(machine.ids()) == good


def test_unfinished_files_of_a_machine_whose_id_has_only_digits_are_left_alone(machine):
    def die_before_publishing():
        from archive.snapshots import pack
        from archive.store.keys import Keys

        digest = Keys.digest
        Keys.digest = lambda keys, text: bytes([0x12, 0x34, 0x56, 0x78]) if text == "machine" else digest(keys, text)
        pack.commit = lambda *_: os._exit(1)

    machine.session()
    machine.run("sync", before=die_before_publishing, status=1)
    (unfinished,) = machine.archive.glob(".tmp-*12345678*")
    machine.run("sync")
    assert unfinished.exists()
