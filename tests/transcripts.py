"""Builds sessions as Claude Code writes them, for the tests of the reader and the views."""

import itertools
import json

from archive.claude.transcript.passages import index
from archive.claude.transcript.reader import turn_source
from archive.render.document import Document

ID = "5e551011-0000-4000-8000-000000000000"
FOLDER = f"projects/-shop/{ID}"
_numbers = itertools.count()


def record(kind, content, **fields):
    return {
        "parentUuid": None,
        "type": kind,
        "message": {"role": kind, "content": content},
        "uuid": f"u{next(_numbers)}",
        "timestamp": "2026-03-01T10:00:00.000Z",
        "cwd": "/shop",
        **fields,
    }


def user(content, **fields):
    return record("user", content, **fields)


def reply(text, **fields):
    return record("assistant", [{"type": "text", "text": text}], **fields)


def call(call_id, tool, **arguments):
    return record("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])


def result(call_id, content, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}
    return user([block], **fields)


def image(data, media_type="image/png"):
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def jsonl(*records):
    """Bytes pass as they are."""
    encoded = (r if isinstance(r, bytes) else json.dumps(r, separators=(",", ":")).encode() for r in records)
    return b"".join(line + b"\n" for line in encoded)


def session(*records, side=None):
    """`side` names files by their path in the session's own folder, or under `plans/`."""
    files = {f"{FOLDER}.jsonl": [jsonl(*records)]}
    for path, content in (side or {}).items():
        files[path if path.startswith("plans/") else f"{FOLDER}/{path}"] = [content]
    return files


def stored(folder, id_start=""):
    """The files of each session in a folder that is laid out as Claude Code's."""
    for transcript in sorted(folder.glob(f"projects/*/{id_start}*.jsonl")):
        paths = [transcript, *sorted(transcript.with_suffix("").rglob("*")), *folder.glob("plans/*")]
        yield {str(path.relative_to(folder)): [path.read_bytes()] for path in paths if path.is_file()}


def summary_of(files):
    return index(files, lambda _: None)


def passages(files):
    found = []
    index(files, found.append)
    return [(passage.role, passage.text) for passage in found]


def numbers(files):
    found = []
    index(files, found.append)
    return [(passage.turn, passage.text) for passage in found]


def document(files, turns=None):
    return Document.read(ID, summary_of(files), turn_source(files), turns)


def rendered(view, files, **options):
    return "".join(view.render(document(files), **options))


def mapped(*sessions):
    """The map of sessions in worktrees. The first is in the main one, and the others have the ids 1, 2 and so on."""
    from archive.render.project_map import MappedSession, render

    summaries = [summary_of(files) for files in sessions]
    main = summaries[0].project
    return "".join(render([MappedSession(str(n or ID), each, each.project, main) for n, each in enumerate(summaries)]))
