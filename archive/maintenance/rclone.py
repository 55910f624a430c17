"""The files of a remote, reached through the `rclone` program. Version 1.60 is the oldest that is known to work."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from archive.errors import ArchiveError
from archive.render.terminal_text import one_line

_NOT_FOUND = (3, 4)  # rclone's exit statuses for a missing folder and a missing file
_TIME_LIMITS = ("--contimeout=20s", "--timeout=2m", "--retries=1", "--low-level-retries=3", "--ask-password=false")
_LARGEST_READ = 1 << 20

# Cron and desktop programs start with a PATH that has none of these.
_USUAL_FOLDERS = (
    "/usr/local/bin", "/opt/homebrew/bin", "/opt/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/snap/bin",
    "/run/current-system/sw/bin", "~/.nix-profile/bin", "~/.local/bin", "~/bin", "~/go/bin",
)  # fmt: skip

# Every flag of rclone has a variable, and most change what it prints or which files it touches. Apart from those
# of the backends, these are the ones that only say how to reach a remote.
_CONNECTION_VARIABLES = re.compile(
    r"RCLONE_(CONFIG(_.*)?|PASSWORD_COMMAND|CA_CERT|CLIENT_(CERT|KEY|PASS)|NO_CHECK_CERTIFICATE|USE_COOKIES|BIND|DSCP"
    r"|HEADER(_UPLOAD|_DOWNLOAD)?|USER_AGENT|DISABLE(_HTTP2|_HTTP_KEEP_ALIVES)?|NO_GZIP_ENCODING|BWLIMIT(_FILE)?"
    r"|TPSLIMIT(_BURST)?|TEMP_DIR)"
)


class NoRcloneError(ArchiveError):
    """The program is not installed, or cannot be found."""


class _Listed(msgspec.Struct, rename="pascal"):
    path: str
    size: int


class Remote:
    def __init__(self, address: str, last_program: str = "") -> None:
        """`last_program` is where rclone was found on an earlier run."""
        self.address = address
        folders = [*os.get_exec_path(), os.path.dirname(last_program), *map(os.path.expanduser, _USUAL_FOLDERS)]
        if not (program := shutil.which("rclone", path=os.pathsep.join(filter(os.path.isabs, folders)))):
            raise NoRcloneError(
                "The mirror needs rclone, which is not on PATH.", "Install it: https://rclone.org/install/"
            )
        self.program = program

    def sizes(self) -> dict[str, int]:
        """The size of every file, by path. A remote that does not exist yet has no files."""
        flags = ["-R", "--files-only", "--fast-list", "--no-modtime", "--no-mimetype"]
        listing = self._run("lsjson", flags, [self.address], absent_ok=True).decode(errors="replace")
        files = msgspec.json.decode(listing or "[]", type=list[_Listed])
        # A bucket allows names that are not safe as paths, or in a list of one name on each line.
        return {
            each.path: each.size
            for each in files
            if each.path.isprintable() and {"", ".", ".."}.isdisjoint(each.path.split("/"))
        }

    def read(self, name: str) -> bytes:
        """For small files."""
        return self._run("cat", ["--files-from-raw=-", f"--head={_LARGEST_READ}"], [self.address], [name])

    def upload(self, root: Path, names: Iterable[str]) -> None:
        """A file that does not exist is skipped without an error. The same holds for `download`."""
        self._copy(str(root), self.address, names)

    def download(self, names: Iterable[str], root: Path) -> None:
        self._copy(self.address, str(root), names)

    def delete(self, names: Iterable[str]) -> None:
        if names := list(names):
            self._run("delete", ["--files-from-raw=-"], [self.address], names)

    def _copy(self, source: str, target: str, names: Iterable[str]) -> None:
        if names := list(names):
            self._run("copy", ["--files-from-raw=-", "--no-check-dest", "--transfers=8"], [source, target], names)

    @cached_property
    def _environment(self) -> dict[str, str]:
        others = {
            name for name in os.environ if name.startswith("RCLONE_") and not _CONNECTION_VARIABLES.fullmatch(name)
        }
        safe = {name: value for name, value in os.environ.items() if name not in others}
        if not others:
            return safe
        backends = subprocess.run([self.program, "help", "backends"], env=safe, capture_output=True, check=False).stdout
        prefixes = tuple(f"RCLONE_{name.decode().upper()}_" for name in re.findall(rb"(?m)^  (\w+) ", backends))
        return safe | {name: os.environ[name] for name in others if name.startswith(prefixes)}

    def _run(
        self, verb: str, flags: list[str], places: list[str], names: Iterable[str] = (), *, absent_ok: bool = False
    ) -> bytes:
        command, given = [self.program, verb, *_TIME_LIMITS, *flags, "--", *places], "\n".join(names).encode()
        done = subprocess.run(
            command, input=given, env=self._environment, capture_output=True, umask=0o077, check=False
        )
        if absent_ok and done.returncode in _NOT_FOUND:
            return b""
        if done.returncode:
            last = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
            last = re.sub(r"^[\d/]+ [\d:]+ ([A-Z]+ ?: )?", "", last)  # the time and level of its log
            raise ArchiveError(
                f"rclone could not reach the mirror, or failed there. It said: {last or 'nothing'}",
                "Check the network, the free space and `rclone config`, then try again.",
            )
        return done.stdout
