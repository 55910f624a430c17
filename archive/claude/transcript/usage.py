"""How many tokens each of Claude's replies used."""

import sys
from contextlib import suppress
from typing import Annotated

import msgspec
from blake3 import blake3

from archive.claude.transcript.records import Record, moment

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)] | None


class _Usage(msgspec.Struct, gc=False):
    input_tokens: _Count = 0
    output_tokens: _Count = 0
    cache_read_input_tokens: _Count = 0
    cache_creation_input_tokens: _Count = 0


_decode_usage = msgspec.json.Decoder(_Usage).decode


class Reply(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """Kept small, because a session can have hundreds of thousands."""

    id: int  # a digest that is the same in every session that holds a copy of the reply, or 0 if it has no id
    time: int  # in seconds since the epoch, or 0 if it is unknown
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class UsageCounter:
    """A reply spans several records, each with the counts so far. The highest count is the final one."""

    def __init__(self) -> None:
        self._replies: dict[int, Reply] = {}

    def add_records(self, batch: list[Record], _agent: str) -> None:
        for outer in batch:
            # A subagent's replies are often kept only in the progress records of its parent.
            record = outer.data.message if outer.data and isinstance(outer.data.message, Record) else outer
            if record.message and record.message.usage and (reply := _reply(record, outer.timestamp)):
                known = self._replies.setdefault(key := reply.id or len(self._replies), reply)
                if reply.tokens > known.tokens:
                    self._replies[key] = msgspec.structs.replace(reply, time=known.time)

    def replies(self) -> list[Reply]:
        return [reply for reply in self._replies.values() if reply.tokens]


def _reply(record: Record, timestamp: str) -> Reply | None:
    assert record.message
    with suppress(ValueError, RecursionError):
        usage = _decode_usage(record.message.usage)
        # Some gateways give every reply the same id, so the request's id is part of it.
        name = record.message.id + record.request_id or record.uuid
        return Reply(
            int.from_bytes(blake3(name.encode()).digest(8)) if name else 0,
            int(moment(record.timestamp or timestamp) or 0),
            sys.intern(record.message.model),
            usage.input_tokens or 0,
            usage.output_tokens or 0,
            usage.cache_read_input_tokens or 0,
            usage.cache_creation_input_tokens or 0,
        )
    return None
