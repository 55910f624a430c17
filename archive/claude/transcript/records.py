"""A transcript's bytes as records. The format is Claude Code's own and changes, so no input is an error."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Literal, TypeVar

import msgspec

from archive.content import blocks, lines

# The structs name only what some view needs: the decoder skips the rest, most of the bytes, without copying.


class Source(msgspec.Struct, gc=False):
    media_type: str = ""
    data: str = ""


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    content: "str | list[Block]" = ""
    is_error: bool | None = None
    source: Source | None = None


class Message(msgspec.Struct, gc=False):
    content: str | list[Block] = ""


class Attachment(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: str | list[Block] = ""
    filename: str = ""
    is_meta: bool = False


class Progress(msgspec.Struct, gc=False, rename="camel"):
    agent_id: str = ""
    message: "Record | str | None" = None


class Record(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: str = ""
    cwd: str = ""
    git_branch: str | None = None
    agent_id: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    plan_content: str = ""
    message: Message | None = None
    tool_use_result: msgspec.Raw = msgspec.Raw()  # nearly half of all bytes, and seldom needed
    attachment: Attachment | None = None
    data: Progress | None = None
    parent_tool_use_id: str | None = msgspec.field(default=None, name="parentToolUseID")
    operation: str = ""
    content: str | list[Block] = ""
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    leaf_uuid: str = ""


class Sidecar(msgspec.Struct, gc=False, rename="camel"):
    """A subagent's `.meta.json`, a `toolUseResult`, or `custom-title.json`."""

    agent_id: str = ""
    tool_use_id: str = ""
    custom_title: str = ""


class _Ids(msgspec.Struct, gc=False):
    uuid: str | None = None
    cwd: str | None = None
    sessionId: str | None = None


Shape = TypeVar("Shape", bound=msgspec.Struct)

_REFUSED = (msgspec.DecodeError, ValueError, RecursionError)
_RECORD_START = r'\{\s*"(?:parentUuid"|type":\s*"(?:user|assistant|summary)")'
_ESCAPE = r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w"
# Each false start may read to the end of the line, so their number is bounded.
_FALSE_STARTS = 16
_INNER: dict[tuple[type, str], type[msgspec.Struct]] = {
    (Record, "message"): Message,
    (Record, "data"): Progress,
    (Progress, "message"): Record,
    (Message, "content"): Block,
    (Block, "content"): Block,
}

_fields = cache(msgspec.structs.fields)


def batches(chunks: Iterable[bytes], shape: type[Shape]) -> Iterator[list[Shape]]:
    """Every record that can be made out, in order, a few megabytes' worth at a time."""
    for block in blocks(chunks):
        try:
            yield _decoder(shape).decode_lines(block)
        except _REFUSED:
            yield [record for line in lines([block]) for record in _on_line(line, shape)]


def whole(chunks: Iterable[bytes], shape: type[Shape]) -> Shape:
    """The one object in a small JSON file, or an empty one."""
    return next(_on_line(b"".join(chunks), shape), shape())


def text_of(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content if block.text)


def content_text(encoded: bytes) -> str:
    """The text of a JSON list of content blocks, or "" if it is anything else."""
    with suppress(*_REFUSED):
        content = msgspec.json.decode(encoded, type=list[Block])
        return text_of(content) if all(block.type in ("text", "image") for block in content) else ""
    return ""


def record_uuid(line: bytes) -> str | None:
    """The top-level `uuid` of the first record on a line."""
    return next(_on_line(line, _Ids), _Ids()).uuid


def first_value(chunks: Iterable[bytes], field: Literal["cwd", "sessionId"]) -> str | None:
    """That field of the first record that has it. Reads no further."""
    values = (getattr(ids, field) for line in lines(chunks) for ids in _on_line(line, _Ids))
    return next(filter(None, values), None)


def shallow(value: Any, depth: int = 40) -> Any:
    """A JSON value cut off at a depth that code may recurse to."""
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
    """The whole JSON objects among junk, cut records, bad UTF-8 and halves of surrogate pairs."""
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
    """The object as that struct, less each field that has another type than we expect."""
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
            kept[field.name] = msgspec.convert(value, field.type)
    return shape(**kept)
