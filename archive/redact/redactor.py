"""Finds the secrets in all of a session's files, and then writes markers in their place."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import merge
from io import BytesIO
from itertools import chain
from pathlib import Path
from zlib import crc32

from archive.errors import ArchiveError
from archive.redact.engine import layers
from archive.redact.engine.decoding import unescaped
from archive.redact.engine.edits import PackedEdits, widest
from archive.redact.engine.finder import Finder, Shortlist
from archive.redact.engine.known_values import KnownValues, readings
from archive.redact.engine.records import Edit, harmless, is_json, outside_markers
from archive.redact.engine.rows_and_results import RowsAndResults
from archive.redact.engine.rule import GENERAL_KINDS, Finding, as_bytes, as_text, regex
from archive.redact.engine.shortlists import Extent, Shortlists, extent_of, is_worth_keeping, with_shortlists
from archive.redact.engine.windows import Window, windows
from archive.redact.judging.lookalikes import lookalike
from archive.redact.judging.places import Place
from archive.redact.judging.values import spreads
from archive.redact.markers import MARKER, behind_markers, marker
from archive.redact.rules import (
    answers,
    assignments,
    contexts,
    fields,
    html_tables,
    lists,
    logins,
    private_keys,
    recovery_codes,
    sentences,
    tables,
    tokens,
)
from archive.redact.rules.user_rules import NAMED, AllowList, UserRules, named_value
from archive.redact.secrets import MOST_REMOVALS, Confidence, Secret


class Redactor:
    """The built-in rules and the user's, compiled once for all sessions. For one thread at a time.

    `rules` maps a kind to a pattern, whose first group or else whole match is a secret. A value that an entry of
    `allow` equals or matches is kept. `values` are removed wherever they appear. `cache` is a file in which
    the compiled rules may be kept.
    """

    def __init__(
        self,
        rules: Mapping[str, str] = {},
        allow: Sequence[str] = (),
        values: Sequence[str] = (),
        cache: Path | None = None,
    ) -> None:
        self._allowed, self._user_rules = AllowList(allow), UserRules(rules)
        self._named = [as_text(value.encode(errors="surrogateescape")) for value in map(str.strip, values) if value]
        distinct = [value for value in self._named if spreads(value)]
        self._finder = Finder(
            [
                *map(named_value, distinct),
                *tokens.RULES,
                *private_keys.RULES,
                *assignments.RULES,
                *contexts.RULES,
                *answers.RULES,
                fields.RULE,
                lists.RULE,
                recovery_codes.RULE,
                *logins.RULES,
                *sentences.RULES,
                tables.RULE,
                html_tables.RULE,
                layers.COLOURS,
                layers.SLASHES,
                self._user_rules.inside(layers.PERCENT),
                *map(self._user_rules.inside, layers.base64_rules([*tokens.ANCHORS, *layers.TELLING_WORDS, *distinct])),
            ],
            None if distinct else cache,  # it would hold the named values
        )

    def session(self, *, doubtful: bool = True) -> "Redaction":
        """A redaction for one session. Without `doubtful`, it leaves values that only look like secrets alone."""
        return Redaction(self._finder, self._user_rules, self._allowed, self._named, doubtful=doubtful)


@dataclass(slots=True)
class _Known:
    """What a session has learned about one secret."""

    value: str
    kind: str
    confidence: Confidence
    found_at: tuple[str, int] | None = None

    def reported(self, removals: dict[str, list[int]]) -> Secret:
        file, offset = self.found_at or next((name, places[0]) for name, places in removals.items())
        value = as_bytes(self.value).decode(errors="surrogateescape")
        return Secret(value, self.kind, self.confidence, file, offset, removals)


class _File:
    def __init__(self) -> None:
        self.size = 0
        self.found = PackedEdits()  # by the rules, apart from what will be found again as a known value
        self.shortlists: dict[Extent, Shortlist] = {}
        # These two are known after the first whole `apply`.
        self.edited_windows: set[int] | None = None
        self.removed: dict[str, list[int]] = {}  # the first places of each secret
        self._checksums: dict[int, int] = {}

    def rely_on(self, window: Window) -> None:
        """Edits are remembered by place, which is safe only while the bytes stay the same."""
        checksum = crc32(window.data)
        if self._checksums.setdefault(window.offset, checksum) != checksum:
            raise _changed()


class Redaction:
    """One session: `scan` each of its files, then `apply` to each."""

    def __init__(
        self, finder: Finder, user_rules: UserRules, allowed: AllowList, named: Sequence[str], *, doubtful: bool
    ) -> None:
        self._finder, self._user_rules, self._allowed = finder, user_rules, allowed
        self._least = Confidence.DOUBTFUL if doubtful else Confidence.CERTAIN
        self._files: dict[str, _File] = {}
        self._known = {value: _Known(value, NAMED, Confidence.CERTAIN) for value in named}
        self._named = {value: value for value in named}
        self._named |= {line: value for value in named for line in _long_lines(value)}
        self._spreading: dict[str, str] = {}  # a value to remove everywhere, and the secret it belongs to
        self._project = ""  # the transcript's path, which holds the project's and the session's id
        self._known_values: KnownValues | None = None

    def scan(self, name: str, chunks: Iterable[bytes], earlier: Mapping[Extent, Shortlist] = {}) -> None:
        """`earlier` are `shortlists` that the same rules gave for windows which still have the same bytes."""
        file, pending = _File(), RowsAndResults(json=is_json(name))
        self._project = self._project or _dashed(name)
        cut = windows(chunks, whole_lines=pending.json)
        for window, shortlist in with_shortlists(self._finder, cut, earlier, json=pending.json):
            finding = None
            own = self._user_rules.in_window(window, json=pending.json)
            for finding in chain(own, self._finder.in_window(window, shortlist, pending)):
                if not (known := self._learn(finding)):
                    continue
                known.found_at = known.found_at or (name, finding.start)
                if (
                    as_text(window.data[finding.start - window.offset : finding.end - window.offset])
                    not in self._spreading
                ):
                    file.found.add(Edit(finding.start, finding.end, known.value))
            if finding:
                file.rely_on(window)
            if is_worth_keeping(window, shortlist):
                file.shortlists[extent_of(window)] = shortlist
            file.size = window.offset + window.end
        self._files[name] = file
        self._forget_edits()

    def shortlists(self, name: str) -> Shortlists:
        """What makes the next scan of this file quick, as long as it only grows."""
        return self._files[name].shortlists

    def recall(self, redacted_line: bytes, plain_line: bytes) -> None:
        """Learns the values that `plain_line` holds where `redacted_line` has markers."""
        for kind, raw in behind_markers(redacted_line, plain_line):
            if not MARKER.search(raw):
                self._learn(Finding(0, 0, kind, as_text(unescaped(raw, json=False).data)))
        self._forget_edits()

    def learn(self, secrets: Iterable[Secret]) -> None:
        """Also removes the secrets that another redaction found, apart from those that could be ordinary text."""
        for secret in secrets:
            value = as_text(secret.value.encode(errors="surrogateescape"))
            self._learn(Finding(0, 0, secret.kind, value, "", secret.confidence))
        self._forget_edits()

    def may_change(self, name: str) -> bool:
        """False if `apply` would pass the file's bytes through without reading them."""
        file = self._files[name]
        return file.edited_windows != set() and bool(file.found or self._spreading or self._named)

    def apply(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The bytes that were scanned under this name, with markers in place of the secrets."""
        if name not in self._files:
            raise ArchiveError("A file was to be redacted before it was scanned.", "Please report this fault.")
        file = self._files[name]
        chunks = _of_size(file.size, chunks)
        if not self.may_change(name):
            yield from chunks
            return
        edited, done = set(), 0
        removed: dict[str, list[int]] = {}
        for window in windows(chunks, whole_lines=is_json(name)):
            is_clean = file.edited_windows is not None and window.offset not in file.edited_windows
            at = max(done - window.offset, window.start)
            view, output = memoryview(window.data), BytesIO()
            for edit in () if is_clean else self._edits(name, window):
                if len(places := removed.setdefault(edit.secret, [])) < MOST_REMOVALS:
                    places.append(window.offset + edit.start)
                edited.add(window.offset)
                if edit.start >= at:
                    text = marker(self._known[edit.secret].kind)
                    output.write(view[at : edit.start])
                    output.write(b'"%b"' % text if edit.quoted else text)
                at = max(at, edit.end)
            done = window.offset + at
            if window.offset in edited:
                file.rely_on(window)
                output.write(view[at : window.end])
                yield output.getvalue()
            else:
                yield window.data[at : window.end]
        file.edited_windows, file.removed = edited, removed

    def counts(self) -> dict[str, int]:
        """How many distinct values of each kind were removed from the files applied so far."""
        secrets = {secret for file in self._files.values() for secret in file.removed}
        return dict(sorted(Counter(self._known[secret].kind for secret in secrets).items()))

    def secrets(self) -> list[Secret]:
        """Each distinct secret that was removed from the files applied so far, in the order of first removal."""
        removals: dict[str, dict[str, list[int]]] = {}
        for name, file in self._files.items():
            for secret, places in file.removed.items():
                removals.setdefault(secret, {})[name] = places
        return [self._known[secret].reported(places) for secret, places in removals.items()]

    def changed(self, name: str) -> bool:
        return bool(self._files[name].removed)

    def _learn(self, finding: Finding) -> _Known | None:
        value, spreading = finding.value, self._spreading
        if finding.confidence < self._least or value in self._allowed:
            return None
        forms = [] if value in spreading else [value, *readings(value)]
        secret = finding.part_of or spreading.get(forms[-1] if forms else value, value)
        if not (known := self._known.get(secret)):
            known = self._known[secret] = _Known(secret, finding.kind, finding.confidence)
        elif known.kind in GENERAL_KINDS and finding.kind not in GENERAL_KINDS:
            known.kind = finding.kind
        known.confidence = max(known.confidence, finding.confidence)
        for form in forms:
            if self._may_spread(form, finding):
                spreading.setdefault(form, known.value)
        return known

    def _may_spread(self, form: str, finding: Finding) -> bool:
        if form is not finding.value and (form in self._allowed or lookalike(form, Place.LITERAL)):
            return False
        # A password that is also the project's name would take every path with it.
        return spreads(form, finding.confidence) and _dashed(form) not in self._project

    def _forget_edits(self) -> None:
        if self._known_values:
            self._known_values = None
            for file in self._files.values():
                file.edited_windows, file.removed = None, {}

    def _edits(self, name: str, window: Window) -> Iterator[Edit]:
        """All the edits of a window, in order, with places in the window."""
        if not self._known_values:
            self._known_values = KnownValues(
                self._named | self._spreading, sum(file.size for file in self._files.values())
            )
        edits = outside_markers(
            window.data, merge(self._files[name].found.in_window(window), self._known_values.in_window(window))
        )
        return widest(harmless(window.data, edits) if is_json(name) else edits)


def _dashed(text: str) -> str:
    return text if text.isalnum() and text.isascii() else regex(r"[\W_]").sub("-", text)


def _long_lines(value: str) -> list[str]:
    return [line for line in map(str.strip, value.split("\n")) if len(line) >= 8 and not line.startswith("-----")]


def _of_size(size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Fails unless the chunks have this size, because bytes that were not scanned may hold anything."""
    for chunk in chunks:
        size -= len(chunk)
        if size < 0:
            break
        yield chunk
    if size:
        raise _changed()


def _changed() -> ArchiveError:
    return ArchiveError("A file changed between the two passes of redaction.", "Try again.")
