"""Reads several transcripts of one session as one, with the records that they share only once."""

from collections.abc import Iterator, Mapping

from archive.claude.files import layout
from archive.claude.transcript.records import Record
from archive.claude.transcript.repeats import Seen
from archive.claude.transcript.turns import Branch
from archive.content import Files, lines

OnBranch = tuple[Branch | None, Record]


def merged(transcripts: Mapping[Branch | None, Iterator[Record]]) -> Iterator[OnBranch]:
    """All records by time, each with the first branch that has it.

    The order does not depend on which transcript is the main one, so turn numbers do not either.
    """
    heads = {branch: record for branch, records in transcripts.items() if (record := next(records, None))}
    reached: dict[Branch | None, str] = {}

    def order(record: Record) -> tuple[str, bool, str]:
        """Within one millisecond, a record waits until the one that it follows has been read."""
        return record.timestamp, bool(record.parent_uuid) and record.parent_uuid not in reached.values(), record.uuid

    while len(heads) > 1:
        earliest = min(heads.values(), key=order)
        sharing = [branch for branch, record in heads.items() if _is_same(record, earliest)]
        yield sharing[0], earliest
        for branch in sharing:
            reached[branch] = earliest.uuid or reached.get(branch, "")
            if following := next(transcripts[branch], None):
                heads[branch] = following
            else:
                del heads[branch]
    for branch, head in heads.items():
        yield branch, head
        for record in transcripts[branch]:
            yield branch, record


def _is_same(one: Record, other: Record) -> bool:
    if one.uuid and one.message and other.message:
        return one.uuid == other.uuid and one.message.content == other.message.content
    return one is other or one == other


def all_lines(files: Files) -> Iterator[bytes]:
    """The transcript as it is stored, followed by the lines that only its other branches have."""
    transcript, *side = files
    branches = sorted(filter(layout.is_branch, side))
    last = b"\n"
    for last in filter(None, files[transcript]):
        yield last
    seen = Seen()
    for line in lines(files[transcript]) if branches else ():
        seen.first(line)
    for path in branches:
        for line in filter(seen.first, lines(files[path])):
            yield b"\n" * (not last.endswith(b"\n")) + line + b"\n"
            last = b"\n"
