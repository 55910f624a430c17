"""Protect sessions from pruning."""

from collections.abc import Iterable

from archive.snapshots.writer import Writer


def pin(writer: Writer, sessions: Iterable[str]) -> None:
    marks = writer.catalog.marks
    writer.mark([marks.pin(each) for each in sessions if each not in marks.pinned])


def unpin(writer: Writer, sessions: Iterable[str]) -> None:
    marks = writer.catalog.marks
    writer.mark([name for each in sessions if each in marks.pinned for name in marks.unpin(each)])
