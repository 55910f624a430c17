"""Run the mirror for a command, and tell the user how that went."""

import os
from typing import TYPE_CHECKING

from archive.cli.output import complain, progress, say
from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.maintenance.arrivals import news_from_elsewhere
from archive.memory_ids import count_sessions
from archive.settings import is_remote
from archive.setup import problems
from archive.store.meta import FORMAT
from archive.system.dirs import absolute, pretty
from archive.units import count

if TYPE_CHECKING:
    from archive.maintenance.mirror import Mirrored

MOST_NAMED = 5


def follow(context: Context) -> int:
    """Every command that changes the archive ends with this. It returns the exit status."""
    problems.update_notice(context)
    try:
        _run_mirror(context)
    except ArchiveError as error:
        complain(ArchiveError(f"That is done here, but not yet on the mirror. {error.cause}", error.remedy))
        return 1
    return 0


def get_newest(context: Context) -> None:
    """Before a restore, which goes on even if the mirror cannot be reached."""
    try:
        _run_mirror(context)
    except (ArchiveError, OSError) as error:
        say(f"Only what this machine already has is restored, because the mirror failed: {explain(error)}")


def _run_mirror(context: Context) -> None:
    if context.settings.mirror and (fetched := exchange(context, context.settings.mirror).fetched):
        say(f"Fetched {count_sessions({each.session for each in fetched})} from the mirror.")


def catch_up(context: Context) -> int:
    """Selectors can be tested only on what this machine has, so fetch the rest first. Returns the exit status."""
    if context.settings.mirror:
        from archive.maintenance.mirror import fetch

        try:
            with progress("Fetching") as update:
                fetch(context, context.settings.mirror, update)
        except (ArchiveError, OSError) as error:
            complain(error)
            say("Sessions that are only on the mirror are left out. To include them, run this again when it works.")
            return 1
    return 0


def exchange(context: Context, address: str, *, is_new: bool = False, retry: bool = False) -> "Mirrored":
    """Run the mirror with a progress bar, and tell the user what other machines removed or brought back."""
    from archive.maintenance.mirror import mirror

    before = {each.cause for each in news_from_elsewhere(context)}
    try:
        with progress("Fetching") as update:
            return mirror(context, address, update, is_new=is_new, retry=retry)
    finally:
        problems.update_notice(context)
        for news in news_from_elsewhere(context):
            if news.cause not in before:
                say(f"{news.cause} {news.remedy}")


def typed_address(context: Context, typed: str) -> str:
    """A REMOTE from the command line, as it is saved in the settings."""
    address = typed if is_remote(typed) else str(absolute(typed))
    if not is_remote(address) and not os.path.isdir(parent := os.path.dirname(address)):
        raise ArchiveError(f"There is no folder {pretty(parent)}.", "Plug in its drive, or create the folder first.")
    return address


def report_unusual(context: Context, result: "Mirrored") -> None:
    if result.was_upgraded:
        say(f"The mirror now has format {FORMAT}, which older versions refuse. Upgrade every machine that uses it.")
    if result.refused:
        say(f"Skipped {count(len(result.refused), 'file')} on the mirror, as damaged or encrypted to another key:")
        for file in result.refused[:MOST_NAMED]:
            say(f"  {file.path}")
    ours, theirs = set(context.label.keys), set(result.label.keys)
    for key in sorted(theirs - ours)[:MOST_NAMED]:
        say(f"The mirror lists another public key. If it is yours, encrypt to it as well: archive key add {key}")
    for key in sorted(ours - theirs):
        say(f"Another machine removed a key. If you did that, remove it here too: archive key remove {key}")
