"""What the hook starts: `python -I -m archive.worker CONFIG_FOLDER STATE_FOLDER TICKET SESSION SOURCE`.

Any number of workers may start at once. For each job, a worker leaves a request and tries that job's lock.
The one that gets the lock serves every request. The others do not wait, so workers never pile up, and most
exit before they have imported anything heavy.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from archive.setup import hook_activity
from archive.system import durable, processes
from archive.system.dirs import Dirs
from archive.system.lock import lock


def main(config: str, state: str, ticket: str, session: str, source: str) -> None:
    dirs = Dirs.from_environment()._replace(config=Path(config), state=Path(state))
    os.chdir("/")  # or the project's drive could not be ejected
    os.nice(10)
    if source == "startup":
        # `claude -p` and the SDKs show no warning to anyone.
        hook_activity.note_startup(
            dirs, is_interactive=not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        )
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_"))]:
        del os.environ[name]  # rclone must not be given the user's API key
    _work(dirs, session, hook_activity.Heartbeat(dirs.state / ticket))
    (dirs.state / ticket).unlink(missing_ok=True)


def _work(dirs: Dirs, session: str, heartbeat: hook_activity.Heartbeat) -> None:
    captured = False
    for requests in _serve(dirs.state / "queue", dirs.state / "worker.lock", f"{session} {dirs.claude}"):
        from archive.worker import jobs

        if not captured:
            processes.lower_disk_priority()
        for claude, sessions in _sessions_by_folder(requests).items():
            jobs.capture(dirs._replace(claude=claude), sessions, heartbeat)
        captured = True
    if not captured:
        return
    # These can take long. Each has a lock of its own, so that no capture waits for them.
    for name, job in (("index", jobs.index), ("upload", jobs.upload)):
        with suppress(OSError):  # on a full disk, which the capture has reported
            for _ in _serve(dirs.state / f"{name}-queue", dirs.state / f"{name}-worker.lock"):
                job(dirs, heartbeat)


def _serve(queue: Path, lock_file: Path, request: str = "") -> Iterator[list[str]]:
    """Leave a request. Then, unless another worker is serving this queue, yield its requests until it is empty."""
    durable.make_folder(queue)
    temporary = durable.temporary_name(queue)
    durable.create(temporary, [os.fsencode(request)])
    temporary.rename(queue / temporary.name.removeprefix(durable.TEMPORARY))
    # The queue is checked again after the lock is released, or a late request could be left without a worker.
    while _pending(queue):
        with lock(lock_file, wait=False) as elected:
            if not elected:
                return
            requests = {path: os.fsdecode(path.read_bytes()) for path in _pending(queue)}
            for path in requests:
                path.unlink()
            yield list(requests.values())


def _pending(queue: Path) -> list[Path]:
    return [path for path in queue.iterdir() if not path.name.startswith(".")]


def _sessions_by_folder(requests: list[str]) -> dict[Path, set[str]]:
    sessions: dict[Path, set[str]] = defaultdict(set)
    for session, _, claude in (request.partition(" ") for request in requests):
        if claude.startswith("/"):
            sessions[Path(claude)].add(session)
    return sessions


if __name__ == "__main__":
    main(*sys.argv[1:])
