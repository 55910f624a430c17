"""Find sessions outside Claude Code's own folder: a loose transcript, a folder of them, or an old backup."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from archive.claude.files import layout
from archive.claude.files.live import LiveFile, LiveSession, find_plans, read_session
from archive.claude.files.reading import chunks
from archive.claude.transcript.records import first_value, record_uuid
from archive.content import lines

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UNKNOWN_PROJECT = "imported"

Plans = dict[str, dict[str, LiveFile]]


def transcripts_under(path: Path) -> Iterator[Path]:
    """Subagents' files belong to their session, and are not transcripts of their own."""
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if f"{name}.jsonl" not in names and name != "subagents")
        yield from (
            file for name in sorted(names) if name.endswith(".jsonl") and (file := Path(folder, name)).is_file()
        )


def claude_dir_of(transcript: Path) -> Path | None:
    return transcript.parents[2] if transcript.parent.parent.name == "projects" else None


def read_foreign(transcript: Path) -> LiveSession | None:
    """None unless it is a transcript."""
    file = LiveFile(str(transcript), transcript.stat())
    if not any(b'"type"' in line and record_uuid(line) for line in lines(chunks(file, 64 << 10))):
        return None
    name = transcript.stem
    if not _UUID.fullmatch(name) and not name.startswith("agent-"):
        name = first_value(chunks(file, 64 << 10), "sessionId") or name
    if root := claude_dir_of(transcript):
        folder = transcript.parent.name
    else:
        folder = layout.folder_name(first_value(chunks(file, 64 << 10), "cwd") or _UNKNOWN_PROJECT)
    return read_session(root or transcript.parent, layout.session_id(name), folder, str(transcript))


def plans_beside(transcript: Path) -> Plans:
    return find_plans(claude_dir_of(transcript) or transcript.parent)
