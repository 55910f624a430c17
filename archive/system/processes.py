"""How a background process stays out of the user's way."""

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
