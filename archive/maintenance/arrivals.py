"""What happens to marks and snapshots from elsewhere, whether a mirror, a repair or a shared folder brought them.

Taking the write lock has already moved to the trash what they prune or forget. The rest needs the private key.
"""

import time
from contextlib import suppress
from typing import NamedTuple

from archive.context import Context
from archive.errors import ArchiveError
from archive.maintenance.trash import TRASH_DAYS, blocked_from_elsewhere
from archive.memory_ids import count_sessions
from archive.snapshots.check_replacements import check_replacements, unchecked
from archive.snapshots.join_parents import unjoined
from archive.snapshots.merge import unmerged
from archive.snapshots.trash_contents import trash_contents
from archive.snapshots.writer import Writer
from archive.units import DAY, local_time

_FORGOTTEN = b"forgotten here"  # in the manifest: when each of those sessions returned, or 0 if it has not


class News(NamedTuple):
    """What to tell the user about a change that this machine did not make."""

    cause: str
    remedy: str
    latest: float  # when the last of it arrived


def process_arrivals(writer: Writer) -> None:
    context, manifest = writer.context, writer.context.manifest
    watch_forgotten(context)
    changed = check_replacements(writer)
    forgets = writer.catalog.marks.unaccepted_forgets()
    new = forgets.keys() - manifest.unindexed_forgets.read() if forgets else set()
    if changed or new:
        from archive.recall.index import remove_from_index  # slow to import

        remove_from_index(context, sorted(changed | {forgets[name] for name in new}))
        manifest.unindexed_forgets.add(new)
    if unscreened := manifest.unscreened.read():
        if not context.values:  # naming one applies it to the whole archive
            manifest.unscreened.remove(unscreened)
        elif context.access.can_read():
            from archive.maintenance.redact_again import redact_again  # slow to import

            _, failures = redact_again(writer, unscreened)
            manifest.unscreened.remove(unscreened - failures.keys())
            for error in failures.values():
                if isinstance(error, OSError):  # the others are about damage, which `status` reports
                    raise error


def watch_forgotten(context: Context) -> None:
    """Remember which sessions were forgotten for good, because a mark from elsewhere can undo even that."""
    catalog, before = context.catalog, context.manifest.last_scan(_FORGOTTEN, dict[str, float]) or {}
    after = {each: since or (time.time() if each in catalog.sessions else 0) for each, since in before.items()}
    after |= dict.fromkeys(catalog.marks.forgotten.difference(catalog.marks.unaccepted_forgets().values()), 0)
    if after != before:
        with suppress(ArchiveError, OSError):  # forgetting must work on a full disk
            context.manifest.record_scan(_FORGOTTEN, after)


def awaiting_the_key(context: Context) -> set[str]:
    """The sessions for which something remains to be done once the private key is unlocked."""
    unscreened = context.manifest.unscreened.read() if context.values else ()
    return {*unmerged(context), *unjoined(context), *unscreened, *(each.session for each in unchecked(context.catalog))}


def news_from_elsewhere(context: Context) -> list[News]:
    return [each for each in (removed_elsewhere(context), _returned(context)) if each]


def removed_elsewhere(context: Context) -> News | None:
    if not (arrived := [each for each in trash_contents(context) if each.row]):
        return _blocked(context)
    parts = []
    for verb, words in (("pruned", "pruned"), ("forgotten", "forgot"), ("replaced", "replaced")):
        if sessions := {each.snapshot.session for each in arrived if each.removal.verb == verb}:
            parts.append(f"{words} {count_sessions(sessions)}" + " with unverified copies" * (verb == "replaced"))
    due = max(min(each.since for each in arrived) + TRASH_DAYS * DAY, time.time())
    return News(
        f"Another machine {' and '.join(parts)}. What it removed is in the trash until {local_time(due, '%Y-%m-%d')}.",
        "If that was not you, run `archive prune --undo`.",
        max(each.since for each in arrived),
    )


def _blocked(context: Context) -> News | None:
    if not (blocked := blocked_from_elsewhere(context)):
        return None
    return News(
        f"Another machine forgot {count_sessions(blocked)} that Claude Code still has here. "
        "What is forgotten is not archived.",
        f"If that was not you, run `archive prune --undo`. "
        f"If it was, run `archive forget {' '.join(sorted(blocked))}`.",
        max(blocked.values()),
    )


def _returned(context: Context) -> News | None:
    watched, start = context.manifest.last_scan(_FORGOTTEN, dict[str, float]) or {}, time.time() - TRASH_DAYS * DAY
    back = {each: since for each, since in watched.items() if since > start and each in context.catalog.sessions}
    if not back:
        return None
    return News(
        f"Another machine brought back {count_sessions(back)} that had been forgotten.",
        f"If that was not you, run `archive forget {' '.join(sorted(back))}`.",
        max(back.values()),
    )
