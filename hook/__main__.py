"""Start the worker and get out of Claude Code's way: `python -I -S __main__.py CONFIG_FOLDER STATE_FOLDER`.

Even `os` and `json` would take longer to import than all of this takes to run.

Each worker holds a locked ticket and removes it when it is done, so a ticket that nobody holds
means a worker that died or never started.
"""

import fcntl
import posix
import sys

PAYLOAD_LIMIT = 4096  # fits any pipe unread; the session's id comes first
STALLED = b'{"systemMessage":"claude-code-archive: the last capture did not finish. Run `archive status`."}'


def read_payload() -> bytes:
    payload = b""
    while chunk := posix.read(0, 1 << 16):
        payload = (payload + chunk)[:PAYLOAD_LIMIT]
        if chunk.endswith(b"}\n"):
            break
    return payload


def is_abandoned(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as ticket:
            fcntl.flock(ticket, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return posix.fstat(ticket.fileno()).st_nlink > 0
    except OSError:
        return False


def trouble(state: str) -> bytes:
    """What the user must be told, as the JSON that Claude Code shows them and keeps from the model."""
    try:
        with open(f"{state}/notice.json", "rb", buffering=0) as notice:
            return notice.read()
    except OSError:
        tickets = [name for name in posix.listdir(state) if name.startswith("ticket-")]
        return STALLED if any(is_abandoned(f"{state}/{name}") for name in tickets) else b""


def make_folder(path: str) -> None:
    if not posix.access(path, posix.F_OK):
        make_folder(path.rpartition("/")[0] or "/")
        try:  # noqa: SIM105 (contextlib is slow to import)
            posix.mkdir(path, 0o700)
        except FileExistsError:
            pass


def start_worker(config: str, state: str, payload: bytes) -> None:
    # The ticket takes its name only once it is locked, or another hook could think it abandoned.
    name = posix.urandom(8).hex()
    ticket = posix.open(f"{state}/new-{name}", posix.O_WRONLY | posix.O_CREAT, 0o600)
    fcntl.flock(ticket, fcntl.LOCK_EX)
    posix.set_inheritable(ticket, True)
    posix.rename(f"{state}/new-{name}", f"{state}/ticket-{name}")
    reader, writer = posix.pipe()  # the payload names the project, so it must not touch the disk
    posix.write(writer, payload)
    command = [sys.executable, "-I", "-m", "archive.worker", config, state, f"ticket-{name}"]
    streams = [
        (posix.POSIX_SPAWN_DUP2, reader, 0),
        (posix.POSIX_SPAWN_OPEN, 1, "/dev/null", posix.O_WRONLY, 0),
        (posix.POSIX_SPAWN_DUP2, 1, 2),
    ]
    try:
        posix.posix_spawn(sys.executable, command, posix.environ, file_actions=streams, setsid=True)
    except NotImplementedError:  # a Python built for older systems; the hook's session has no terminal anyway
        posix.posix_spawn(sys.executable, command, posix.environ, file_actions=streams, setpgroup=0)


def main(config: str, state: str) -> None:
    payload = read_payload()
    starting = b'"SessionStart"' in payload
    try:
        make_folder(state)
        message = trouble(state) if starting else b""
        start_worker(config, state, payload)
    except Exception:
        message = STALLED
    if starting and message:
        posix.write(1, message)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    finally:
        posix._exit(0)  # whatever happened; it also spares the interpreter's shutdown
