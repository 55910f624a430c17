"""The worker's jobs. Nobody is watching, so a failure becomes a warning at the next start of Claude Code."""

from collections.abc import Collection
from contextlib import suppress

from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.setup import problems, startup_warning
from archive.setup.hook_activity import Heartbeat
from archive.sync import sync
from archive.system.dirs import Dirs
from archive.system.log import log, trace
from archive.units import DAY

UPLOAD_PATIENCE = DAY  # rclone reports no progress to us, and gives up by itself on a connection that is idle


def capture(dirs: Dirs, ended: Collection[str], heartbeat: Heartbeat) -> None:
    heartbeat.beat()
    try:
        context = Context(dirs, unattended=True)
        sync(context, ended, heartbeat.progress)
        problems.post_notice(context)
    except Exception as error:
        log(dirs.log_file, "worker failed", trace=trace(error))
        startup_warning.post(dirs.state, f"sessions are not being archived. {explain(error)}")


def index(dirs: Dirs, heartbeat: Heartbeat) -> None:
    from archive.recall.index import update_index
    from archive.recall.secrets.key_count import update_plaintext_count

    heartbeat.beat()
    try:
        update_index(context := Context(dirs, unattended=True), heartbeat.progress)
        update_plaintext_count(context, with_sessions=False)
    except Exception as error:  # nothing is lost, and the next command that reads the index tries again
        log(dirs.log_file, "indexing failed", trace=trace(error))


def upload(dirs: Dirs, heartbeat: Heartbeat) -> None:
    heartbeat.beat(UPLOAD_PATIENCE)
    with suppress(ArchiveError, OSError):  # the capture has reported it, or the mirror has recorded it for `status`
        context = Context(dirs, unattended=True)
        if context.settings.mirror:
            from archive.maintenance.mirror import mirror

            try:
                mirror(context, context.settings.mirror)
            finally:
                problems.update_notice(context)
                index(dirs, heartbeat)  # for what was fetched
