"""What the hook starts: `python -I -m archive.worker CONFIG_FOLDER STATE_FOLDER TICKET`, the payload on stdin.

Any number may start at once. Each leaves a request; one is elected and serves them all. The others
exit before they have imported anything heavy.
"""

import os
import re
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from archive.system import durable
from archive.system.dirs import Dirs
from archive.system.lock import lock

_SESSION = re.compile(rb'"session_id"\s*:\s*"([\w-]{1,100})"')


def main(config: str, state: str, ticket: str) -> None:
    dirs = Dirs.from_environment()._replace(config=Path(config), state=Path(state))
    os.chdir("/")  # so as not to keep the project's drive busy
    os.nice(10)
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_"))]:
        del os.environ[name]  # rclone has no business with the user's API key
    queue = dirs.state / "queue"
    _request(queue, dirs.claude, sys.stdin.buffer.read())
    served = False
    # The queue is looked at once more after the lock is let go, or a request could be left with nobody awake.
    while _pending(queue):
        with lock(dirs.state / "worker.lock", wait=False) as elected:
            if not elected:
                break
            from archive import background

            if not served:
                _spare_the_disk()
            for claude, sessions in _take(queue).items():
                background.capture(dirs._replace(claude=claude), sessions)
            served = True
    if served:
        background.mirror(dirs)
    (dirs.state / ticket).unlink(missing_ok=True)


def _request(queue: Path, claude: Path, payload: bytes) -> None:
    """Of the payload only the session's id is kept: the rest names the project."""
    session = _SESSION.search(payload)
    durable.make_folder(queue)
    temporary = durable.temporary_name(queue)
    durable.create(temporary, [session[1] if session else b"", b" ", os.fsencode(claude)])
    temporary.rename(queue / temporary.name.removeprefix(durable.TEMPORARY))


def _pending(queue: Path) -> list[Path]:
    return [path for path in queue.iterdir() if not path.name.startswith(".")]


def _take(queue: Path) -> dict[Path, set[str]]:
    """The sessions that were named, by Claude Code folder."""
    requests: dict[Path, set[str]] = defaultdict(set)
    for path in _pending(queue):
        session, _, claude = os.fsdecode(path.read_bytes()).partition(" ")
        path.unlink()
        if claude.startswith("/"):
            requests[Path(claude)].add(session)
    return requests


def _spare_the_disk() -> None:
    """Low I/O priority, but not "idle", which a busy disk would starve until the sweep had come."""
    with suppress(OSError):
        if sys.platform == "darwin":
            import ctypes

            disk, this_process, utility = 0, 0, 4  # <sys/resource.h>
            ctypes.CDLL(None).setiopolicy_np(disk, this_process, utility)
        else:
            os.waitpid(os.posix_spawnp("ionice", ["ionice", "-c2", "-n7", f"-p{os.getpid()}"], os.environ), 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
