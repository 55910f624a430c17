"""Shows long output through the user's pager, by a pipe. Click's pager can fall back to a plaintext temporary file."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain


def page(pieces: Iterable[str]) -> None:
    """Output that fits on the screen, or that does not go to a terminal, is printed directly."""
    pieces, start = iter(pieces), list[str]()
    command = os.environ.get("PAGER", "less").strip()
    if sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and command and _exists(command):
        import shutil

        room = shutil.get_terminal_size().lines - 1
        for piece in pieces:
            start.append(piece)
            if (room := room - max(piece.count("\n"), len(piece) // 400)) < 0:
                _pipe(command, chain(start, pieces))
                return
    sys.stdout.writelines(chain(start, pieces))


def _exists(command: str) -> bool:
    """A command that starts with a quote or a variable is left to the shell."""
    import shutil

    program = command.split()[0]
    return bool(shutil.which(program)) or not set(program).isdisjoint("\"'$=~\\")


def _pipe(command: str, pieces: Iterable[str]) -> None:
    import subprocess

    variables = os.environ | {"LESS": os.environ.get("LESS", "-FX") + " -R"}  # as git does, and with colours
    sys.stdout.flush()
    pager = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=variables, text=True, errors="replace")
    assert pager.stdin
    try:
        with suppress(BrokenPipeError), pager.stdin:  # the user has quit the pager
            pager.stdin.writelines(pieces)
    finally:
        while pager.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl-C is meant for the pager, which still has the terminal
                pager.wait()
