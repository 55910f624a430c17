"""Start the worker and get out of Claude Code's way.

    python -I -S __main__.py CONFIG_FOLDER STATE_FOLDER [PYTHON_TAG]

Importing even `os` or `json` would take longer than running all of this.

Each worker holds a lock on a ticket file, and deletes the file when it is done. A ticket that nobody holds
therefore means a worker that died or never started. A ticket also gives the time by which its worker expects
to make progress again, so that one that hangs can be told from one that is busy.
"""

import fcntl
import posix
import select
import sys
import time

PATIENCE = 5 * 60  # seconds without progress, after which a worker is reported
PAYLOAD_WAIT = 1  # seconds; the scan finds the session even without a payload
PAYLOAD_LIMIT = 1 << 16

DIED = "the last background capture did not finish."
STALLED = "the background worker has stopped making progress."


def read_payload() -> bytes:
    payload, deadline = b"", time.monotonic() + PAYLOAD_WAIT
    while (left := deadline - time.monotonic()) > 0 and select.select([0], [], [], left)[0]:
        chunk = posix.read(0, PAYLOAD_LIMIT)
        payload = (payload + chunk)[:PAYLOAD_LIMIT]
        if not chunk or chunk.endswith(b"}\n"):
            break
    return payload


def field(payload: bytes, name: bytes) -> str:
    """The value of a field of the payload, if it is a short word. Otherwise an empty string."""
    value = payload.partition(b'"%s"' % name)[2].lstrip(b': \t\r\n"').partition(b'"')[0]
    return value.decode() if len(value) <= 100 and value.translate(None, b"-_").isalnum() else ""


def promise_progress(ticket: int, process: int, within: float = PATIENCE) -> None:
    """Write a new deadline into a ticket. The monotonic clock stops while the machine sleeps."""
    try:  # noqa: SIM105 (contextlib is slow to import)
        posix.pwrite(ticket, b"%12d %12d" % (time.monotonic() + within, process), 0)
    except OSError:
        pass  # A full disk must not stop the worker, which may be able to free some space.


def is_abandoned(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as ticket:
            fcntl.flock(ticket, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return posix.fstat(ticket.fileno()).st_nlink > 0
    except OSError:
        return False


def stalled_process(path: str) -> int | None:
    """The id of the worker that holds this ticket, if it has missed its deadline."""
    try:
        with open(path, "rb", buffering=0) as ticket:
            deadline, process = map(int, ticket.read().split())
    except (OSError, ValueError):
        return None
    return process if deadline < time.monotonic() and not is_abandoned(path) else None


def as_warning(text: str) -> bytes:
    """The JSON that Claude Code shows to the user and keeps from the model."""
    return b'{"systemMessage":"claude-code-archive: %s Run `archive status`."}' % text.encode()


def pending_warning(state: str) -> bytes:
    tickets = [f"{state}/{name}" for name in posix.listdir(state) if name.startswith("ticket-")]
    if any(map(stalled_process, tickets)):
        return as_warning(STALLED)
    try:
        with open(f"{state}/notice.json", "rb", buffering=0) as notice:
            return notice.read()
    except OSError:
        return as_warning(DIED) if any(map(is_abandoned, tickets)) else b""


def make_folder(path: str) -> None:
    if not posix.access(path, posix.F_OK):
        make_folder(path.rpartition("/")[0] or "/")
        try:  # noqa: SIM105
            posix.mkdir(path, 0o700)
        except FileExistsError:
            pass


def start_worker(config: str, state: str, payload: bytes) -> None:
    # The ticket gets its name only once it is locked, or another hook could take it for abandoned.
    name = posix.urandom(8).hex()
    ticket = posix.open(f"{state}/new-{name}", posix.O_WRONLY | posix.O_CREAT, 0o600)
    fcntl.flock(ticket, fcntl.LOCK_EX)
    posix.set_inheritable(ticket, True)
    posix.rename(f"{state}/new-{name}", f"{state}/ticket-{name}")
    # The rest of the payload names the project, so it must reach neither the disk nor the process list.
    request = [f"ticket-{name}", field(payload, b"session_id"), field(payload, b"source")]
    command = [sys.executable, "-I", "-m", "archive.worker", config, state, *request]
    streams = [(posix.POSIX_SPAWN_OPEN, stream, "/dev/null", posix.O_RDWR, 0) for stream in range(3)]
    try:
        worker = posix.posix_spawn(sys.executable, command, posix.environ, file_actions=streams, setsid=True)
    except NotImplementedError:  # A Python built for older systems. The hook's session has no terminal anyway.
        worker = posix.posix_spawn(sys.executable, command, posix.environ, file_actions=streams, setpgroup=0)
    promise_progress(ticket, worker)


def main(config: str, state: str) -> None:
    payload = read_payload()
    starting = field(payload, b"hook_event_name") == "SessionStart"
    try:
        make_folder(state)
        warning = pending_warning(state) if starting else b""
        start_worker(config, state, payload)
    except Exception:
        warning = as_warning(DIED)
    if starting and warning:
        posix.write(1, warning)


if __name__ == "__main__":
    if sys.argv[3:] not in ([], [sys.implementation.cache_tag]):
        posix._exit(1)  # Our libraries were installed for another Python. The hook's shell line tells the user.
    try:
        main(*sys.argv[1:3])
    finally:
        posix._exit(0)  # whatever happened; this also skips the interpreter's slow shutdown
