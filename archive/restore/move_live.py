"""Move a session that Claude Code still has to another project folder, for `restore --to`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from archive.capture.changes import ChangeDetector
from archive.capture.compare_contents import rewritten
from archive.claude.files import layout
from archive.claude.files.live import LiveFile, LiveSession, scan
from archive.claude.files.pointers import repoint
from archive.claude.files.reading import ChangedError, chunks
from archive.claude.files.running import running_sessions
from archive.content import Content, Repeatable
from archive.context import Context
from archive.errors import ArchiveError
from archive.system import durable


def move_live(context: Context, copies: list[LiveSession], folder: str) -> list[LiveSession]:
    """Move the live parts of one session into `folder`, and return them as they are afterwards.

    Files are renamed, so there are never two transcripts with one id, which would stop `claude --resume`.
    If this is interrupted, running it again finishes the move.
    """
    claude, session = context.dirs.claude, copies[0].id
    if session in running_sessions(claude) and any(each.transcript and each.folder != folder for each in copies):
        raise ArchiveError("It is running, so it was not moved.", "End it in Claude Code, and try again.")
    if sum(bool(each.transcript) for each in copies) > 1:
        cause = "Claude Code has it in more than one project folder, so it was not moved."
        raise ArchiveError(cause, "All copies are archived. Delete the ones that you do not need, and try again.")
    changes = ChangeDetector(context, claude)
    original = next(each for each in copies if each.transcript)
    record = changes.records([session]).get(session, {}).get(changes.digest(original.folder))
    for live in sorted(copies, key=lambda each: bool(each.transcript)):
        for name, file in reversed(live.files.items()):  # the transcript last
            if (new := layout.in_folder(name, folder)) != name and not os.path.lexists(claude / new):
                durable.make_folder((claude / new).parent)
                os.rename(file.path, claude / new)
                with suppress(OSError):
                    os.removedirs(os.path.dirname(file.path))

    moved = next(each for each in scan(claude, {session}).sessions if each.transcript)
    files = dict(record.files) if record else {}
    for name, file in moved.files.items():
        if layout.is_records(name) and len(moved.files) > 1:
            old = files.get(key := changes.digest(layout.file_key(name)))
            before = Repeatable(partial(chunks, file))
            after = Repeatable(partial(repoint, before, session, moved.files, str(claude), str(claude), anywhere=True))
            if _digest(context, before) == _digest(context, after):
                continue
            if old and old.length == file.stat.st_size:
                files[key] = rewritten(context.keys, old, before, after)
            durable.write_file(Path(file.path), _unless_changed(after, file))
    if record:  # so that the same conversation is not archived a second time
        changes.remember([(folder, replace(record, stamp=b"", files=files))])
    return scan(claude, {session}).sessions


def _digest(context: Context, content: Content) -> bytes:
    hasher = context.keys.hasher()
    for chunk in content:
        hasher.update(chunk)
    return hasher.digest()


def _unless_changed(content: Content, file: LiveFile) -> Iterator[bytes]:
    """A line that Claude Code appends meanwhile must not be lost."""
    yield from content
    if os.stat(file.path).st_ctime_ns != file.stat.st_ctime_ns:
        raise ChangedError
