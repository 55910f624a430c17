"""Old clients wrote no session id into history.jsonl. A prompt's text and time tell whether a transcript has it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import partial

from archive.claude.files import layout
from archive.claude.files.folder_name import folder_name
from archive.claude.files.history import LONGEST_SESSION, Prompt
from archive.claude.files.live import LiveSession
from archive.claude.files.reading import read_session
from archive.claude.transcript.reader import TurnReader
from archive.claude.transcript.records import moment
from archive.claude.transcript.turns import Text
from archive.content import Files, lines
from archive.context import Context
from archive.errors import ArchiveError
from archive.snapshots import pack, redacting
from archive.snapshots.deletion import delete_superseded
from archive.snapshots.unpack import folder_of, load
from archive.snapshots.writer import Writer
from archive.store import marks
from archive.store.catalog import Described
from archive.store.folder import KEPT, TRASH, Shelf
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.parallel import in_parallel
from archive.units import DAY, HOUR

_DELAY = HOUR  # between typing a prompt and its record, for instance while Claude finishes a long turn
_OPENING = 200  # characters

# From here on, the history and a transcript may differ.
_STAND_IN = re.compile(r"\[(?:REDACTED:|Pasted text #|\.\.\.Truncated text #|Image)")

_Said = tuple[float, str]
_Job = tuple[str, int, Callable[[], Files]]


def without_transcripts(
    context: Context, sessions: dict[str, list[Prompt]], live: Sequence[LiveSession], only: Container[str] | None = None
) -> dict[str, list[Prompt]]:
    """The same sessions, without the prompts that a live or an archived transcript of their project has.

    Of the archived transcripts, `only` those with some ids may count.
    """
    unnamed = {session: prompts for session, prompts in sessions.items() if not prompts[0].session_id}
    if not unnamed:
        return sessions
    folders = {session: folder_name(prompts[0].project or "") for session, prompts in unnamed.items()}
    first, last = min(each[0].time for each in unnamed.values()), max(each[-1].time for each in unnamed.values())
    wanted = set(folders.values())
    jobs = [job for job in _transcripts(context, live, first - DAY, last + LONGEST_SESSION, only) if job[0] in wanted]
    said: dict[str, list[_Said]] = {folder: [] for folder in wanted}
    for (folder, _, _), outcome in in_parallel(lambda job: _prompts_in(job[2]()), jobs, lambda job: job[1]):
        said[folder] += () if isinstance(outcome, Exception) else outcome
    for each in said.values():
        each.sort()
    result = {session: prompts for session, prompts in sessions.items() if session not in unnamed}
    for session, prompts in unnamed.items():
        rest = [each for each in prompts if not _was_said(each.time, _opening(each.display), said[folders[session]])]
        if not all(each.is_slash_command for each in rest):
            result[session] = rest
    return result


def remove_matched(writer: Writer, days: list[Snapshot], transcripts: list[Snapshot]) -> None:
    """Take out of the rescued `days` the prompts that these transcripts have. A day with no others is replaced."""
    context = writer.context
    rescued, arrived = (
        [each for found in writer.catalog.describe(some)[0].values() for each in found] for some in (days, transcripts)
    )
    folders, said = {folder_of(each.meta) for each in rescued}, dict[Snapshot, list[_Said]]()
    for snapshot, meta in arrived:
        if meta.records and meta.is_signed and folder_of(meta) in folders:  # a forged one must delete nothing
            with suppress(ArchiveError):
                said[snapshot] = sorted(_prompts_in(_load(context, snapshot, KEPT)))
    packer, batch, successors = pack.Packer(writer), [], {}
    for day in rescued:
        found = [each for each, meta in arrived if each in said and folder_of(meta) == folder_of(day.meta)]
        with suppress(ArchiveError):
            rest, matched = _without(context, day, {each: said[each] for each in found})
            if matched and len(rest) > 1:
                redacted = redacting.redact(redacting.scan(packer.redactor, rest), rest)
                batch.append(packer.pack(day.meta.id, redacted, pack.Origin.of(day.meta)))
                successors[day.snapshot] = batch[-1].snapshot
            elif matched:
                successors[day.snapshot] = matched
    pack.commit(writer, batch, [marks.replaced(old, new) for old, new in successors.items()])
    delete_superseded(writer, [each for old in successors for each in writer.catalog.sessions[old.session]])


def _without(context: Context, day: Described, said: dict[Snapshot, list[_Said]]) -> tuple[Files, Snapshot | None]:
    """The day's files without what was said in the transcripts, and one of the transcripts that had any of it."""
    rest, matched = dict(_load(context, day.snapshot, KEPT) if said else {}), None
    for path in list(filter(layout.is_rescued, rest)):
        kept = []
        for line in lines(rest.pop(path)):
            prompts = [each for each in _prompts_in({path: [line]}) if each[1]]
            if holder := next((e for e in said for time, text in prompts if _was_said(time, text, said[e])), None):
                matched = holder
            else:
                kept.append(line + b"\n")
        rest |= {path: kept} if kept else {}
    return rest, matched


def _transcripts(
    context: Context, live: Sequence[LiveSession], start: float, end: float, only: Container[str] | None
) -> Iterator[_Job]:
    """The project folder, the size and a way to read each session that was last active between the two times."""
    for each in live:
        if each.transcript and start <= each.modified:
            yield each.folder, each.size, partial(read_session, each, [])
    alive = {each.id for each in live if each.transcript and only is None}
    for shelf in (KEPT, TRASH) if context.access.can_read() else ():
        for snapshot in context.folder.snapshots(shelf):
            with suppress(ArchiveError):
                is_wanted = snapshot.session not in alive and (only is None or snapshot.session in only)
                if is_wanted and start <= snapshot.ended <= end:
                    meta = context.catalog.read_meta(snapshot, shelf)
                    if meta.records and meta.kind == "session":
                        yield folder_of(meta), meta.size, partial(_load, context, snapshot, shelf)


def _load(context: Context, snapshot: Snapshot, shelf: Shelf) -> Files:
    return load(context, snapshot, Spool(context.dirs.state), shelf)


def _prompts_in(files: Files) -> list[_Said]:
    prompts = (turn for turn in TurnReader(files).turns() if isinstance(turn, Text) and turn.kind == "prompt")
    return [(moment(each.envelope.timestamp) or 0, _opening(each.text)) for each in prompts]


def _opening(text: str) -> str:
    """Ends with a NUL character only if it is the whole text."""
    head, *rest = _STAND_IN.split(text, 1)
    return ("".join(head.split()) + "\0" * (not rest))[:_OPENING]


def _was_said(time: float, opening: str, said: list[_Said]) -> bool:
    near = said[bisect_left(said, (time - _DELAY,)) : bisect_left(said, (time + _DELAY,))]
    return any(text.startswith(opening) or (text and opening.startswith(text)) for _, text in near)
