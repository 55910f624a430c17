"""Which of two transcripts is fuller. Records tell, and bytes do not: redaction changes lengths."""

from collections.abc import Callable
from enum import Enum, auto
from itertools import zip_longest

from archive.claude.files.layout import is_records
from archive.content import Content, lines

_ENDINGS = (b"}", b"}\r")


class Relation(Enum):
    SAME = auto()
    FULLER = auto()
    EMPTIER = auto()
    DIVERGED = auto()


def count_records(block: bytes) -> int:
    """Lines that end as a record does. It looks only at their ends, for this runs on every byte archived."""
    records, end = int(block.endswith(_ENDINGS)), -1
    while (end := block.find(b"\n", end + 1)) >= 0:
        records += block.endswith(_ENDINGS, 0, end)
    return records


def lines_agree(path: str, redacted: Content, plain: Content) -> bool:
    """Whether the two can be compared line by line. Outside records, one marker may stand for many lines."""
    return is_records(path) or len({sum(chunk.count(b"\n") for chunk in each) for each in (redacted, plain)}) == 1


def same_uuid(mine: bytes, theirs: bytes) -> bool:
    from archive.claude.transcript.records import record_uuid

    return record_uuid(mine) == record_uuid(theirs)


def compare(mine: Content, theirs: Content, same: Callable[[bytes, bytes], bool]) -> Relation:
    """How `mine` stands to `theirs`, where `same` says whether two unequal lines are one record."""
    cut = None  # a line that was caught half written is excused only if it is its file's last
    for my_line, their_line in zip_longest(lines(mine), lines(theirs)):
        if my_line is None or their_line is None:
            relation = Relation.EMPTIER if my_line is None else Relation.FULLER
            return relation if cut in (None, relation) else Relation.DIVERGED
        if cut:
            return Relation.DIVERGED
        if my_line == their_line:
            continue
        if my_line.startswith(their_line):
            cut = Relation.FULLER
        elif their_line.startswith(my_line):
            cut = Relation.EMPTIER
        elif not same(my_line, their_line):
            return Relation.DIVERGED
    return cut or Relation.SAME
