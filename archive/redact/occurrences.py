"""Looks for known values, however they are spelled. This is much faster than applying the rules."""

from collections.abc import Iterable

from archive.redact.engine.known_values import KnownValues, readings
from archive.redact.engine.rule import as_bytes, as_text
from archive.redact.engine.windows import windows
from archive.redact.judging.values import spreads


def is_distinctive(value: str) -> bool:
    """Whether the value must be the secret wherever it appears."""
    return spreads(_as_scanned(value))


def decoded(value: str) -> bytes:
    """The same for a secret and for the forms that it has in a URL or in base64."""
    text = _as_scanned(value)
    while (plain := next(readings(text), text)) != text:
        text = plain
    return as_bytes(text)


class Occurrences:
    def __init__(self, values: Iterable[str]) -> None:
        self._values = {_as_scanned(value): value for value in values}
        self._known_values = KnownValues({text: text for text in self._values}) if self._values else None

    def within(self, chunks: Iterable[bytes]) -> set[str]:
        if not self._known_values:
            return set()
        edits = (edit for window in windows(chunks, whole_lines=False) for edit in self._known_values.in_window(window))
        return {self._values[edit.secret] for edit in edits}


def _as_scanned(value: str) -> str:
    return as_text(value.encode(errors="surrogateescape"))
