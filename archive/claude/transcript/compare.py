"""Which of two transcripts is more complete. Records decide and sizes do not, because redaction changes lengths."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from io import BytesIO
from itertools import repeat, zip_longest

import msgspec

from archive.claude.files.layout import is_records
from archive.content import Content, lines

_ENDINGS = (b"}\n", b"}\r\n", b"}", b"}\r")


class Relation(Enum):
    SAME = auto()
    AHEAD = auto()  # it has all of the other, and more
    BEHIND = auto()
    DIVERGED = auto()


class _Typed(msgspec.Struct, gc=False):
    type: str = ""
    uuid: str = ""


def count_records(block: bytes) -> int:
    """Lines that end as a record does. It looks only at their ends, because it runs on every byte archived."""
    return sum(map(bytes.endswith, BytesIO(block), repeat(_ENDINGS)))


def _message_ids(transcript: Iterable[bytes]) -> Iterator[str]:
    from archive.claude.transcript.records import batches

    return (each.uuid for batch in batches(transcript, _Typed) for each in batch if each.type in ("user", "assistant"))


def count_messages(transcript: Iterable[bytes]) -> int:
    """Records of the user or of Claude. One that is stored twice counts once."""
    ids = [hash(uuid) if uuid else number for number, uuid in enumerate(_message_ids(transcript))]
    return len(set(ids))


def compare_messages(mine: Iterable[bytes], theirs: Iterable[bytes]) -> Relation:
    """How `mine` relates to `theirs`, ignoring order and every record that is not a message."""
    ours, others = (set(map(hash, _message_ids(each))) for each in (mine, theirs))
    if ours == others:
        return Relation.SAME
    return Relation.AHEAD if ours > others else Relation.BEHIND if ours < others else Relation.DIVERGED


def lines_agree(path: str, redacted: Content, plain: Content) -> bool:
    """Whether the two can be compared line by line. Outside records, one marker may replace many lines."""
    return is_records(path) or len({sum(chunk.count(b"\n") for chunk in each) for each in (redacted, plain)}) == 1


def same_uuid(mine: bytes, theirs: bytes) -> bool:
    from archive.claude.transcript.records import record_uuid

    return record_uuid(mine) == record_uuid(theirs)


def compare(mine: Content, theirs: Content, same: Callable[[bytes, bytes], bool]) -> Relation:
    """How `mine` relates to `theirs`, line by line. `same` says whether two unequal lines are one record."""
    cut = None  # a line that was caught half written is excused only if it is the last of its file
    for my_line, their_line in zip_longest(lines(mine), lines(theirs)):
        if my_line is None or their_line is None:
            relation = Relation.BEHIND if my_line is None else Relation.AHEAD
            return relation if cut in (None, relation) else Relation.DIVERGED
        if cut:
            return Relation.DIVERGED
        if my_line == their_line:
            continue
        if my_line.startswith(their_line):
            cut = Relation.AHEAD
        elif their_line.startswith(my_line):
            cut = Relation.BEHIND
        elif not same(my_line, their_line):
            return Relation.DIVERGED
    return cut or Relation.SAME
