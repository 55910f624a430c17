"""Runs the rules. Hyperscan picks stretches of raw bytes; each is decoded, and its rules decide."""

import re
from collections.abc import Iterable, Iterator

from blake3 import blake3

from archive.redact.engine.decoding import EDGE, unescaped
from archive.redact.engine.matcher import Matcher
from archive.redact.engine.rule import GENERAL_KINDS, Finding, Opened, Rule, Wrapped, as_bytes, as_text
from archive.redact.engine.windows import Window
from archive.redact.secrets import Confidence

_DEEPEST = 3  # wrappings inside each other
_LONGEST_STRETCH = 32 << 10
_MOST_KNOWN = 50_000  # stretches and findings
_LONGEST_WORD = 16 << 10
_REST_OF_WORD = re.compile(rb'(?:[^\s"\\]++|\\++[/u])*+')
_START_OF_WORD = re.compile(rb'[^\s"\\]*+\\*+')  # matched against reversed bytes


class Finder:
    """A set of rules, compiled. One thread at a time may use it."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._triggers = [(trigger, rule) for rule in rules for trigger in rule.triggers]
        # A session stores one text many times, so what was found in a stretch is remembered for a while.
        self._known: dict[tuple[bool, bytes], list[Finding]] = {}
        self._weight = 0
        self._matcher = Matcher([trigger for trigger, _ in self._triggers])

    def in_window(self, window: Window, *, json: bool) -> Iterator[Finding]:
        """The secrets that the window's own triggers lead to, with their places in the file."""
        for start, end in self._stretches(window):
            for finding in self._in_stretch(window.data[start:end], json):
                yield finding.moved((finding.start, finding.end), window.offset + start)

    def _in_stretch(self, stretch: bytes, json: bool) -> list[Finding]:
        key = json, blake3(stretch).digest()
        if (findings := self._known.get(key)) is None:
            if self._weight > _MOST_KNOWN:
                self._known, self._weight = {}, 0
            findings = self._known[key] = self._inside(unescaped(stretch, json=json), 0)
            self._weight += 1 + len(findings)
        return findings

    def _stretches(self, window: Window) -> Iterator[tuple[int, int]]:
        data, triggers = window.data, self._triggers
        first = last = 0
        for end, number in self._matcher.in_window(window):
            rule = triggers[number][1]
            if end + rule.after <= last and end - rule.before >= first:
                continue
            if rule.gate and not rule.gate(data, end):
                continue
            if last and end - rule.before <= last and end - first < _LONGEST_STRETCH:
                # Where triggers are dense, a longer stride saves looking at each.
                first, last = min(first, end - rule.before), max(last, end + rule.after + (end - first) // 8)
                continue
            if last:
                yield _whole_words(data, first, last)
            first, last = end - rule.before, end + rule.after
        if last:
            yield _whole_words(data, first, last)

    def _inside(self, opened: Opened, depth: int) -> list[Finding]:
        plain = opened.data.replace(EDGE, b'"')
        text = as_text(opened.data)
        findings: list[Finding] = []
        done: dict[object, range] = {}
        for end, number in self._matcher.hits(plain):
            trigger, rule = self._triggers[number]
            at = plain.rfind(as_bytes(trigger.literal), 0, end) if trigger.tail else end - len(trigger.literal)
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
        return [f.moved(opened.raw_span(f.start, f.end), 0) for f in _outermost(findings)]

    def _unwrap(self, wrapped: Wrapped, depth: int) -> Iterator[Finding]:
        for finding in self._inside(unescaped(wrapped.opened.data, json=False), depth):
            yield finding.moved(wrapped.opened.raw_span(finding.start, finding.end), wrapped.start)


def _outermost(findings: list[Finding]) -> Iterator[Finding]:
    """Those that lie inside no other that is as sure. Of two in one place, the kind that says more is kept."""
    end, confidence = 0, Confidence.DOUBTFUL
    for finding in sorted(findings, key=lambda f: (f.start, -f.end, -f.confidence, f.kind in GENERAL_KINDS)):
        if finding.end > end or (confidence is Confidence.DOUBTFUL and finding.confidence > confidence):
            end, confidence = max(end, finding.end), finding.confidence
            yield finding


def _whole_words(data: bytes, first: int, last: int) -> tuple[int, int]:
    first, last = max(first, 0), min(last, len(data))
    for limit in (64, _LONGEST_WORD):
        left = _START_OF_WORD.match(data[max(first - limit, 0) : first][::-1])
        if left and left.end() < limit:
            break
    right = _REST_OF_WORD.match(data, last, last + _LONGEST_WORD)
    return first - (left.end() if left else 0), right.end() if right else last
