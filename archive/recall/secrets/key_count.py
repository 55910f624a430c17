"""How many vendors' keys lie in plaintext in Claude Code's own folder. This does not need the private key."""

from collections.abc import Sequence
from contextlib import suppress

from archive.capture.changes import ChangeDetector
from archive.claude.files.live import LiveSession
from archive.context import Context
from archive.errors import ArchiveError
from archive.recall.secrets.file_groups import FileGroup, conversation_groups, key_of
from archive.recall.secrets.scan_cache import ScanCache
from archive.store.capture_record import Plaintext
from archive.store.manifest import CaptureRecords

QUICK = 4 << 20  # the bytes that can be searched without a delay that anyone would notice


def update_plaintext_count(context: Context, *, with_sessions: bool) -> int:
    """Search all that has changed, so that `status` does not have to."""
    changes = ChangeDetector(context, context.dirs.claude)
    sessions, records = (changes.scan().sessions, changes.records()) if with_sessions else ([], {})
    return count_plaintext_keys(context, changes, sessions, records, quick=False)


def count_plaintext_keys(
    context: Context, changes: ChangeDetector, sessions: Sequence[LiveSession], records: CaptureRecords, *, quick: bool
) -> int:
    """Capture has searched most files already. If `quick`, only a few of the others are searched now."""
    cache, groups = ScanCache(context), conversation_groups(changes, sessions, records)
    # The next capture sees to a session that has been captured before, or whose capture has failed.
    failed = context.manifest.failures() if quick else {}
    found, stale = {}, []
    for group in groups:
        if quick and group.record and group not in cache:  # as most are, so their files are not even compared
            found[group.path] = group, group.record.plaintext
            continue
        plaintext, is_current = cache.last_scan(group)
        found[group.path] = group, plaintext
        is_left = quick and group.session and (group.record or group.session.id in failed)
        if group.size and not is_current and not is_left:
            stale.append(group)
    if stale := _smallest(stale) if quick else stale:
        with suppress(ArchiveError):  # a rule that does not compile is reported elsewhere
            found |= _search(context, cache, stale)
    held = ((group, plaintext.files) for group, plaintext in found.values() if plaintext.files)
    return len({key for group, keys in held for path in group.files for key in keys.get(key_of(path, group), ())})


def _smallest(groups: list[FileGroup]) -> list[FileGroup]:
    room = QUICK
    return [group for group in sorted(groups, key=lambda group: group.size) if (room := room - group.size) >= 0]


def _search(context: Context, cache: ScanCache, groups: list[FileGroup]) -> dict[str, tuple[FileGroup, Plaintext]]:
    from archive.snapshots import redacting, secret_list  # slow to import
    from archive.system.parallel import in_parallel

    redactor, rules, found = context.redactor, context.rules, {}

    def search(group: FileGroup) -> Plaintext:
        files = group.read()
        return secret_list.plaintext_of(context.keys, redacting.redact(redacting.scan(redactor, files), files), rules)

    for group, outcome in in_parallel(search, groups, lambda group: group.size):
        if isinstance(outcome, Plaintext):  # a file that changed or cannot be read is left for the next time
            cache.note_scan(group, outcome)
            found[group.path] = group, outcome
    cache.save()
    return found
