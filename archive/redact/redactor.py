"""Finds the secrets in all of a session's files, and then writes markers in their place."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import chain, groupby
from operator import attrgetter
from zlib import crc32

from archive.errors import ArchiveError
from archive.redact.engine import layers
from archive.redact.engine.decoding import unescaped
from archive.redact.engine.echoes import Echoes, readings
from archive.redact.engine.finder import Finder
from archive.redact.engine.records import Edit, harmless, is_json, outside_markers
from archive.redact.engine.rule import GENERAL_KINDS, Finding, as_bytes, as_text, regex
from archive.redact.engine.windows import Window, windows
from archive.redact.judging.values import spreads
from archive.redact.markers import MARKER, behind_markers, marker
from archive.redact.rules import answers, assignments, contexts, private_keys, prose, tokens
from archive.redact.rules.user_rules import NAMED, AllowList, UserRules, named_value
from archive.redact.secrets import MOST_REMOVALS, Confidence, Secret


class Redactor:
    """The built-in rules and the user's, compiled once for all sessions. For one thread at a time.

    `rules` maps a kind to a pattern, whose first group or else whole match is a secret. A value that an entry of
    `allow` equals or matches is kept. `values` go wherever they appear.
    """

    def __init__(self, rules: Mapping[str, str] = {}, allow: Sequence[str] = (), values: Sequence[str] = ()) -> None:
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
                prose.RULE,
                layers.COLOURS,
                layers.SLASHES,
                self._user_rules.inside(layers.PERCENT),
                *map(self._user_rules.inside, layers.base64_rules([*tokens.ANCHORS, *layers.TELLING_WORDS, *distinct])),
            ]
        )

    def session(self, *, doubtful: bool = True) -> "Redaction":
        """A redaction for one session. Without `doubtful`, it leaves values that only look like secrets alone."""
        return Redaction((self._user_rules, self._finder), self._allowed, self._named, doubtful=doubtful)


class _File:
    def __init__(self) -> None:
        self.size = 0
        self.found: list[Edit] = []  # by the rules, apart from what will be found again as an echo
        self.edits: list[Edit] | None = None  # all that is to be done, known after the first whole `apply`
        self._checksums: dict[int, int] = {}

    def rely_on(self, window: Window) -> None:
        """Edits are remembered by place, which is safe only while the bytes stay the same."""
        checksum = crc32(window.data)
        if self._checksums.setdefault(window.offset, checksum) != checksum:
            raise _changed()


class Redaction:
    """One session: `scan` each of its files, then `apply` to each."""

    def __init__(
        self, finders: Sequence[UserRules | Finder], allowed: AllowList, named: Sequence[str], *, doubtful: bool
    ) -> None:
        self._finders, self._allowed = finders, allowed
        self._least = Confidence.DOUBTFUL if doubtful else Confidence.CERTAIN
        self._confidences = dict.fromkeys(named, Confidence.CERTAIN)  # by secret
        self._places: dict[str, tuple[str, int]] = {}  # where a rule first found each secret
        self._files: dict[str, _File] = {}
        self._kinds = dict.fromkeys(named, NAMED)  # by secret
        self._named = {value: value for value in named}
        self._named |= {line: value for value in named for line in _long_lines(value)}
        self._spreading: dict[str, str] = {}  # a value to remove everywhere, and the secret it belongs to
        self._project = ""  # the transcript's path, which holds the project's and the session's id
        self._echoes: Echoes | None = None

    def scan(self, name: str, chunks: Iterable[bytes]) -> None:
        file, json = _File(), is_json(name)
        self._project = self._project or _dashed(name)
        for window in windows(chunks, whole_lines=json):
            finding = None
            for finding in chain.from_iterable(finder.in_window(window, json=json) for finder in self._finders):
                raw = window.data[finding.start - window.offset : finding.end - window.offset]
                secret = self._learn(finding)
                if secret:
                    self._places.setdefault(secret, (name, finding.start))
                if secret and as_text(raw) not in self._spreading:
                    file.found.append(Edit(finding.start, finding.end, secret))
            if finding:
                file.rely_on(window)
            file.size = window.offset + window.end
        file.found.sort()
        self._files[name] = file
        self._forget_edits()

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

    def apply(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The bytes that were scanned under this name, with markers in place of the secrets."""
        if name not in self._files:
            raise ArchiveError("A file was to be redacted before it was scanned.", "Please report this fault.")
        file = self._files[name]
        chunks = _of_size(file.size, chunks)
        if not self.may_change(name):
            yield from chunks
            return
        edits: list[Edit] = []
        done = 0
        for window in windows(chunks, whole_lines=is_json(name)):
            own = self._edits(name, window) if file.edits is None else _within(window, file.edits)
            if own:
                file.rely_on(window)
                edits += own
            output, done = self._spliced(window, own, done)
            yield output
        file.edits = edits

    def may_change(self, name: str) -> bool:
        """False if `apply` is sure to pass this file's bytes through as they are."""
        file = self._files[name]
        return file.edits != [] and bool(file.found or self._spreading or self._named)

    def counts(self) -> dict[str, int]:
        """How many distinct values of each kind were removed from the files applied so far."""
        return dict(sorted(Counter(secret.kind for secret in self.secrets()).items()))

    def secrets(self) -> list[Secret]:
        """Each distinct secret that was removed from the files applied so far, in the order of first removal."""
        places: dict[str, tuple[str, int]] = {}
        removals: dict[str, dict[str, list[int]]] = {}
        for name, file in self._files.items():
            for edit in file.edits or ():
                places.setdefault(edit.secret, self._places.get(edit.secret, (name, edit.start)))
                if len(offsets := removals.setdefault(edit.secret, {}).setdefault(name, [])) < MOST_REMOVALS:
                    offsets.append(edit.start)
        return [
            Secret(
                as_bytes(key).decode(errors="surrogateescape"),
                self._kinds[key],
                self._confidences[key],
                *place,
                removals[key],
            )
            for key, place in places.items()
        ]

    def changed(self, name: str) -> bool:
        return bool(self._files[name].edits)

    def _learn(self, finding: Finding) -> str | None:
        if finding.confidence < self._least or finding.value in self._allowed:
            return None
        spellings = (self._spreading.get(value) for value in (finding.value, *readings(finding.value)))
        secret = finding.part_of or next(filter(None, spellings), finding.value)
        self._confidences[secret] = max(finding.confidence, self._confidences.get(secret, finding.confidence))
        if self._kinds.setdefault(secret, finding.kind) in GENERAL_KINDS and finding.kind not in GENERAL_KINDS:
            self._kinds[secret] = finding.kind
        if finding.value not in self._spreading:
            for value in (finding.value, *readings(finding.value)):
                # A password that is also the project's name would take every path with it.
                if spreads(value) and value not in self._allowed and _dashed(value) not in self._project:
                    self._spreading.setdefault(value, secret)
        return secret

    def _forget_edits(self) -> None:
        if self._echoes:
            self._echoes = None
            for file in self._files.values():
                file.edits = None

    def _edits(self, name: str, window: Window) -> list[Edit]:
        if not self._echoes:
            self._echoes = Echoes(self._named | self._spreading)
        offset = window.offset
        found = (Edit(e.start - offset, e.end - offset, e.secret) for e in _within(window, self._files[name].found))
        edits = outside_markers(window.data, chain(found, self._echoes.in_window(window)))
        allowed = harmless(window.data, edits) if is_json(name) else sorted(edits)
        return [Edit(e.start + offset, e.end + offset, e.secret, e.quoted) for e in _widest(allowed)]

    def _spliced(self, window: Window, edits: list[Edit], done: int) -> tuple[bytes, int]:
        """The window's own bytes with the edits made, and how far into the file that reaches."""
        view, output = memoryview(window.data), BytesIO()
        at = max(done - window.offset, window.start)
        for edit in edits:
            if (start := edit.start - window.offset) >= at:
                text = marker(self._kinds[edit.secret])
                output.write(view[at:start])
                output.write(b'"%b"' % text if edit.quoted else text)
            at = max(at, edit.end - window.offset)
        if not edits:
            return window.data[at : window.end], window.offset + at
        output.write(view[at : window.end])
        return output.getvalue(), window.offset + at


def _within(window: Window, edits: list[Edit]) -> list[Edit]:
    first, last = (bisect_left(edits, (window.offset + at,)) for at in (window.start, window.end))
    return edits[first:last]


def _widest(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Of edits in order, those that lie inside no other."""
    end = 0
    for _, at_one_place in groupby(edits, attrgetter("start")):
        edit = max(at_one_place, key=attrgetter("end"))
        if edit.end > end:
            end = edit.end
            yield edit


def _dashed(text: str) -> str:
    return regex(r"[\W_]").sub("-", text)


def _long_lines(value: str) -> list[str]:
    return [line for line in map(str.strip, value.split("\n")) if len(line) >= 8 and not line.startswith("-----")]


def _of_size(size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Bytes that were not scanned may hold anything, so none is let through."""
    for chunk in chunks:
        size -= len(chunk)
        if size < 0:
            break
        yield chunk
    if size:
        raise _changed()


def _changed() -> ArchiveError:
    return ArchiveError("A file changed between the two passes of redaction.", "Try again.")
