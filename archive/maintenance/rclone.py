"""A copy of the archive that the `rclone` program reaches."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from archive.errors import ArchiveError
from archive.render.safe import one_line

_NOT_FOUND = (3, 4)  # rclone's exit statuses for a folder and for a file
_PATIENCE = ("--contimeout=20s", "--timeout=2m", "--retries=1", "--low-level-retries=3", "--ask-password=false")


class Remote:
    def __init__(self, address: str) -> None:
        self.address = address

    def sizes(self) -> dict[str, int]:
        """Of every file, by path. A remote that does not exist yet has none."""
        listing = self._run("lsf", ["-R", "--files-only", "--fast-list", "--format=sp"], [self.address], absent_ok=True)
        rows = (line.partition(";") for line in listing.decode(errors="replace").split("\n") if line)
        return {path: int(size) for size, _, path in rows}

    def read(self, name: str) -> bytes:
        return self._run("cat", ["--files-from-raw=-"], [self.address], [name])

    def upload(self, root: Path, names: Iterable[str]) -> None:
        self._copy(str(root), self.address, names)

    def download(self, names: Iterable[str], root: Path) -> None:
        self._copy(self.address, str(root), names)

    def delete(self, names: Iterable[str]) -> None:
        if names := list(names):
            self._run("delete", ["--files-from-raw=-"], [self.address], names)

    def _copy(self, source: str, target: str, names: Iterable[str]) -> None:
        if names := list(names):
            flags = ["--files-from-raw=-", "--no-check-dest", "--transfers=8"]
            self._run("copy", flags, [source, target], names)

    def _run(
        self, verb: str, flags: list[str], places: list[str], names: Iterable[str] = (), *, absent_ok: bool = False
    ) -> bytes:
        command = ["rclone", verb, *_PATIENCE, *flags, "--", *places]
        try:
            done = subprocess.run(
                command, input="\n".join(names).encode(), capture_output=True, umask=0o077, check=False
            )
        except FileNotFoundError:
            raise ArchiveError(
                "The mirror needs rclone, which is not on PATH.", "Install it: https://rclone.org/install/"
            ) from None
        if done.returncode and not (absent_ok and done.returncode in _NOT_FOUND):
            last = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
            last = re.sub(r"^[\d/]+ [\d:]+ [A-Z]+ ?: ", "", last)  # its log's time and level
            raise ArchiveError(
                f"rclone could not reach the mirror, or failed there. It said: {last}",
                "Check the network and `rclone config`, then try again.",
            )
        return done.stdout
