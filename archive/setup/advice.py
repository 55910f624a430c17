"""What the user would do well to change, although nothing is wrong yet."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from archive.claude.files.sources import find_sources, unnamed_cowork_patterns
from archive.context import Context
from archive.maintenance.arrivals import awaiting_the_key, news_from_elsewhere
from archive.maintenance.redact_again import with_older_rules
from archive.settings import is_remote
from archive.setup import key_sheet
from archive.setup.problems import Problem
from archive.system.dirs import pretty
from archive.units import count

_MIRROR = "Keep a copy on another drive or an rclone remote: `archive mirror REMOTE`."


def advice(context: Context) -> Iterator[Problem]:
    yield from (Problem(each.cause, each.remedy) for each in news_from_elsewhere(context))
    yield from about_sources(context)
    for key in context.manifest.activity().keys_removed_elsewhere.split():
        if key in context.label.keys:
            cause = "Another machine removed a key from the archive, but this one still encrypts to it."
            yield Problem(cause, f"If you removed it, run this here too: archive key remove {key}")
    yield from _single_copies(context)
    if older := with_older_rules(context):
        yield Problem(
            f"{count(len(older), 'session')} {'was' if len(older) == 1 else 'were'} archived under older redaction "
            "rules, and may still hold secrets that today's rules would remove.",
            "Run `archive redact` to see what would be removed, and `archive redact --yes` to remove it.",
        )
    if context.keys.is_locked and (waiting := awaiting_the_key(context)):
        cause = f"The snapshots of {count(len(waiting), 'session')} can be checked or merged once the key is unlocked."
        yield Problem(cause, "Run `archive sync` in a terminal.")
    if context.keys.is_locked and not context.keys.saved_signing_key():
        cause = "New snapshots are not signed, because the private key has not been unlocked since the upgrade."
        yield Problem(cause, "Run `archive install` in a terminal.")


def about_plaintext(keys: int) -> Iterator[Problem]:
    if keys:
        cause = f"{count(keys, 'known key')} {'is' if keys == 1 else 'are'} in plaintext in Claude Code's own files."
        yield Problem(cause, "Run `archive secrets` to see what to rotate, and how to remove the copies.")


def about_sources(context: Context) -> Iterator[Problem]:
    patterns, file = context.settings.sources, pretty(context.dirs.settings_file)
    if missing := unnamed_cowork_patterns(patterns):
        line = f"sources = {json.dumps([*map(pretty, patterns), *missing], ensure_ascii=False)}"
        yield Problem(
            "Cowork keeps its sessions in folders of its own, where our hooks do not run. They are not archived.",
            f"{'Change `sources` to' if patterns else 'Add'} this line at the top of {file}:\n  {line}",
        )
    for pattern in patterns:
        if not find_sources([pattern]):
            yield Problem(
                f"The source {pretty(pattern)} matches no folder. Links are not followed there.",
                f"Check `sources` in {file}, or mount the folder.",
            )


def _single_copies(context: Context) -> Iterator[Problem]:
    key, root, mirror = context.keys.identity_file, context.folder.root, context.settings.mirror
    if not context.keys.is_backed_up and key.exists():
        cause = f"The only copy of the private key is on this disk, in {pretty(key)}."
        yield Problem(f"{cause} Without it nothing can be restored.", "Run `archive key backup`.")
    for sheet in (each for each in key_sheet.saved(context) if _on_same_disk(each, key)):
        yield Problem(
            f"The key sheet, {pretty(sheet)}, is still on the same disk as the private key.",
            "Print it or put it in a password manager, then delete the file.",
        )
    if mirror and key_sheet.names_another_mirror(context, mirror):
        yield Problem("The key sheet does not name the current mirror.", "Print it again: `archive key backup`.")
    if not mirror:
        cause = f"The only copy of the archive is on this disk, unless you back up or sync {pretty(root)} yourself."
        yield Problem(cause, _MIRROR)
    elif not is_remote(mirror) and _on_same_disk(Path(mirror), root):
        cause = "The mirror is on the same disk as the archive. Unless its folder is synced, one failure loses both."
        yield Problem(cause, _MIRROR)


def _on_same_disk(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return os.stat(one).st_dev == os.stat(other).st_dev
    return False
