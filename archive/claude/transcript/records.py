"""A transcript's bytes as records. The format is Claude Code's own and it changes, so no input is an error."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any, Literal, TypeVar

import msgspec

from archive.content import blocks, lines

# The structs name only the fields that we need. The decoder skips the rest, which is most of the bytes.
# A `Raw` field is large, seldom needed or of varying type, and is decoded only on demand.


class Source(msgspec.Struct, gc=False):
    type: str = ""
    media_type: str = ""
    data: str = ""
    content: "str | list[ContentBlock]" = ""


class ContentBlock(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    content: "str | list[ContentBlock] | ContentBlock" = ""
    is_error: bool | None = None
    source: Source | str | None = None
    title: str | None = None
    url: str = ""
    stdout: str = ""
    stderr: str = ""


class Message(msgspec.Struct, gc=False):
    content: str | list[ContentBlock] = ""
    id: str = ""
    model: str = ""
    usage: msgspec.Raw = msgspec.Raw()


class Sender(msgspec.Struct, gc=False):
    """Who sent a message that is recorded in the user's name."""

    kind: str = ""
    name: str = ""


class Attachment(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: str | list[ContentBlock] = ""
    filename: str = ""
    is_meta: bool = False
    origin: Sender | None = None
    hook_name: str = ""
    content: msgspec.Raw = msgspec.Raw()
    message: msgspec.Raw = msgspec.Raw()
    blocking_error: msgspec.Raw = msgspec.Raw()
    stderr: str = ""


class LiveTurn(msgspec.Struct, gc=False, rename="camel"):
    agent_id: str = ""
    message: "Record | str | None" = None


class Worktree(msgspec.Struct, gc=False, rename="camel"):
    original_cwd: str = ""
    worktree_path: str = ""


class Record(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None  # the parent across a compaction
    session_id: str = ""
    request_id: str = ""
    timestamp: str = ""
    cwd: str = ""
    slug: str | None = None  # the name of the session's plan
    git_branch: str | None = None
    agent_id: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    origin: Sender | None = None
    plan_content: str = ""
    message: Message | None = None
    tool_use_result: msgspec.Raw = msgspec.Raw()
    attachment: Attachment | None = None
    data: LiveTurn | None = None
    parent_tool_use_id: str | None = msgspec.field(default=None, name="parentToolUseID")
    operation: str = ""
    content: str | list[ContentBlock] = ""
    text: str = ""
    hook_errors: msgspec.Raw = msgspec.Raw()
    stop_reason: str | None = None
    error: msgspec.Raw = msgspec.Raw()
    retry_attempt: int = 0
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    leaf_uuid: str = ""
    pr_number: int = 0
    pr_url: str = ""
    worktree_session: Worktree | None = None


class Sidecar(msgspec.Struct, gc=False, rename="camel"):
    """A subagent's `.meta.json`, a `toolUseResult`, or `custom-title.json`."""

    agent_id: str = ""
    tool_use_id: str = ""
    custom_title: str = ""


class Ids(msgspec.Struct, gc=False):
    uuid: str | None = None
    cwd: str | None = None
    sessionId: str | None = None


Shape = TypeVar("Shape", bound=msgspec.Struct)

_REFUSED = (msgspec.DecodeError, ValueError, RecursionError)
# A progress record holds whole messages of a subagent, which must not be taken for the records that follow a cut.
_RECORD_START = r'\{\s*"parentUuid"|(?<!"message":)(?<!\[)(?<!\},)\{\s*"type":\s*"(?:user|assistant|summary)"'
_ESCAPE = r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w"
# Each failed attempt to parse a damaged line may read to its end, so the attempts are limited.
_FALSE_STARTS = 16
_INNER: dict[tuple[type, str], type[msgspec.Struct]] = {
    (Record, "message"): Message,
    (Record, "data"): LiveTurn,
    (Record, "attachment"): Attachment,
    (LiveTurn, "message"): Record,
    (Message, "content"): ContentBlock,
    (ContentBlock, "content"): ContentBlock,
}

_fields = cache(msgspec.structs.fields)


def batches(chunks: Iterable[bytes], shape: type[Shape]) -> Iterator[list[Shape]]:
    """Every record that can be parsed, in order, a few megabytes at a time."""
    for block in blocks(chunks):
        try:
            yield _decoder(shape).decode_lines(block)
        except _REFUSED:
            yield [record for line in lines([block]) for record in _on_line(line, shape)]


def whole(chunks: Iterable[bytes], shape: type[Shape]) -> Shape:
    """The one object in a small JSON file, or an empty one."""
    return next(_on_line(b"".join(chunks), shape), shape())


def moment(timestamp: str) -> float | None:
    """A record's timestamp in seconds since the epoch, if it is one that every time zone can show."""
    try:
        time = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() if 1970 < time.year < 9999 else None


def blocks_of(content: str | list[ContentBlock] | ContentBlock) -> list[ContentBlock]:
    return (
        [ContentBlock("text", content)]
        if isinstance(content, str)
        else content
        if isinstance(content, list)
        else [content]
    )


def text_of(content: str | list[ContentBlock] | ContentBlock, depth: int = 8) -> str:
    """The readable text of content blocks, whatever their types."""
    if isinstance(content, str):
        return content
    texts: list[str | None] = []
    for block in blocks_of(content) if depth else ():
        texts += block.title, block.url, block.text, block.stdout, block.stderr, text_of(block.content, depth - 1)
        if isinstance(source := block.source, Source):
            texts.append(source.data if source.type == "text" else text_of(source.content, depth - 1))
    return "\n".join(filter(None, texts))


def decoded(raw: msgspec.Raw) -> Any:
    """The value of a raw field, or None."""
    with suppress(*_REFUSED):
        return shallow(msgspec.json.decode(raw))
    return None


def content_text(encoded: bytes) -> str:
    """The text of a JSON list of content blocks, or "" if it is anything else."""
    with suppress(*_REFUSED):
        content = msgspec.json.decode(encoded, type=list[ContentBlock])
        return text_of(content) if all(block.type in ("text", "image") for block in content) else ""
    return ""


def record_uuid(line: bytes) -> str | None:
    """The top-level `uuid` of the first record on a line."""
    return next(_on_line(line, Ids), Ids()).uuid


def first_value(chunks: Iterable[bytes], field: Literal["cwd", "sessionId"]) -> str | None:
    """That field of the first record that has it. Reads no further."""
    values = (getattr(ids, field) for line in lines(chunks) for ids in _on_line(line, Ids))
    return next(filter(None, values), None)


def shallow(value: Any, depth: int = 40) -> Any:
    """A JSON value cut off at a depth to which code can safely recurse."""
    if isinstance(value, dict):
        return {key: shallow(item, depth - 1) for key, item in value.items()} if depth else "…"
    if isinstance(value, list):
        return [shallow(item, depth - 1) for item in value] if depth else "…"
    return value


@cache
def _decoder(shape: type[msgspec.Struct]) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape)


def _on_line(line: bytes, shape: type[Shape]) -> Iterator[Shape]:
    try:
        return iter([_decoder(shape).decode(line)])
    except _REFUSED:
        return (_fitted(shallow(found), shape) for found in _objects(line))


def _objects(line: bytes) -> Iterator[dict[str, Any]]:
    """The complete JSON objects on a line that has junk, cut records, bad UTF-8 or halves of surrogate pairs."""
    import json

    text = re.sub(_ESCAPE, lambda escape: escape[1] or "\ufffd", line.decode(errors="replace"))
    decoder = json.JSONDecoder(strict=False, parse_constant=str)
    start, false_starts = text.find("{"), 0
    while start >= 0 and false_starts < _FALSE_STARTS:
        try:
            found, end = decoder.raw_decode(text, start)
        except _REFUSED:
            again = re.compile(_RECORD_START).search(text, start + 1)
            start, false_starts = again.start() if again else -1, false_starts + 1
        else:
            yield found
            start = text.find("{", end)


def _fitted(found: dict[str, Any], shape: type[Shape]) -> Shape:
    """The object as that struct, without the fields that have an unexpected type."""
    kept = {}
    for field in _fields(shape):
        if (value := found.get(field.encode_name, ...)) is ...:
            continue
        if inner := _INNER.get((shape, field.name)):
            if isinstance(value, dict):
                value = _fitted(value, inner)
            elif isinstance(value, list):
                value = [_fitted(item, inner) for item in value if isinstance(item, dict)]
        with suppress(*_REFUSED):
            is_raw = field.type is msgspec.Raw
            kept[field.name] = msgspec.Raw(msgspec.json.encode(value)) if is_raw else msgspec.convert(value, field.type)
    return shape(**kept)
