import os
import pty
import select
import subprocess
import sys
import termios
import time

import pytest
from kit import PROGRAM, tree


def is_running(process):
    return subprocess.check_output(["ps", "-o", "stat=", "-p", str(process.pid)]).startswith(b"R")


def answer(machine, *exchanges, arguments=("key", "passphrase")):
    """Run a command on a terminal, and type each answer as soon as its question appears.

    Returns the exit status, the screen, and whether the terminal echoes again afterwards.
    """
    ours, theirs = pty.openpty()
    # Tests that run in the background inherit an ignored SIGINT.
    start = "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    start += f"os.login_tty({theirs}); os.execv(sys.argv[1], sys.argv[1:])"
    command, screen = [sys.executable, "-c", start, PROGRAM, *arguments], b""
    with subprocess.Popen(command, env=machine.env, pass_fds=[theirs]) as process:
        try:
            for question, typed in exchanges:
                seen = len(screen)
                while question not in screen[seen:]:
                    assert select.select([ours], [], [], 60)[0], screen
                    screen += os.read(ours, 1 << 16)
                # Python misses a Ctrl-C in the microseconds between showing a question and waiting for the answer.
                while b"\x03" in typed and is_running(process):
                    time.sleep(0.01)
                os.write(ours, typed)
            while select.select([ours], [], [], 0.05)[0] and (chunk := os.read(ours, 1 << 16)):
                screen += chunk
            status = process.wait(60)
            while select.select([ours], [], [], 0)[0] and (chunk := os.read(ours, 1 << 16)):
                screen += chunk
            return status, screen, bool(termios.tcgetattr(ours)[3] & termios.ECHO)
        finally:
            process.kill()
            os.close(ours), os.close(theirs)


@pytest.mark.parametrize(("typed", "expected"), [(b"ses\x03", 130), (b"\x04", 130), (b"s\xe9same\n", 2)])
def test_a_cancelled_or_unreadable_answer_changes_nothing_and_restores_the_terminal(machine, typed, expected):
    before = tree(machine.config)
    status, screen, echoes = answer(machine, (b"Choose", b"sesame\n"), (b"Repeat", typed))
    assert (status, echoes, tree(machine.config)) == (expected, True, before)
    assert b"Traceback" not in screen and b"sesame" not in screen


def test_an_empty_or_mistyped_passphrase_is_asked_for_again(machine):
    mistakes = [(b"Choose", b"\n"), (b"Choose", b"sesame\n"), (b"Repeat", b"sesamy\n")]
    status, screen, echoes = answer(
        machine, *mistakes, (b"Choose", "sésame\n".encode()), (b"Repeat", "sésame\n".encode())
    )
    assert (status, echoes) == (0, True) and b"do not match" in screen and b"same" not in screen
    machine.run("key", "backup", env={"CLAUDE_ARCHIVE_PASSPHRASE": "sésame"})


def test_a_wrong_passphrase_is_asked_for_again_twice(machine):
    phrase, bundle = {"CLAUDE_ARCHIVE_PASSPHRASE": "sesame"}, str(machine.home / "move.bundle")
    live = machine.session()
    machine.run("sync")
    machine.run("export", live.id, "--format", "bundle", "-o", bundle, env=phrase)
    first, wrong, right = (b"Passphrase of", b"barley\n"), (b"Try again: ", b"oats\n"), (b"Try again: ", b"sesame\n")
    assert answer(machine, first, right, arguments=("import", bundle))[0] == 0
    machine.run("key", "passphrase", env=phrase)
    status, screen, _ = answer(machine, first, wrong, right, arguments=("list",))
    assert status == 0 and live.id[:8].encode() in screen
    status, screen, _ = answer(machine, first, wrong, wrong, arguments=("list",))
    assert status == 1 and b"does not open" in screen
