"""How many tokens each of Claude's replies used."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from blake3 import blake3

from archive.claude.transcript.records import Message, Record, moment

_MOST_RECENT = 5000
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)] | None


class _Usage(msgspec.Struct, gc=False):
    input_tokens: _Count = 0
    output_tokens: _Count = 0
    cache_read_input_tokens: _Count = 0
    cache_creation_input_tokens: _Count = 0


_decode_usage = msgspec.json.Decoder(_Usage).decode


class Reply(msgspec.Struct, frozen=True, gc=False, array_like=True):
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
    """A reply spans several records, each with the counts so far. The highest count is the final one.

    Only recent replies are kept unpacked. One that comes again much later is listed twice, as it is in a fork.
    """

    def __init__(self) -> None:
        self._recent: dict[str | int, Reply] = {}
        self._packed: list[bytes] = []

    def add_records(self, batch: list[Record]) -> None:
        if len(self._recent) > _MOST_RECENT:
            self._pack()
        previous = None
        for outer in batch:
            # A subagent's replies are often kept only in the progress records of its parent.
            record = outer.data.message if outer.data and isinstance(outer.data.message, Record) else outer
            if record.message and record.message.usage:
                # Some gateways give every reply the same id, so the request's id is part of it.
                name = record.message.id + record.request_id or record.uuid
                if not name or (name, record.message.usage) != previous:
                    previous = name, record.message.usage
                    self._add(name, record.message, record.timestamp or outer.timestamp)

    def _add(self, name: str, message: Message, timestamp: str) -> None:
        try:
            usage = _decode_usage(message.usage)
        except (ValueError, RecursionError):
            return
        known = self._recent.get(name)
        reply = Reply(
            known.id if known else int.from_bytes(blake3(name.encode()).digest(8)) if name else 0,
            known.time if known else int(moment(timestamp) or 0),
            message.model,
            usage.input_tokens or 0,
            usage.output_tokens or 0,
            usage.cache_read_input_tokens or 0,
            usage.cache_creation_input_tokens or 0,
        )
        if not known or reply.tokens > known.tokens:
            self._recent[name or len(self._recent)] = reply

    def packed(self) -> bytes:
        """All replies, for `unpack_replies`."""
        self._pack()
        return msgspec.msgpack.encode(self._packed)

    def _pack(self) -> None:
        self._packed.append(msgspec.msgpack.encode([reply for reply in self._recent.values() if reply.tokens]))
        self._recent.clear()


def unpack_replies(packed: bytes) -> Iterator[Reply]:
    for part in msgspec.msgpack.decode(packed, type=list[bytes]):
        yield from msgspec.msgpack.decode(part, type=list[Reply])
