"""Which sessions are running. Each Claude Code process keeps `sessions/<pid>.json` current, and deletes it at exit."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from archive.claude.files.live import list_folder
from archive.system import processes


class _Registration(msgspec.Struct, rename="camel"):
    pid: Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
    session_id: str
    proc_start: str | int | None = None  # on Linux, in clock ticks since boot
    pid_domain: str | None = None  # on Linux, it ends with the process id namespace

    @property
    def is_current(self) -> bool:
        """The file outlives a process that is killed, and its number may then be given to another."""
        if self.pid_domain and not self.pid_domain.endswith(processes.namespace()):
            return True  # it is in a container, where we cannot look
        if not processes.exists(self.pid):
            return False
        started = processes.start_ticks(self.pid)
        return started is None or not str(self.proc_start).isdigit() or str(self.proc_start) == started


def running_sessions(claude_dir: Path) -> set[str]:
    running = set()
    for entry in list_folder(claude_dir / "sessions"):
        if entry.name.endswith(".json") and entry.is_file():
            with suppress(OSError, ValueError):
                found = msgspec.json.decode(Path(entry.path).read_bytes(), type=_Registration)
                if found.is_current:
                    running.add(found.session_id)
    return running
