"""The worker's jobs. Nobody is watching, so every failure becomes a notice for the next start."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.setup import problems, startup_warning
from archive.sync import sync
from archive.system.dirs import Dirs
from archive.system.log import log, trace


@contextmanager
def _reported(dirs: Dirs) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log(dirs.log_file, "worker failed", trace=trace(error))
        startup_warning.post(dirs.state, f"sessions are not being archived. {explain(error)}")


def capture(dirs: Dirs, ended: Collection[str]) -> None:
    with _reported(dirs):
        context = Context(dirs, unattended=True)
        sync(context, ended)
        problems.post_notice(context)


def mirror(dirs: Dirs) -> None:
    """After the election is over, for an upload may take long and no capture should wait for it."""
    with suppress(ArchiveError):  # capture has reported it, or the mirror has noted it for `status`
        context = Context(dirs, unattended=True)
        if context.settings.mirror:
            from archive.maintenance.mirror import keep_current

            try:
                keep_current(context)
            finally:
                problems.update_notice(context)
