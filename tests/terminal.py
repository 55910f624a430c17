"""Run the program on a terminal of its own."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios

from kit import PROGRAM

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def on_a_terminal(machine, *arguments, answers=(), columns=80, **variables):
    """Returns the status and the screen. Each answer is what to wait for, and what to type then."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    env = machine.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"} | variables
    start = f"import os, sys; os.login_tty({theirs}); os.execv(sys.argv[1], sys.argv[1:])"
    process = subprocess.Popen([sys.executable, "-c", start, PROGRAM, *arguments], env=env, pass_fds=[theirs])
    os.close(theirs)
    screen, seen, waiting = b"", 0, list(answers)
    try:
        while select.select([ours], [], [], 60)[0] and (chunk := os.read(ours, 1 << 16)):
            screen += chunk
            if waiting and waiting[0][0].encode() in screen[seen:]:
                seen = len(screen)
                os.write(ours, waiting.pop(0)[1].encode())
    except OSError:  # Linux ends a terminal so
        pass
    os.close(ours)
    return process.wait(60), screen.decode().replace("\r\n", "\n")
