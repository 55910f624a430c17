"""What lies on a disk, read with none of our code, and how far a test goes."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import tarfile
from functools import cache

import pyrage
import pytest
import zstandard
from kit import DAY, Machine, tree

LONG = os.environ.get("FUZZ") == "long"


WORD = re.compile(rb"word_[a-z0-9_]+")  # each turn and side file in these tests says one that no other does


SECRET = "zebra-" + "lantern-quince"  # no rule knows it


SNAPSHOTS = "[0-9]*/*/*/*.age"


needs_rclone = pytest.mark.skipif(not shutil.which("rclone"), reason="needs rclone")


def words(*contents):
    return {word.decode() for data in contents for word in WORD.findall(data)}


def is_whole(snapshot):
    return f"-{hashlib.sha256(snapshot.read_bytes()).hexdigest()[:16]}." in snapshot.name


def key_of(machine):
    return (machine.config / "identity.txt").read_text().split()[-1]


@cache
def _opened(encrypted, key):
    packed = pyrage.decrypt(encrypted, [pyrage.x25519.Identity.from_str(key)])
    with tarfile.open(fileobj=zstandard.open(io.BytesIO(packed)), mode="r|") as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def contents(snapshots, key):
    """Every file in those of the snapshots that are whole."""
    return [data for each in snapshots if is_whole(each) for data in _opened(each.read_bytes(), key).values()]


def twin(first, home, **variables):
    """A second machine with the first one's key, on the same folder unless the variables name another."""
    second = Machine(home, **{"CLAUDE_ARCHIVE_DIR": first.archive} | variables)
    second.run("install", "--identity", first.config / "identity.txt")
    return second


def run_on_its_clock(machine, *arguments, **options):
    """A snapshot's age is its file's, so those that the command writes get the machine's time."""
    before = {each.name for each in machine.archive.rglob("*.age")}
    result = machine.run(*arguments, **options)
    for snapshot in machine.snapshots():
        if snapshot.name not in before:
            os.utime(snapshot, (snapshot.stat().st_mtime + machine.days_ahead * DAY,) * 2)
    return result


def flip(file, at=-1):
    data = bytearray(file.read_bytes())
    data[at] ^= 1
    file.write_bytes(data)


PASSWORD = "Tr0ub4dor" + "&horse-91"


def held(machine, folder=None):
    return b"".join(contents((folder or machine.archive).glob(SNAPSHOTS), key_of(machine)))


class SyncTool:
    """Carries changes between two machines' folders when it is told to, as Dropbox does in its own time."""

    def __init__(self, first):
        folder = shutil.copytree(first.archive, first.home.with_name("dropbox"))
        self.second = twin(first, first.home.with_name("second"), CLAUDE_ARCHIVE_DIR=folder)
        self._folders, self._agreed = (first.archive, folder), set(tree(folder))

    def carry(self, *kinds):
        """Of the kinds "marks", "snapshots" and "deletions"; all of them if none is named."""
        for source, target in (self._folders, self._folders[::-1]):
            here = set(tree(source))
            for name in here - self._agreed:
                if not kinds or ("marks" if name.startswith("marks/") else "snapshots") in kinds:
                    (target / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(source / name, target / name)
                    self._agreed.add(name)
            for name in self._agreed - here if not kinds or "deletions" in kinds else ():
                (target / name).unlink(missing_ok=True)
                self._agreed.remove(name)


def redact(machine, status=0):
    return machine.run("redact", "--value", "-", "--yes", stdin=SECRET.encode(), status=status)


def partner(first, remote, name="partner"):
    """A second machine with an archive folder of its own, which uses the same mirror."""
    second = Machine(first.home.with_name(name))
    second.run("install", "--from", remote, "--identity", first.config / "identity.txt")
    return second


def in_trash(machine):
    return words(held(machine, machine.archive / "trash"))


LOCKED = {"CLAUDE_ARCHIVE_IDENTITY_COMMAND": "false"}


def intercepting(verb, action):
    """A `before` that calls `action(command, run)` in place of each such rclone command."""

    def arrange():
        run = subprocess.run
        subprocess.run = lambda command, **named: (
            action(command, lambda: run(command, **named)) if command[1] == verb else run(command, **named)
        )

    return arrange


def refusing(command, _run=None):
    return subprocess.CompletedProcess(command, 1, b"", b"no space left on device")
