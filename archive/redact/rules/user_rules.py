"""What the user adds: patterns and values to remove, and values to keep.

The built-in rules see a short stretch around each trigger. A user's rule sees whole strings, however long its match.
"""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from unicodedata import normalize

from archive.errors import ArchiveError
from archive.redact.engine.decoding import EDGE, MARKED, Decoded, unescaped
from archive.redact.engine.matcher import Matcher
from archive.redact.engine.rule import (
    Finding,
    Opened,
    Result,
    Rule,
    Trigger,
    Wrapped,
    as_bytes,
    as_text,
    raw_regex,
    regex,
)
from archive.redact.engine.windows import MARGIN, Window
from archive.redact.markers import KIND
from archive.redact.rules.pattern_checks import allow_pattern, printable, rule_pattern
from archive.redact.rules.pattern_syntax import Node, Role
from archive.redact.rules.pattern_triggers import required_text
from archive.system.limits import processor_time_limit

NAMED = "value"  # the kind of a secret that the user named

SECONDS = 3.0  # of CPU time, for one pattern on one window of a file
SECONDS_PER_MB = 2.0  # in addition, for the text that it has to search

_NEARBY = 4096  # characters around a trigger that are searched in one go
_COLOURS = ("\\u001b[", "\\u001B[", "\x1b[", "x1b[", "033[")  # one in the middle of a match hides its trigger
_MARKER = rf"\[REDACTED:{KIND}\]"
_JSON_SYNTAX = rf'("|\\u[dD][89abAB]\w\w\\u[dD]\w{{3}}|\\u\w{{4}}|\\.|{_MARKER})'


def named_value(value: str) -> Rule:
    """Finds a value where a wrapping hides every spelling of it, as a colour code in its middle does."""

    def find(text: str, at: int) -> Iterator[Finding]:
        if text.startswith(value, at):
            yield Finding(at, at + len(value), NAMED, value)

    return Rule([Trigger(value[:64])], find, after=len(value))


class AllowList:
    """Each entry is a value, and also a pattern if it can be read as one."""

    def __init__(self, entries: Sequence[str]) -> None:
        entries = [spelling for entry in entries for spelling in _spellings(entry)]
        self._values = frozenset(entries)
        self._patterns = [pattern for pattern in map(allow_pattern, entries) if pattern]

    def __contains__(self, value: str) -> bool:
        if not self._values:
            return False
        text = _characters(as_bytes(value))
        return text in self._values or any(self._matches(pattern, text) for pattern in self._patterns)

    @staticmethod
    def _matches(pattern: re.Pattern[str], text: str) -> bool:
        with _time_limit(f"The pattern `{printable(pattern.pattern)}` in the allow list", len(text)):
            return bool(pattern.fullmatch(text))


class UserRules:
    """The user's rules, checked and compiled. Raises an ArchiveError that names a rule that is wrong or too slow."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._rules = [_UserRule(kind, pattern) for kind, typed in rules.items() for pattern in _spellings(typed)]

    def in_window(self, window: Window, *, json: bool) -> Iterator[Finding]:
        """The secrets that begin in the window's own part, with their places in the file."""
        for rule in self._rules:
            for finding in rule.in_raw(window.data, json=json):
                if not window.start <= finding.start < window.end:
                    continue
                if window.end < finding.end == len(window.data):
                    raise ArchiveError(
                        f"The redaction rule `{rule.kind}` matches more than {MARGIN:,} characters in a row, "
                        "so the end of the match cannot be found.",
                        r"Give its repeats an upper limit, as in \S{8,200}.",
                    )
                yield finding.moved((finding.start, finding.end), window.offset)

    def inside(self, layer: Rule) -> Rule:
        """A rule that opens an encoding, extended so that the user's rules also search what it opens."""
        return layer._replace(find=partial(self._in_layer, layer)) if self._rules else layer

    def _in_layer(self, layer: Rule, text: str, at: int) -> Iterator[Result | None]:
        for result in layer.find(text, at):
            if isinstance(result, Wrapped):
                for rule in self._rules:
                    for finding in rule.in_raw(result.opened.data, json=False):
                        yield finding.moved(result.opened.raw_span(finding.start, finding.end), result.start)
            yield result


class _UserRule:
    def __init__(self, kind: str, source: str) -> None:
        if not re.fullmatch(KIND, kind):
            raise ArchiveError(
                f"The name of the redaction rule `{printable(kind)}` cannot be used in a marker.",
                "Use up to 64 letters, digits, hyphens and underscores, and begin with a letter or a digit.",
            )
        self.kind = kind
        self._pattern, tree = rule_pattern(kind, source)
        required = required_text(tree)
        self._required = re.compile(required, re.IGNORECASE)
        triggers = [Trigger("", required, caseless=True), *map(Trigger, _COLOURS)]
        self._matcher = Matcher(triggers) if required else None
        self._readings = [unescaped, _as_written] if _names_what_decoding_changes(tree) else [unescaped]
        self._repeated_groups = _repeated_groups(tree)
        self._stops = [stop for stop in "\n " if not any(stop in node.characters() for node in tree.walk())]

    def in_raw(self, data: bytes, *, json: bool) -> Iterator[Finding]:
        stretches = list(self._stretches(data, json))
        if not stretches:
            return
        findings: list[Finding] = []
        size = sum(end - start for start, end in stretches) * len(self._readings)
        with _time_limit(f"The redaction rule `{self.kind}`", size):
            for start, end in stretches:
                for read in self._readings:
                    opened = read(data[start:end], json=json)
                    findings += (f.moved(opened.raw_span(f.start, f.end), start) for f in self._in_decoded(opened))
        yield from findings

    def _stretches(self, data: bytes, json: bool) -> Iterator[tuple[int, int]]:
        """The lines of JSON that can hold a match. Other text is searched whole, since a match can span its lines."""
        hits = (
            (hit for hit, _ in self._matcher.in_window(Window(0, data, 0, len(data))))
            if self._matcher
            else (line.start() for line in raw_regex(r"(?m)^.").finditer(data))
        )
        end = -1
        for hit in hits:
            if not json:
                yield 0, len(data)
                return
            if hit > end:
                end = found if (found := data.find(b"\n", hit)) >= 0 else len(data)
                yield data.rfind(b"\n", 0, hit) + 1, end

    def _in_decoded(self, opened: Opened) -> Iterator[Finding]:
        offset = 0
        for string in opened.data.split(EDGE):
            text, passed, end = _characters(string), 0, offset
            for match in self._matches(text):
                first, last = match.span(self._secret_group(match))
                if passed <= first < last and text[first] != as_text(MARKED):
                    start = end + len(text[passed:first].encode(errors="surrogateescape"))
                    secret = text[first:last].encode(errors="surrogateescape")
                    end, passed = start + len(secret), last
                    yield Finding(start, end, self.kind, as_text(secret))
            offset += len(string) + 1

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        """All matches. Text far from the required part is skipped, up to characters that no match can contain."""
        end = 0
        while end < len(text) and (required := self._required.search(text, end)):
            before, after = max(required.start() - _NEARBY, end), required.end() + _NEARBY
            start = max([end, *(text.rfind(stop, end, before) for stop in self._stops)])
            stop = regex("|".join(self._stops)).search(text, after) if self._stops else None
            end = stop.end() if stop else len(text)
            yield from self._pattern.finditer(text, start, end)

    def _secret_group(self, match: re.Match[str]) -> int:
        """The first group that took part. A repeated group holds only its last turn, so the whole match is used."""
        number = next((number for number, text in enumerate(match.groups(), 1) if text is not None), 0)
        return 0 if number in self._repeated_groups else number


def _spellings(typed: str) -> list[str]:
    """As typed, and with accents composed as most text has them. A name copied on a Mac may have them apart."""
    return list(dict.fromkeys([typed, normalize("NFC", typed)]))


def _repeated_groups(tree: Node) -> set[int]:
    repeated = {id(inner) for node in tree.walk() if node.most > 1 for inner in node.walk()}
    groups = (node for node in tree.walk() if node.role is Role.CAPTURE)
    return {number for number, group in enumerate(groups, 1) if id(group) in repeated}


def _names_what_decoding_changes(tree: Node) -> bool:
    """Whether it asks for a backslash, a colour code, an HTML entity or typographic punctuation."""
    named = "".join("".join(characters) for node in tree.walk() if len(characters := node.characters()) < 10)
    text = named.encode(errors="replace")
    return b"\\" in text or b"\x1b" in text or unescaped(text, json=False).data != text


def _as_written(raw: bytes, *, json: bool) -> Decoded:
    """The text with only the record's own JSON escapes undone."""
    return Decoded(raw, raw_regex(_JSON_SYNTAX if json else f"({_MARKER})"), _meaning)


def _meaning(syntax: bytes) -> bytes:
    if not syntax.startswith(b"\\"):
        return EDGE if syntax == b'"' else MARKED
    try:
        return str(json.loads(b'"%b"' % syntax)).encode()
    except ValueError:
        return syntax


def _characters(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _time_limit(subject: str, size: int) -> AbstractContextManager[None]:
    """Interrupts a search that backtracks without end."""
    if threading.current_thread() is not threading.main_thread():  # signals interrupt only the main thread
        return nullcontext()
    seconds = SECONDS + SECONDS_PER_MB * size / 1e6
    error = ArchiveError(
        f"{subject} was stopped after {seconds:.0f} seconds of searching.",
        r"Change it in config.toml: avoid a repeat inside a repeat, as in (\w+-?)+, "
        r"and give a leading repeat an upper limit, as in \S{1,200}.",
    )
    return processor_time_limit(seconds, error, inner=True)
