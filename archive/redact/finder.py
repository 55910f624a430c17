"""Runs the rules. Hyperscan picks stretches of raw bytes; each is decoded, and its rules decide."""

import re
from collections.abc import Iterable, Iterator

from archive.redact.decoding import EDGE, unescaped
from archive.redact.matcher import Matcher
from archive.redact.rule import GENERAL_KINDS, Finding, Opened, Rule, Wrapped, as_bytes, as_text
from archive.redact.windows import Window

_DEEPEST = 3  # wrappings inside each other
_LONGEST_STRETCH = 32 << 10
_LONGEST_WORD = 16 << 10
_REST_OF_WORD = re.compile(rb'(?:[^\s"\\]++|\\++[/u])*+')
_START_OF_WORD = re.compile(rb'[^\s"\\]*+\\*+')  # matched against reversed bytes


class Finder:
    """A set of rules, compiled. One thread at a time may use it."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._triggers = [(trigger, rule) for rule in rules for trigger in rule.triggers]
        self._clean: set[tuple[bool, bytes]] = set()  # one text is stored many times
        self._matcher = Matcher([trigger for trigger, _ in self._triggers])

    def in_window(self, window: Window, *, json: bool) -> Iterator[Finding]:
        """The secrets that the window's own triggers lead to, with their places in the file."""
        for start, end in self._stretches(window):
            stretch = window.data[start:end]
            if (json, stretch) in self._clean:
                continue
            if findings := self._inside(unescaped(stretch, json=json), window.offset + start, 0):
                yield from findings
            elif len(stretch) < 2048:
                if len(self._clean) > 4096:
                    self._clean.clear()
                self._clean.add((json, stretch))

    def _stretches(self, window: Window) -> Iterator[tuple[int, int]]:
        data, triggers = window.data, self._triggers
        first = last = 0
        for end, number in self._matcher.in_window(window):
            rule = triggers[number][1]
            if rule.gate and not rule.gate(data, end):
                continue
            if last and end - rule.before <= last and end - first < _LONGEST_STRETCH:
                first, last = min(first, end - rule.before), max(last, end + rule.after)
                continue
            if last:
                yield _whole_words(data, first, last)
            first, last = end - rule.before, end + rule.after
        if last:
            yield _whole_words(data, first, last)

    def _inside(self, opened: Opened, shift: int, depth: int) -> list[Finding]:
        plain = opened.data.replace(EDGE, b'"')
        text, lower = as_text(opened.data), plain.lower()
        findings: list[Finding] = []
        done: dict[object, range] = {}
        for end, number in self._matcher.hits(plain):
            trigger, rule = self._triggers[number]
            at = lower.rfind(as_bytes(trigger.literal).lower(), 0, end)
            if at in done.get(rule.find, ()):
                continue
            for result in rule.find(text, at):
                done[rule.find] = range(result.start, result.end)
                if isinstance(result, Finding):
                    findings.append(result)
                elif depth < _DEEPEST:
                    findings += self._unwrap(result, depth + 1)
            if rule.once:
                done[rule.find] = range(len(text) + 1)
        return [f.moved(opened.raw_span(f.start, f.end), shift) for f in _outermost(findings)]

    def _unwrap(self, wrapped: Wrapped, depth: int) -> Iterator[Finding]:
        for finding in self._inside(unescaped(wrapped.opened.data, json=False), 0, depth):
            yield finding.moved(wrapped.opened.raw_span(finding.start, finding.end), wrapped.start)


def _outermost(findings: list[Finding]) -> Iterator[Finding]:
    """Those that lie inside no other. Of two in one place, the kind that says more is kept."""
    end = 0
    for finding in sorted(findings, key=lambda f: (f.start, -f.end, f.kind in GENERAL_KINDS)):
        if finding.end > end:
            end = finding.end
            yield finding


def _whole_words(data: bytes, first: int, last: int) -> tuple[int, int]:
    first, last = max(first, 0), min(last, len(data))
    for limit in (64, _LONGEST_WORD):
        left = _START_OF_WORD.match(data[max(first - limit, 0) : first][::-1])
        if left and left.end() < limit:
            break
    right = _REST_OF_WORD.match(data, last, last + _LONGEST_WORD)
    return first - (left.end() if left else 0), right.end() if right else last
