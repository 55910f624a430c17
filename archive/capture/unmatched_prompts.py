"""Old clients wrote no session id into history.jsonl. A prompt's text and time tell whether a transcript has it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from archive.claude.files import layout
from archive.claude.files.history import Prompt
from archive.claude.files.live import LiveSession
from archive.claude.files.reading import read_session
from archive.claude.transcript.reader import TurnReader
from archive.claude.transcript.records import moment
from archive.claude.transcript.turns import Text
from archive.content import Files
from archive.context import Context
from archive.errors import ArchiveError
from archive.snapshots.unpack import folder_of, load
from archive.store.folder import KEPT, TRASH, Shelf
from archive.store.names import Snapshot
from archive.store.spool import Spool
from archive.system.parallel import in_parallel
from archive.units import DAY, HOUR

_DELAY = HOUR  # between typing a prompt and its record, for instance while Claude finishes a long turn
_LONGEST_SESSION = 90 * DAY
_OPENING = 200  # characters

# From here on, the history and a transcript may differ.
_STAND_IN = re.compile(r"\[(?:REDACTED:|Pasted text #|\.\.\.Truncated text #|Image)")

_Said = tuple[float, str]


def without_transcripts(
    context: Context, sessions: dict[str, list[Prompt]], live: Sequence[LiveSession]
) -> dict[str, list[Prompt]]:
    """The same sessions, without the prompts that a live or an archived transcript of their project has."""
    unnamed = {session: prompts for session, prompts in sessions.items() if not prompts[0].session_id}
    folders = {session: layout.folder_name(prompts[0].project or "") for session, prompts in unnamed.items()}
    first, last = min(each[0].time for each in unnamed.values()), max(each[-1].time for each in unnamed.values())
    wanted = set(folders.values())
    jobs = [job for job in _transcripts(context, live, first - DAY, last + _LONGEST_SESSION) if job[0] in wanted]
    said: dict[str, list[_Said]] = {folder: [] for folder in wanted}
    for (folder, _, _), outcome in in_parallel(lambda job: _prompts_in(job[2]()), jobs, lambda job: job[1]):
        said[folder] += () if isinstance(outcome, Exception) else outcome
    for each in said.values():
        each.sort()
    result = {session: prompts for session, prompts in sessions.items() if session not in unnamed}
    for session, prompts in unnamed.items():
        rest = [each for each in prompts if not _was_said(each, said[folders[session]])]
        if not all(each.is_slash_command for each in rest):
            result[session] = rest
    return result


def _transcripts(
    context: Context, live: Sequence[LiveSession], start: float, end: float
) -> Iterator[tuple[str, int, Callable[[], Files]]]:
    """The project folder, the size and a way to read each session that was last active between the two times."""
    for each in live:
        if each.transcript and start <= each.modified:
            yield each.folder, each.size, partial(read_session, each, [])
    alive = {each.id for each in live if each.transcript}
    for shelf in (KEPT, TRASH) if context.access.can_read() else ():
        for snapshot in context.folder.snapshots(shelf):
            with suppress(ArchiveError):
                if snapshot.session not in alive and start <= snapshot.ended <= end:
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


def _was_said(prompt: Prompt, said: list[_Said]) -> bool:
    opening = _opening(prompt.display)
    near = said[bisect_left(said, (prompt.time - _DELAY,)) : bisect_left(said, (prompt.time + _DELAY,))]
    return any(text.startswith(opening) or opening.startswith(text) for _, text in near)
