"""Every step by which a command changes the disk: written down, and made to fail on request."""

import builtins
import errno
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from typing import NamedTuple

from archive.store.age import passphrase

# The process dies; one step fails; from one step on, none finds room.
KILL, ERROR, FULL = FAULTS = "kill", "error", "full"
NEED_ROOM = ("create", "write", "mkdir", "commit")


class Step(NamedTuple):
    verb: str
    path: str = ""
    target: str = ""


class Steps:
    """Give `arrange` to `Machine.run` as its `before`."""

    def __init__(self, fault=None, at=None):
        self._fault, self._at, self._count = fault, at, 0
        self._record = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by `taken`)
        self._paths = {}

    def taken(self):
        with self._record as record:
            record.seek(0)
            return [Step(*json.loads(line)) for line in record.read().splitlines()]

    def _take(self, verb, *paths):
        self._record.write(json.dumps([verb, *map(str, paths)]).encode() + b"\n")
        number, self._count = self._count, self._count + 1
        if self._fault == KILL and number == self._at:
            os.kill(os.getpid(), signal.SIGKILL)
        if (self._fault == ERROR and number == self._at) or (
            self._fault == FULL and number >= self._at and verb in NEED_ROOM
        ):
            code = errno.ENOSPC if verb in NEED_ROOM else errno.EIO
            raise OSError(code, os.strerror(code))

    def arrange(self):
        passphrase.WORK_FACTOR = 1
        self._watch_files()
        self._watch_commits()
        self._watch_programs()
        sys.addaudithook(self._audit)

    def _audit(self, event, arguments):
        path = arguments[0] if arguments else None
        if event == "open" and not isinstance(path, int):
            if arguments[2] & os.O_CREAT and not os.path.exists(path):
                self._take("create", path)
            elif arguments[2] & (os.O_WRONLY | os.O_RDWR) and os.path.isfile(path):
                self._take("reopen", path)
        elif event == "os.rename":
            self._take("rename", *arguments[:2])
        elif event == "os.mkdir" or (event == "os.remove" and (arguments[1] != -1 or os.path.lexists(path))):
            self._take(event.removeprefix("os."), path)

    def _watch_files(self):
        take, paths, os_open, builtin_open = self._take, self._paths, os.open, open

        class Torn(io.FileIO):
            def write(self, data):
                """A fault comes in the middle."""
                half = super().write(data[: len(data) // 2])
                take("write", paths[self.fileno()])
                return half + super().write(data[half:])

        def open_descriptor(path, *more, **named):
            paths[descriptor := os_open(path, *more, **named)] = path
            return descriptor

        def fsync(descriptor):
            take("sync", paths[descriptor])  # the real one would only make the tests slow

        def open_file(file, mode="r", *more, **named):
            if mode != "wb":
                return builtin_open(file, mode, *more, **named)
            raw = Torn(file, "w")
            paths[raw.fileno()] = paths[file] if isinstance(file, int) else file
            return io.BufferedWriter(raw)

        os.open, os.fsync, builtins.open = open_descriptor, fsync, open_file

    def _watch_commits(self):
        take, connect = self._take, sqlite3.connect

        class Connection(sqlite3.Connection):
            def __exit__(self, *exception):
                try:
                    take("commit")
                except OSError:
                    self.rollback()
                    error = sqlite3.OperationalError("database or disk is full")
                    error.sqlite_errorname = "SQLITE_FULL"
                    raise error from None
                return super().__exit__(*exception)

        sqlite3.connect = lambda *arguments, **named: connect(*arguments, **named, factory=Connection)

    def _watch_programs(self):
        run = subprocess.run

        def run_program(command, **named):
            try:
                self._take("run", command[1])
            except OSError as error:
                return subprocess.CompletedProcess(command, 1, b"", str(error).encode())
            return run(command, **named)

        subprocess.run = run_program
