"""What is wrong with the archive, as far as can be told without reading it."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.arrivals import news_from_elsewhere
from archive.maintenance.prune import withheld_prune
from archive.memory_ids import is_memory
from archive.setup import hook_activity, startup_warning
from archive.store.catalog import REPAIR
from archive.units import DAY, HOUR, count

MIRROR_PATIENCE = 3 * DAY  # a laptop is often offline, which is no reason for a warning


class Problem(NamedTuple):
    cause: str
    remedy: str


def check_key(context: Context) -> None:
    """Raises if the private key is gone or is not the archive's. A locked key is not checked.

    Loading the cryptography library is much of a run that archives nothing, so a key that passed is remembered.
    """
    if not context.keys.is_locked:
        digest = context.keys.digest(repr(([each.secret for each in context.keys.identities], context.label.keys)))
        if digest.hex() != context.manifest.activity().checked_key:
            context.access.unlock()
            with context.manifest.updating_activity() as activity:
                activity.checked_key = digest.hex()


def problems(context: Context, patience: float = 0) -> Iterator[Problem]:
    try:
        context.access.recipients()
        check_key(context)
    except ArchiveError as error:
        yield Problem(error.cause, error.remedy)
    for session, message in context.manifest.failures().items():
        what = "Some of Claude's memory" if is_memory(session) else f"Session {session}"
        yield Problem(f"{what} could not be archived. {message}", "Run `archive sync` to try again.")
    if context.manifest.activity().unreadable_folders:
        cause = "One of Claude Code's folders cannot be read, so the sessions in it are not archived."
        yield Problem(cause, "Run `archive sync` to see which.")
    for what, snapshots in (("damaged", context.catalog.damaged), ("missing", context.catalog.missing)):
        if snapshots:
            some = ", ".join(each.session[:8] for each in snapshots[:5]) + ", …" * (len(snapshots) > 5)
            verb = "is" if len(snapshots) == 1 else "are"
            yield Problem(f"{count(len(snapshots), 'snapshot')} {verb} {what} ({some}).", REPAIR)
    if withheld := withheld_prune(context):
        yield Problem(*withheld)
    if context.settings.mirror and 0 < context.manifest.activity().mirror_failing_since <= time.time() - patience:
        reason = context.manifest.activity().mirror_failure
        remedy = "Fix that, then run `archive mirror`." if reason else "Run `archive mirror` to see why."
        yield Problem(f"The mirror could not be brought up to date. {reason}".strip(), remedy)


def update_notice(context: Context) -> None:
    with suppress(OSError):  # if the disk is full, the command has already told the user
        post_notice(context)


def post_notice(context: Context) -> None:
    problem = next(problems(context, MIRROR_PATIENCE), None)
    # Another machine may prune every day, so this is not repeated for the whole week. `status` goes on showing it.
    shown = hook_activity.last_interactive_startup(context.dirs.state)
    news = " ".join(f"{e.cause} {e.remedy}" for e in news_from_elsewhere(context) if shown < e.latest + HOUR)
    if problem or news:
        startup_warning.post(context.dirs.state, problem.cause if problem else "", news)
    else:
        startup_warning.withdraw(context.dirs.state)
