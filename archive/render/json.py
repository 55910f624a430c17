"""A session as JSON, in the shape that docs/export.md describes."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from archive.claude.transcript.conversation import conversation
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Entry, Image, Rewound, Step, Subagent, Text
from archive.content import Files

VERSION = 1

# JSON lets these stand unescaped, but a terminal would act on them.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def render(session_id: str, summary: Summary, files: Files) -> Iterator[str]:
    head = {
        "version": VERSION,
        "id": session_id,
        "title": summary.title,
        "project": summary.project,
        "started": _iso(summary.started),
        "ended": _iso(summary.ended),
        "branches": summary.branches,
        "read": summary.read,
        "changed": summary.changed,
        "commits": [{"hash": commit, "subject": subject} for commit, subject in summary.commits],
    }
    yield from _with_turns(head, conversation(files))
    yield "\n"


def _with_turns(head: dict[str, Any], entries: Iterable[Entry]) -> Iterator[str]:
    """The object `head` with one more member, which is written as it is read."""
    yield _encoded(head)[:-1] + ',"turns":['
    for number, entry in enumerate(entries):
        yield ",\n" if number else "\n"
        if isinstance(entry, Rewound):
            yield from _with_turns({"type": "rewound"}, entry.entries)
        else:
            yield _encoded(_shaped(entry))
    yield "\n]}"


def _shaped(entry: Entry) -> dict[str, Any]:
    match entry:
        case Text():
            return {"type": entry.kind, "timestamp": entry.timestamp or None, "text": entry.text}
        case Image():
            when = entry.timestamp or None
            return {"type": "image", "timestamp": when, "media_type": entry.media_type, "data": entry.data}
        case Step(call, result, subagent):
            return {
                "type": "call",
                "timestamp": call.timestamp or None,
                "id": call.id,
                "tool": call.tool or None,
                "input": call.input,
                "subagent": subagent and _shaped(subagent),
                "result": result
                and {"text": result.text, "failed": result.failed, "images": [*map(_shaped, result.images)]},
            }
    assert isinstance(entry, Subagent)
    return {"type": "subagent", "id": entry.id, "turns": [*map(_shaped, entry.entries)]}


def _encoded(value: dict[str, Any]) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode())


def _iso(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
