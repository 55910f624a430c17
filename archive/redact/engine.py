"""Finds the secrets in a session's files, then writes markers in their place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from archive.content import blocks
from archive.errors import ArchiveError
from archive.redact.markers import MARKER, behind_markers, marker

_RULES = {
    "anthropic-key": r"sk-ant-[\w-]{40,}",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{36}",
    "aws-key-id": r"AKIA[A-Z2-7]{16}",
    "password": r"PASSWORD=([\w!-]{8,})",
}


class Redactor:
    def __init__(
        self, rules: Mapping[str, str] = {}, allow: Sequence[str] = (), values: Sequence[str] = ()
    ) -> None:
        try:
            self.rules = {kind: re.compile(rule.encode()) for kind, rule in {**_RULES, **rules}.items()}
        except re.error as error:
            raise ArchiveError(f"The pattern {error.pattern!r} is not valid: {error.msg}.") from None
        self.allow, self.values = allow, values

    def session(self) -> "Redaction":
        return Redaction(self)


class Redaction:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._values = {value.encode(): "value" for value in redactor.values}
        self._removed: set[bytes] = set()
        self._changed: set[str] = set()

    def scan(self, name: str, chunks: Iterable[bytes]) -> None:
        for block in blocks(chunks):
            for kind, rule in self._redactor.rules.items():
                for value in rule.findall(block):
                    if value.decode(errors="replace") not in self._redactor.allow:
                        self._values.setdefault(value, kind)

    def recall(self, redacted_line: bytes, plain_line: bytes) -> None:
        for kind, value in behind_markers(redacted_line, plain_line):
            if not MARKER.search(value):
                self._values.setdefault(value, kind)

    def apply(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks(chunks):
            for value, kind in self._values.items():
                if value in block:
                    block = block.replace(value, marker(kind))
                    self._removed.add(value)
                    self._changed.add(name)
            yield block

    def counts(self) -> dict[str, int]:
        return dict(Counter(self._values[value] for value in self._removed))

    def changed(self, name: str) -> bool:
        return name in self._changed
