"""Decides who said a record's text: the user, a teammate, a hook or Claude Code itself."""

from collections.abc import Iterator
from typing import Any

import msgspec

from archive.claude.transcript import markup
from archive.claude.transcript.markup import Said
from archive.claude.transcript.records import ContentBlock, Record, Sender, Source, blocks_of, decoded, text_of
from archive.claude.transcript.turns import Kind
from archive.units import show_size

# By `origin.kind`. A message of any other origin comes from Claude Code.
_SENDERS: dict[str, Kind] = {
    "": "prompt",
    "human": "prompt",
    "channel": "prompt",
    "peer": "teammate",
    "teammate": "teammate",
    "coordinator": "teammate",
    "hook": "hook",
}
_UNSEEN_SYSTEM_RECORDS = frozenset({"compact_boundary", "microcompact_boundary", "turn_duration"})
_UNSEEN_HOOK_RECORDS = frozenset({"hook_success", "hook_additional_context"})  # written for the model


def in_users_name(content: str | list[ContentBlock], origin: Sender | None, is_meta: bool) -> list[Said]:
    """The parts of a message in the user's role. Its text blocks make one prompt, which comes first."""
    origin = origin or Sender()
    sender = _SENDERS.get(origin.kind, "notice")
    # `isMeta` marks text for the model, such as an expanded skill, but also messages that arrive from outside.
    is_unseen = is_meta and sender != "teammate" and origin.kind != "channel"
    typed, parts, attached = [], [], ""
    for block in blocks_of(content):
        if block.text:
            for part in markup.said(block.text):
                if part.wrapped:
                    parts.append(part)
                elif part.text and not is_unseen:
                    typed.append(part.text)
        elif is_unseen or block.type.endswith("tool_result"):
            continue
        elif block.type == "image":
            attached = "[Image]"
        elif (part := document(block)).text:
            parts.append(part)
            attached = "[Document]"
    has_prompt = any(part.kind == "prompt" for part in parts)
    if text := "\n\n".join(typed) or ("" if has_prompt else attached):
        parts.insert(0, Said(sender, text, origin.name))
    return [part for part in parts if part.text]


def document(block: ContentBlock) -> Said:
    """An attached file, or a block of a type that we do not know."""
    text = text_of(msgspec.structs.replace(block, title=None)).strip()
    if not text and isinstance(source := block.source, Source) and source.data:
        text = f"{source.media_type}, {show_size(len(source.data) * 3 / 4)}"
    return Said("document", text or block.title or "", block.title or "")


def from_client(record: Record) -> Iterator[Said]:
    """What Claude Code showed for a record that is not a message. A type that we do not know shows its text."""
    content = markup.uncoloured(text_of(record.content) or record.text).strip()
    if attached := record.attachment:
        if attached.type.startswith("hook_") and attached.type not in _UNSEEN_HOOK_RECORDS:
            fields = map(decoded, (attached.blocking_error, attached.message, attached.content))
            yield Said("hook", next(filter(None, map(_message, fields)), attached.stderr).strip(), attached.hook_name)
    elif record.subtype == "local_command":
        yield from markup.said(content)
    elif record.subtype == "stop_hook_summary":
        yield from (Said("hook", _message(each), "Stop") for each in (decoded(record.hook_errors), record.stop_reason))
    elif record.subtype == "away_summary":
        yield Said("recap", content.removesuffix("(disable recaps in /config)").strip())
    elif record.subtype == "api_error" and not content:
        if record.retry_attempt <= 1:  # each further attempt replaces the message on screen
            yield Said("notice", f"API error: {_message(decoded(record.error)) or 'retrying'}")
    elif record.subtype not in _UNSEEN_SYSTEM_RECORDS and not record.is_meta:
        yield Said("notice", content)


def _message(value: Any) -> str:
    """The text of an error, which may be a string, a list or a nest of objects."""
    if isinstance(value, dict):
        return _message(value.get("blockingError") or value.get("message") or value.get("error"))
    if isinstance(value, list):
        return "\n".join(filter(None, map(_message, value)))
    return markup.uncoloured(value).strip() if isinstance(value, str) else ""
