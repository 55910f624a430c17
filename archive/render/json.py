"""A session as JSON, in the shape that docs/export.md describes."""

from collections.abc import Iterator
from typing import Any

import msgspec

from archive.claude.transcript.conversation import Item, SideBranch, Step, Subagent
from archive.claude.transcript.turns import Image, Text
from archive.render.document import Document
from archive.render.terminal_text import escaped_in_json
from archive.units import utc_time

VERSION = 1


def render(document: Document) -> Iterator[str]:
    summary = document.summary
    head = {
        "version": VERSION,
        "id": document.session_id,
        "resumable": summary.basis == "transcript",
        "title": summary.title,
        "project": summary.project,
        "started": utc_time(summary.started),
        "ended": utc_time(summary.ended),
        "branches": summary.git_branches,
        "read": summary.read,
        "changed": summary.changed,
        "commits": [{"hash": each.hash, "subject": each.subject, "turn": each.turn} for each in summary.commits],
        "pull_requests": [{"number": each.number, "url": each.url} for each in summary.pull_requests],
    }
    yield _encoded(head)[:-1] + ',"turns":['  # the turns are written as they are read
    for position, item in enumerate(document.items()):
        yield (",\n" if position else "\n") + _encoded(_shaped(item))
    yield "\n]}\n"


def _shaped(item: Item | SideBranch) -> dict[str, Any]:
    if isinstance(item, SideBranch):
        kind, name = item.branch
        about = {"type": "rewound"} if kind == "rewound" else {"type": "branch", "source": kind, "name": name}
        return {**about, "turns": [*map(_shaped, item.items)]}
    if isinstance(item, Subagent):
        return {
            "type": "subagent",
            "turn": item.number,
            "id": item.envelope.agent,
            "turns": [*map(_shaped, item.items)],
        }
    common = {"turn": item.number, "timestamp": item.envelope.timestamp or None}
    match item:
        case Text():
            return {"type": item.kind, **common, **({"name": item.name} if item.name else {}), "text": item.text}
        case Image():
            return {"type": "image", **common, "media_type": item.media_type, "data": item.data}
        case Step(call, result, subagent):
            images = result and [_shaped(msgspec.structs.replace(each, number=item.number)) for each in result.images]
            return {
                "type": "call",
                **common,
                "id": call.id,
                "tool": call.tool or None,
                "input": call.input,
                "subagent": subagent and _shaped(subagent),
                "result": result and {"text": result.text, "failed": result.failed, "images": images},
            }


def _encoded(value: dict[str, Any]) -> str:
    return escaped_in_json(msgspec.json.encode(value).decode())
