"""Compares a session's live bytes with those that were archived, by keyed digests and without the private key."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec.structs import replace

from archive.claude.files import layout
from archive.claude.transcript.compare import lines_agree
from archive.content import Content, Files, Tapped, blocks
from archive.redact.markers import MARKER, behind_markers
from archive.snapshots.redacting import Redacted
from archive.store.capture_record import CapturedFile, CaptureRecord, SecretSpan
from archive.store.keys import Keys

if TYPE_CHECKING:
    from archive.redact.engine.shortlists import Shortlists

MOST_SPANS = 1000  # for each file


class ContentComparison:
    def __init__(self, keys: Keys, files: Files, sizes: Mapping[str, int], earlier: Sequence[CaptureRecord]) -> None:
        """`files` begins with the transcript, which is empty if there is none."""
        self._earlier = earlier
        self._paths = {keys.digest(layout.file_key(path)): path for path in files}
        self._lengths = {key: sizes.get(path, 0) for key, path in self._paths.items()}
        self._transcript = next(iter(self._paths))
        self._digests = {
            key: Tapped(
                files[path],
                partial(_digesting, keys, {each.files[key].length for each in earlier if key in each.files}),
            )
            for key, path in self._paths.items()
        }
        # Whoever reads a large file through these saves the comparison a pass of its own.
        self.files: Files = {
            path: files[path] if isinstance(files[path], list) else self._digests[key]
            for key, path in self._paths.items()
        }

    def _begins_with(self, key: bytes, old: CapturedFile) -> bool:
        return key in self._digests and self._digests[key].result().get(old.length) == old.digest

    def _equals(self, key: bytes, record: CaptureRecord) -> bool:
        old = record.files.get(key)
        return old is not None and old.length == self._lengths[key] and self._begins_with(key, old)

    def is_unchanged(self, record: CaptureRecord) -> bool:
        """A file that has been deleted is not a change."""
        keys = (key for key, length in self._lengths.items() if length or key != self._transcript)
        return all(self._equals(key, record) for key in keys)

    def has_new_transcript(self) -> bool:
        """Whether it is known to differ from what was archived."""
        seen = [record for record in self._earlier if self._transcript in record.files]
        return bool(seen) and not any(self._equals(self._transcript, record) for record in seen)

    def has_only_grown(self, record: CaptureRecord, separate: set[str]) -> bool:
        """Whether the live files, without those with the keys `separate`, have all that the record's snapshot has."""
        return record.has_nothing_else and all(
            (self._begins_with(key, old) or (self._lengths.get(key) and not old.must_extend))
            and layout.file_key(self._paths[key]) not in separate
            for key, old in record.files.items()
            if not old.is_separate
        )

    def stored_separately(self, record: CaptureRecord) -> set[str]:
        """The keys of the live files that are unchanged in one of the record's further snapshots."""
        separate = (key for key, old in record.files.items() if old.is_separate and key in self._paths)
        return {layout.file_key(self._paths[key]) for key in separate if self._equals(key, record)}

    def removed_before(self) -> Iterator[tuple[str, bytes]]:
        """The kind and value of each secret removed last time. The file that revealed it may be gone by now."""
        for record in self._earlier:
            for key, old in record.files.items():
                if old.secrets and self._begins_with(key, old):
                    yield from _read_spans(self.files[self._paths[key]], old.secrets)

    def shortlists(self, rules: str) -> dict[str, "Shortlists"]:
        """By path, what these rules noted about the bytes that a file still begins with."""
        return {
            self._paths[key]: old.shortlists
            for record in self._earlier
            if record.plaintext.rules == rules
            for key, old in record.files.items()
            if old.shortlists and self._begins_with(key, old)
        }

    def captured_files(self, redacted: Redacted, separate: set[str]) -> dict[bytes, CapturedFile]:
        """What to remember, given the files as they were stored and the keys of those stored separately."""
        stored, changed = {layout.file_key(path): each for path, each in redacted.files.items()}, redacted.changed
        # Records stay for as long as the transcript does, and reveal the same secrets every time.
        needs_spans = not all(map(layout.lasts, changed)) or any(
            old.secrets for record in self._earlier for old in record.files.values()
        )
        remembered = {}
        for digest, path in self._paths.items():
            key, length = layout.file_key(path), self._lengths[digest]
            versions = stored[key].content, self.files[path]
            spans = _find_spans(*versions) if needs_spans and key in changed and lines_agree(path, *versions) else []
            must_extend = layout.only_grows(path) or key in changed
            remembered[digest] = CapturedFile(
                length,
                self._digests[digest].result()[length],
                must_extend,
                spans,
                key in separate,
                dict(stored[key].shortlists),
            )
        return remembered


def rewritten(keys: Keys, old: CapturedFile, before: Content, after: Content) -> CapturedFile:
    """What to remember of an archived file after a change to it that need not be archived."""
    length, digest = max(Tapped(after, partial(_digesting, keys, set())).result().items())
    wanted, spans, start = {value: kind for kind, value in _read_spans(before, old.secrets)}, [], 0
    for block in blocks(after) if wanted else ():
        for value in [value for value in wanted if value in block]:
            spans.append(SecretSpan(start + block.index(value), len(value), wanted.pop(value)))
        start += len(block)
    return replace(old, length=length, digest=digest, secrets=sorted(spans), shortlists={})


def _digesting(keys: Keys, lengths: set[int], content: Content) -> Generator[bytes, None, dict[int, bytes]]:
    """Returns digests by length: of the whole, and of the first bytes for each of the lengths that it reaches."""
    hasher = keys.hasher()
    digests, position = {0: hasher.digest(16)}, 0
    for chunk in content:
        rest = memoryview(chunk)
        for length in sorted(length for length in lengths if position < length <= position + len(chunk)):
            hasher.update(rest[: length - position])
            rest, position = rest[length - position :], length
            digests[length] = hasher.digest(16)
        hasher.update(rest)
        position += len(rest)
        yield chunk
    return digests | {position: hasher.digest(16)}


def _placed_lines(content: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    start = 0
    for block in blocks(content):
        lines = block.removesuffix(b"\n").split(b"\n")
        yield from zip(accumulate((len(line) + 1 for line in lines), initial=start), lines, strict=False)
        start += len(block)


def _find_spans(redacted: Content, plain: Content) -> list[SecretSpan]:
    """One place in the plain file for each value that a marker stands for."""
    spans: dict[bytes, SecretSpan] = {}
    for (_, hidden), (start, line) in zip(_placed_lines(redacted), _placed_lines(plain), strict=False):
        if hidden != line and len(spans) < MOST_SPANS:
            for kind, value in behind_markers(hidden, line):
                if value not in spans and not MARKER.search(value):
                    spans[value] = SecretSpan(start + line.find(value), len(value), kind)
    return sorted(spans.values())


def _read_spans(content: Content, spans: list[SecretSpan]) -> Iterator[tuple[str, bytes]]:
    start = 0
    for block in blocks(content):
        for offset, length, kind in spans:
            if start <= offset < start + len(block):
                yield kind, block[offset - start : offset - start + length]
        start += len(block)
