"""Runs the rules. Hyperscan picks stretches of raw bytes; each is decoded, and its rules decide."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from blake3 import blake3

from archive.redact.engine.decoding import EDGE, unescaped
from archive.redact.engine.layers import continued
from archive.redact.engine.matcher import Matcher
from archive.redact.engine.rows_and_results import RowsAndResults, rows_in
from archive.redact.engine.rule import GENERAL_KINDS, Finding, Opened, Question, Rows, Rule, Wrapped, as_bytes, as_text
from archive.redact.engine.windows import Window
from archive.redact.secrets import Confidence

_DEEPEST = 3  # wrappings inside each other
_LONGEST_STRETCH = 32 << 10
_MOST_KNOWN = 50_000  # stretches and findings
_LONGEST_WORD = 16 << 10
_MESSAGE_BEGINS = b'"message":{"'
_MESSAGE_ENDS = re.compile(rb'\}(?:\](?:\},"|,"stop_)|,"uuid"|\n\{")')
_REST_OF_WORD = re.compile(rb'(?:[^\s"\\]++|\\++[/u])*+')
_START_OF_WORD = re.compile(rb'[^\s"\\]*+\\*+')  # matched against reversed bytes
_SESSION_ID = re.compile(rb'sessionId(?<![^"]sessionId)":"[0-9a-f-]{36}"')
_ANY_SESSION = b'sessionId":"00000000-0000-0000-0000-000000000000"'

Shortlist = list[tuple[int, int]]  # the stretches of a window in which the rules find anything


class Finder:
    """A set of rules, compiled. One thread at a time may use it."""

    def __init__(self, rules: Iterable[Rule], cache: Path | None = None) -> None:
        self._triggers = [(trigger, rule) for rule in rules for trigger in rule.triggers]
        # A session stores one text many times, so what was found in a stretch is remembered for a while.
        self._known: dict[tuple[bool, bytes], list[Finding | Rows | Question]] = {}
        self._weight = 0
        self._rules = [rule for _, rule in self._triggers]
        self._matcher = Matcher([trigger for trigger, _ in self._triggers], cache)

    def shortlist(self, window: Window, *, json: bool) -> Shortlist:
        return [
            (start, end) for start, end in self._stretches(window) if self._in_stretch(window.data[start:end], json)
        ]

    def in_window(self, window: Window, shortlist: Shortlist, pending: RowsAndResults) -> Iterator[Finding]:
        """The secrets that the window's shortlist leads to, with their places in the file."""
        yield from pending.resume(window)
        for start, end in shortlist:
            shift = window.offset + start
            for result in self._in_stretch(window.data[start:end], pending.json):
                if isinstance(result, Finding):
                    yield result.moved((result.start, result.end), shift)
                elif isinstance(result, Rows):
                    yield from pending.follow(window, Rows(result.start + shift, result.read))
                else:
                    pending.ask(result)
        yield from pending.answers(window)

    def _in_stretch(self, stretch: bytes, json: bool) -> list[Finding | Rows | Question]:
        if json:  # that id is never removed, and without it sessions have many stretches in common
            stretch = _SESSION_ID.sub(_ANY_SESSION, stretch)
        key = json, blake3(stretch).digest()
        if (results := self._known.get(key)) is None:
            if self._weight > _MOST_KNOWN:
                self._known, self._weight = {}, 0
            results = self._known[key] = self._inside(unescaped(stretch, json=json), 0)
            self._weight += 1 + len(results)
        return results

    def _stretches(self, window: Window) -> Iterator[tuple[int, int]]:
        data, rules = window.data, self._rules
        first = last = earliest = latest = 0  # the stretch, and its first and last trigger
        for end, number in self._matcher.in_window(window):
            _, _, before, after, prefilter = rules[number]
            if not (end + after <= last and end - before >= first):
                if prefilter and not prefilter(data, end):
                    continue
                if last and end - before <= last and end - first < _LONGEST_STRETCH:
                    # Where triggers are dense, a longer stride saves looking at each.
                    first, last = min(first, end - before), max(last, end + after + (end - first) // 8)
                else:
                    if last:
                        yield _trimmed(data, first, earliest, latest, last)
                    first, last, earliest = end - before, end + after, end
            latest = end
        if last:
            yield _trimmed(data, first, earliest, latest, last)

    def _inside(self, opened: Opened, depth: int) -> list[Finding | Rows | Question]:
        """What the rules find in decoded bytes, with places in the encoded ones."""
        plain = opened.data.replace(EDGE, b'"')
        text = as_text(opened.data)
        findings: list[Finding] = []
        leads: list[Rows | Question] = []
        done: dict[object, range] = {}
        read_to: dict[object, int] = {}
        unwrapped: dict[tuple[type, int], int] = {}  # how far, by the encoding and its alignment
        for end, number in self._matcher.hits(plain):
            trigger, rule = self._triggers[number]
            at = plain.rfind(as_bytes(trigger.literal), 0, end) if trigger.tail else end - len(trigger.literal)
            if at in done.get(rule.find, ()) or (rule.prefilter and not rule.prefilter(plain, end)):
                continue
            for result in rule.find(text, at):
                if isinstance(result, Finding):
                    done[rule.find] = range(result.start, result.end)
                    findings.append(result)
                elif isinstance(result, Wrapped):
                    done[rule.find] = range(result.start, result.end)
                    reading = type(result.opened), result.start % 4
                    if depth < _DEEPEST and at >= unwrapped.get(reading, 0):
                        unwrapped[reading] = result.end
                        for inner in self._unwrap(result, depth + 1):
                            if isinstance(inner, Finding):
                                findings.append(inner)
                            else:
                                leads.append(Rows(opened.raw_span(inner.start, inner.start + 1)[0], inner.read))
                elif isinstance(result, Rows):
                    done[rule.find] = range(at, result.start)
                    if depth and result.start >= read_to.get(result.read, 0):  # unless the heading is a repeated one
                        for row_end, row in rows_in(text, result):
                            read_to[result.read] = row_end
                            findings += row
                    leads.append(Rows(opened.raw_span(result.start - 1, result.start)[1], result.read))
                elif result:
                    leads.append(result)
        return [*(f.moved(opened.raw_span(f.start, f.end), 0) for f in _outermost(findings)), *leads]

    def _unwrap(self, wrapped: Wrapped, depth: int) -> Iterator[Finding | Rows]:
        for result in self._inside(unescaped(wrapped.opened.data, json=False), depth):
            if isinstance(result, Finding):
                yield result.moved(wrapped.opened.raw_span(result.start, result.end), wrapped.start)
            elif isinstance(result, Rows):
                yield from continued(wrapped, result)


def _outermost(findings: list[Finding]) -> Iterator[Finding]:
    """Drops each finding that lies inside another that is as sure. In one place, the more specific kind is kept."""
    end, confidence = 0, Confidence.DOUBTFUL
    for finding in sorted(findings, key=lambda f: (f.start, -f.end, -f.confidence, f.kind in GENERAL_KINDS)):
        if finding.end > end or (confidence is Confidence.DOUBTFUL and finding.confidence > confidence):
            end, confidence = max(end, finding.end), finding.confidence
            yield finding


def _trimmed(data: bytes, first: int, earliest: int, latest: int, last: int) -> tuple[int, int]:
    """Extends a stretch to whole words, or cuts it to its message: without the ids around it, it often recurs."""
    first, last = max(first, 0), min(last, len(data))
    if (opening := data.rfind(_MESSAGE_BEGINS, first, earliest - 8)) >= 0:
        first = opening
    else:
        for limit in (64, _LONGEST_WORD):
            left = _START_OF_WORD.match(data[max(first - limit, 0) : first][::-1])
            if left and left.end() < limit:
                break
        first -= left.end() if left else 0
    if closing := _MESSAGE_ENDS.search(data, latest - 1, last):
        return first, closing.end()
    right = _REST_OF_WORD.match(data, last, last + _LONGEST_WORD)
    return first, right.end() if right else last
