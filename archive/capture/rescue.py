"""Rescue from history.jsonl the prompts of sessions whose transcripts were deleted before they were archived.

The prompts are stored as records beside an empty transcript. A real transcript takes their place when it arrives.
"""

import time
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
from blake3 import blake3

from archive.capture.changes import RUNNING, ChangeDetector, change_detectors
from archive.capture.exclusion import excludes
from archive.capture.time_limit import work_limit
from archive.claude.files import layout
from archive.claude.files.folder_name import folder_name
from archive.claude.files.history import (
    LONGEST_SESSION,
    Prompt,
    by_session,
    derived_uuid,
    find_history,
    find_pastes,
    full_text,
    is_derived_uuid,
)
from archive.claude.files.live import LiveFile, LiveSession
from archive.claude.files.reading import ChangedError
from archive.claude.files.repository import find_repository
from archive.claude.files.running import running_sessions
from archive.claude.transcript.records import record_uuid
from archive.content import lines
from archive.context import Context
from archive.errors import ArchiveError, explain
from archive.snapshots import pack, redacting
from archive.snapshots.unpack import stream_files
from archive.snapshots.writer import Writer
from archive.store.catalog import Described
from archive.system.parallel import in_parallel
from archive.units import DAY

_COMPARED = b"transcripts compared with rescued days"


class _Seen(msgspec.Struct):
    """What the manifest remembers of one history."""

    stamp: bytes = b""  # a keyed digest of all that decides what is rescued
    look_again: float | None = None  # when a session that had to wait may be ready
    done: dict[str, float] = {}  # for each session, the timestamp of the last prompt that was dealt with


class Rescued(msgspec.Struct):
    sessions: list[str] = []
    failed: dict[str, str] = {}


def rescue_prompts(writer: Writer, changes: ChangeDetector, live: Sequence[LiveSession]) -> Rescued:
    """`live` are the sessions of all Claude Code folders. The history is read only if something has changed."""
    context, key = writer.context, changes.digest(f"history {changes.claude_dir}")
    if not (history := find_history(changes.claude_dir, follow_links=not changes.is_source)):
        return Rescued()
    catalog = context.catalog
    without_messages = {each.session for each in catalog.present if catalog.rows[each.name].records == 0}
    transcripts = {each.id for each in live if each.transcript and each.transcript.stat.st_size} - without_messages
    seen = context.manifest.last_scan(key, _Seen) or _Seen()
    is_due = seen.look_again is not None and not 0 < seen.look_again - time.time() <= RUNNING
    if seen.stamp == _stamp(context, changes, history, transcripts) and not is_due:
        return Rescued()
    try:
        sessions = by_session(history, leave_out=transcripts | _given_up(context))
    except ChangedError:  # the next run reads the new file
        return Rescued()
    result = _rescue(writer, changes, _choose(context, changes, sessions, seen, live), seen)
    seen.stamp = b"" if result.failed else _stamp(context, changes, history, transcripts)
    context.manifest.record_scan(key, seen)
    return result


def replace_rescued_days(writer: Writer) -> None:
    """Prompts that were rescued without a session id give way to a transcript that has them. Needs the private key."""
    context, catalog = writer.context, writer.catalog
    days = [head for each in filter(is_derived_uuid, catalog.conversations) for head in catalog.heads(each)]
    if not days or not context.access.can_read():
        return
    start, end = min(days).ended - DAY, max(days).ended + LONGEST_SESSION
    others = (head for each in catalog.conversations if not is_derived_uuid(each) for head in catalog.heads(each))
    near = {each.hash: each for each in others if start <= each.ended <= end}
    compared = context.manifest.last_scan(_COMPARED, set[str]) or set()
    if new := [snapshot for name, snapshot in near.items() if name not in compared]:
        from archive.capture.unmatched_prompts import remove_matched

        remove_matched(writer, days, new)
        context.manifest.record_scan(_COMPARED, set(near))


def readable_history(changes: ChangeDetector, leave_out: Container[str | None] = ()) -> dict[str, list[Prompt]]:
    """The prompts of each session. A container's history often belongs to another user, which `sync` reports."""
    with suppress(PermissionError):
        if history := find_history(changes.claude_dir, follow_links=not changes.is_source):
            return by_session(history, leave_out)
    return {}


def prompts_to_forget(context: Context, sessions: set[str]) -> list[str]:
    """The ids of the prompts that old clients recorded for these sessions, in days that are not forgotten whole.

    Only a transcript tells which session such a prompt belongs to, so they must be marked before it is deleted.
    """
    from archive.capture.unmatched_prompts import without_transcripts

    found, detectors = list[str](), list(change_detectors(context))
    for changes in detectors:
        typed = readable_history(changes, leave_out=sessions | context.catalog.marks.forgotten)
        if days := {day: prompts for day, prompts in typed.items() if not prompts[0].session_id}:
            live = [each for detector in detectors for each in detector.scan(sessions).sessions]
            rest = without_transcripts(context, days, live, only=sessions)
            for day, prompts in days.items():
                others = {each.timestamp for each in rest.get(day, ())}
                found += (_uuid(day, e) for e in prompts if e.timestamp not in others and not e.is_slash_command)
    return found


def _stamp(context: Context, changes: ChangeDetector, history: LiveFile, transcripts: set[str]) -> bytes:
    catalog, settings = context.catalog, context.settings
    counts = len(catalog.marks.names), len(catalog.missing), len(catalog.sound), context.keys.is_locked
    known = " ".join(sorted({*transcripts, *catalog.conversations}))
    return changes.digest(repr((changes.stamp({"": history}), settings.exclude, settings.keep, counts, known)))


def _given_up(context: Context) -> set[str]:
    """The sessions that get no prompts: the user removed them, or the archive has or should have their transcript."""
    catalog = context.catalog
    archived = {each.session for each in catalog.present if catalog.rows[each.name].records}
    archived |= {each.session for each in catalog.lost if catalog.rows[each.name].records != 0}
    return catalog.marks.forgotten | catalog.pruned_sessions | archived


def _choose(
    context: Context,
    changes: ChangeDetector,
    sessions: dict[str, list[Prompt]],
    seen: _Seen,
    live: Sequence[LiveSession],
) -> dict[str, list[Prompt]]:
    """The prompts to rescue now. What is put off, or need not be rescued, is noted in `seen`."""
    catalog, now, chosen = context.catalog, time.time(), dict[str, list[Prompt]]()
    running = set[str]() if changes.is_source else running_sessions(changes.claude_dir)
    lost = {each.session for each in catalog.lost}
    oldest = now - context.settings.keep if context.settings.keep else 0
    seen.look_again = None
    for session, prompts in sessions.items():
        is_whole = any(head.hash in catalog.sound for head in catalog.heads(session))
        since = 0 if session in lost and not is_whole else seen.done.get(session, 0)
        if not (new := [each for each in prompts if each.timestamp > since]) or new[-1].time < oldest:
            continue
        if all(each.is_slash_command for each in prompts) or _is_excluded(context, prompts):
            continue
        if session in running or abs(now - new[-1].time) < RUNNING:
            ready = min(new[-1].time, now) + RUNNING
            seen.look_again = min(ready, seen.look_again or ready)
        elif context.access.can_read() or all(catalog.rows[e.name].records == 0 for e in catalog.heads(session)):
            chosen[session] = new
    seen.done |= {session: prompts[-1].timestamp for session, prompts in chosen.items()}
    if any(not prompts[0].session_id for prompts in chosen.values()):
        from archive.capture.unmatched_prompts import without_transcripts

        chosen = without_transcripts(context, _without_forgotten(context, chosen), live)
    return chosen


def _without_forgotten(context: Context, sessions: dict[str, list[Prompt]]) -> dict[str, list[Prompt]]:
    if not (forgotten := context.catalog.marks.forgotten):
        return sessions
    rest = {session: [e for e in found if _uuid(session, e) not in forgotten] for session, found in sessions.items()}
    return {session: prompts for session, prompts in rest.items() if prompts}


def _is_excluded(context: Context, prompts: list[Prompt]) -> bool:
    projects = {each.project or "" for each in prompts} if context.settings.exclude else ()
    return any(not each or excludes(context, each, folder_name(each)) for each in projects)


def _rescue(writer: Writer, changes: ChangeDetector, sessions: dict[str, list[Prompt]], seen: _Seen) -> Rescued:
    result, context = Rescued(), writer.context
    if not sessions:
        return result
    packer, pastes = pack.Packer(writer), find_pastes(changes.claude_dir)

    def work(session: str) -> pack.Packed | None:
        known = list(packer.readable_heads(session))
        stored = set(_stored_prompts(context, known))
        prompts = [each for each in sessions[session] if _uuid(session, each) not in stored]
        if not prompts or any(head.meta.records for head in known):
            return None
        project = prompts[0].project or ""
        folder = folder_name(project) or layout.UNKNOWN_FOLDER
        files = {
            layout.transcript_path(folder, session): [],
            layout.prompts_path(folder, session, int(prompts[0].timestamp)): [
                b"".join(_record(session, each, full_text(each, pastes)) for each in prompts)
            ],
        }
        with work_limit(sum(len(chunk) for content in files.values() for chunk in content)):
            redacted = redacting.redact(redacting.scan(packer.redactor, files), files)
        origin = pack.Origin(str(changes.claude_dir), prompts[-1].time, repository=find_repository(project))
        return packer.pack(session, redacted, origin)

    batch: list[pack.Packed] = []
    for session, outcome in in_parallel(work, list(sessions), lambda each: 1000 * len(sessions[each])):
        if isinstance(outcome, Exception):
            result.failed[session] = explain(outcome)
            seen.done[session] = sessions[session][0].timestamp - 1
            context.log("rescue failed", session=session, trace=outcome.__notes__)
        elif outcome:
            batch.append(outcome)
    pack.commit(writer, batch)
    if batch:
        result.sessions = [each.meta.id for each in batch]
        context.log("rescued", sessions=result.sessions)
    return result


def _stored_prompts(context: Context, heads: Collection[Described]) -> Iterator[str | None]:
    for head in heads:
        with suppress(ArchiveError):
            for path, content in stream_files(context, head.snapshot) if not head.meta.records else ():
                if layout.is_rescued(path):
                    yield from map(record_uuid, lines(content))


def _uuid(session: str, prompt: Prompt) -> str:
    """The same on every machine. It is not derived from the text, which may hold a secret."""
    return derived_uuid(blake3(f"{session} {prompt.timestamp}".encode()).hexdigest())


def _record(session: str, prompt: Prompt, text: str) -> bytes:
    record = {
        "type": "user",
        "sessionId": session,
        "cwd": prompt.project or "",
        "message": {"role": "user", "content": text},
        "uuid": _uuid(session, prompt),
        "timestamp": datetime.fromtimestamp(prompt.time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }
    return msgspec.json.encode(record) + b"\n"
