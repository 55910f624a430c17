"""What the user adds: patterns and values to remove, and values to keep."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from re import _parser as syntax  # type: ignore[attr-defined]
from string import ascii_letters, digits
from typing import Any

from archive.errors import ArchiveError
from archive.redact.engine.rule import Finding, Rule, Trigger, as_bytes, found
from archive.redact.markers import KIND

NAMED = "value"  # the kind of a secret that the user named

_REACH = 4096
_NEVER_ESCAPED = frozenset(map(ord, ascii_letters + digits + " !#$%()*+,-.:;=?@[]^_{|}~"))
_ANY_WORD = r'^.|[\s",;]'


def user_rule(kind: str, pattern: str) -> Rule:
    if not re.fullmatch(KIND, kind):
        raise ArchiveError(
            f"The redaction rule `{kind}` has a name that cannot stand in a marker.",
            "Use up to 64 letters, digits, hyphens and underscores.",
        )
    compiled = _checked(pattern, f"The pattern `{pattern}` of the redaction rule `{kind}`")
    trigger = Trigger("", _trigger(syntax.parse(pattern)), caseless=True)
    return Rule([trigger], partial(_matches, kind, compiled), _REACH, _REACH, once=True)


def named_value(value: str) -> Rule:
    """For where a wrapping hides every spelling of it, as a colour code in its middle does."""

    def find(text: str, at: int) -> Iterator[Finding]:
        if text.startswith(value, at):
            yield Finding(at, at + len(value), NAMED, value)

    return Rule([Trigger(value[:64])], find, after=len(value))


class AllowList:
    """Each entry is a value, and also a pattern if it can be read as one.

    A mistyped pattern thus keeps less than was meant, never more. One that would keep every secret is an error.
    """

    def __init__(self, entries: Sequence[str]) -> None:
        self._values = frozenset(entries)
        self._patterns = []
        for entry in entries:
            with suppress(re.error, OverflowError):
                self._patterns.append(_not_empty(re.compile(entry), f"The pattern `{entry}` in the allow list"))

    def __contains__(self, value: str) -> bool:
        text = _characters(value) if self._values else ""
        return text in self._values or any(pattern.fullmatch(text) for pattern in self._patterns)


def _checked(pattern: str, subject: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError) as error:
        raise ArchiveError(
            f"{subject} is not a regular expression: {error}.",
            "Correct it, with a backslash before each sign that stands for itself.",
        ) from None
    return _not_empty(compiled, subject)


def _not_empty(pattern: re.Pattern[str], subject: str) -> re.Pattern[str]:
    if not syntax.parse(pattern.pattern).getwidth()[0]:
        raise ArchiveError(f"{subject} matches the empty string.", "Make it ask for at least one character.")
    return pattern


def _characters(text: str) -> str:
    return as_bytes(text).decode(errors="surrogateescape")


def _matches(kind: str, pattern: re.Pattern[str], text: str, _at: int) -> Iterator[Finding]:
    offset = 0
    for string in text.split("\0"):
        characters, passed, end = _characters(string), 0, offset
        for match in pattern.finditer(characters):
            first, last = match.span(_secret_group(match))
            if passed <= first < last and characters[first] != "\2":
                start = end + len(characters[passed:first].encode(errors="surrogateescape"))
                end, passed = start + len(characters[first:last].encode(errors="surrogateescape")), last
                yield found(text, (start, end), kind)
        offset += len(string) + 1


def _trigger(nodes: Any) -> str:
    """The most telling part of a pattern that looks the same in raw bytes as in decoded text.

    Hyperscan's own prefilter would not do: it reads `\\b`, `\\s` and quotes in bytes that are still escaped.
    """
    runs: list[list[frozenset[int]]] = [[]]
    for position in _positions(nodes):
        if position and position <= _NEVER_ESCAPED:
            runs[-1].append(position)
        else:
            runs.append([])
    best = max((run[:16] for run in runs), key=lambda run: sum(1 / len(position) for position in run))
    return "".join("[" + "".join(f"\\x{byte:02x}" for byte in sorted(p)) + "]" for p in best) or _ANY_WORD


def _positions(nodes: Any) -> Iterator[frozenset[int]]:
    """The characters that may stand at each place of a match, and an empty set where that is not known."""
    for operator, argument in nodes:
        match operator.name:
            case "LITERAL":
                yield frozenset([argument])
            case "IN":
                yield _members(argument)
            case "SUBPATTERN":
                yield from _positions(argument[-1])
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, repeated = argument
                yield from list(_positions(repeated)) * min(least, 16)
                if least != most or least > 16:
                    yield frozenset()
            case _:
                yield frozenset()


def _members(items: Any) -> frozenset[int]:
    members: set[int] = set()
    for operator, argument in items:
        if operator.name == "LITERAL":
            members.add(argument)
        elif operator.name == "RANGE" and argument[1] < 128:
            members.update(range(argument[0], argument[1] + 1))
        elif operator.name == "CATEGORY" and argument.name == "CATEGORY_DIGIT":
            members.update(digits.encode())
        else:
            return frozenset()
    return frozenset(members)


def _secret_group(match: re.Match[str]) -> int:
    """The first group that took part, or the whole match if the pattern has none."""
    groups = match.groups()
    return next((number for number, text in enumerate(groups, 1) if text is not None), int(bool(groups)))
