"""The worker's jobs. Nobody is watching, so every failure becomes a notice for the next start."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from archive import health, notice
from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.log import log, trace
from archive.places import Places
from archive.sync import sync


@contextmanager
def _reported(places: Places) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log(places.log_file, "worker failed", trace=trace(error))
        notice.post(places.state, f"sessions are not being archived. {explain(error)}")


def capture(places: Places, ended: Collection[str]) -> None:
    with _reported(places):
        context = Context(places, unattended=True)
        sync(context, ended)
        health.post_notice(context)


def mirror(places: Places) -> None:
    """After the election is over, for an upload may take long and no capture should wait for it."""
    with suppress(ArchiveError):  # capture has reported it, or the mirror has noted it for `status`
        context = Context(places, unattended=True)
        if context.settings.mirror:
            from archive.mirror import keep_current

            keep_current(context)
