"""Other processes, and how a background process stays out of the user's way."""

import os
import sys
from contextlib import suppress


def lower_disk_priority() -> None:
    """Use a low priority, but not "idle": on a busy disk, Claude Code's cleanup could then get there first."""
    with suppress(OSError):
        if sys.platform == "darwin":
            import ctypes

            disk, this_process, utility = 0, 0, 4  # <sys/resource.h>
            ctypes.CDLL(None).setiopolicy_np(disk, this_process, utility)
        else:
            os.waitpid(os.posix_spawnp("ionice", ["ionice", "-c2", "-n7", f"-p{os.getpid()}"], os.environ), 0)


def exists(process: int) -> bool:
    try:
        os.kill(process, 0)  # signal 0 only asks
    except ProcessLookupError:
        return False
    except PermissionError:  # it belongs to another user
        pass
    return True


def start_ticks(process: int) -> str | None:
    """When the process started, in clock ticks since boot. Only Linux tells."""
    with suppress(OSError), open(f"/proc/{process}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()[19].decode()
    return None


def namespace() -> str:
    """The name of our process id namespace, or "" where there are none."""
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return ""
