"""How a session's live files stand to those that were archived. Told by keyed digests, with no identity."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from blake3 import blake3

from archive.claude.files import layout
from archive.claude.transcript.compare import lines_agree
from archive.content import Content, Files, blocks
from archive.redact.markers import MARKER, behind_markers
from archive.store.keys import Keys
from archive.store.manifest import CapturedFile, CaptureRecord, Span

MOST_SPANS = 1000  # for each file


class ContentComparison:
    def __init__(self, keys: Keys, files: Files, earlier: Sequence[CaptureRecord]) -> None:
        self._files, self._earlier = files, earlier
        self._paths = {keys.digest(layout.file_key(path)): path for path in files}
        self._digests = {
            role: _digests(
                keys.hasher(), files[path], {held.files[role].length for held in earlier if role in held.files}
            )
            for role, path in self._paths.items()
        }
        self._lengths = {role: max(digests) for role, digests in self._digests.items()}

    def _begins_with(self, role: bytes, old: CapturedFile) -> bool:
        return role in self._digests and self._digests[role].get(old.length) == old.digest

    def is_unchanged(self, held: CaptureRecord) -> bool:
        """A side file that has been swept is no change."""
        return all(
            role in held.files and held.files[role].length == length and self._begins_with(role, held.files[role])
            for role, length in self._lengths.items()
        )

    def has_new_transcript(self) -> bool:
        """Whether it is known to differ from what was held. It is the first of the files."""
        role, length = next(iter(self._lengths.items()))
        seen = [held.files[role] for held in self._earlier if role in held.files]
        return bool(seen) and not any(old.length == length and self._begins_with(role, old) for old in seen)

    def has_only_grown(self, held: CaptureRecord) -> bool:
        """Whether a snapshot of the live files would lack nothing that the held one has."""
        return held.whole and all(
            self._begins_with(role, old) or (self._lengths.get(role) and not old.must_extend)
            for role, old in held.files.items()
        )

    def once_hidden(self) -> Iterator[tuple[str, bytes]]:
        """The kind and the value of what was removed last time. The file that gave it away may be gone by now."""
        for held in self._earlier:
            for role, old in held.files.items():
                if old.hidden and self._begins_with(role, old):
                    yield from _read_spans(self._files[self._paths[role]], old.hidden)

    def held_files(self, redacted: Files, changed: set[str]) -> dict[bytes, CapturedFile]:
        """What to remember, given the files as they were stored and the roles of those that lost something."""
        stored = {layout.file_key(path): content for path, content in redacted.items()}
        # Records stay for as long as the transcript does, and give away the same secrets each time.
        fleeting = not all(map(layout.is_records, changed))
        may_forget = fleeting or any(old.hidden for held in self._earlier for old in held.files.values())
        remembered = {}
        for digest, path in self._paths.items():
            role, length = layout.file_key(path), self._lengths[digest]
            versions = stored[role], self._files[path]
            hidden = _find_spans(*versions) if may_forget and role in changed and lines_agree(path, *versions) else []
            must_extend = layout.only_grows(path) or role in changed
            remembered[digest] = CapturedFile(length, self._digests[digest][length], must_extend, hidden)
        return remembered


def _digests(hasher: blake3, content: Content, lengths: set[int]) -> dict[int, bytes]:
    """By length: of the whole, and of the first bytes for each of the lengths that it reaches."""
    digests, position = {0: hasher.digest(16)}, 0
    for chunk in content:
        rest = memoryview(chunk)
        for length in sorted(length for length in lengths if position < length <= position + len(chunk)):
            hasher.update(rest[: length - position])
            rest, position = rest[length - position :], length
            digests[length] = hasher.digest(16)
        hasher.update(rest)
        position += len(rest)
    return digests | {position: hasher.digest(16)}


def _placed_lines(content: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    start = 0
    for block in blocks(content):
        lines = block.removesuffix(b"\n").split(b"\n")
        yield from zip(accumulate((len(line) + 1 for line in lines), initial=start), lines, strict=False)
        start += len(block)


def _find_spans(redacted: Content, plain: Content) -> list[Span]:
    """One place in the plain file for each value that a marker stands for."""
    spans: dict[bytes, Span] = {}
    for (_, hidden), (start, line) in zip(_placed_lines(redacted), _placed_lines(plain), strict=False):
        if hidden != line and len(spans) < MOST_SPANS:
            for kind, value in behind_markers(hidden, line):
                if value not in spans and not MARKER.search(value):
                    spans[value] = Span(start + line.find(value), len(value), kind)
    return sorted(spans.values())


def _read_spans(content: Content, spans: list[Span]) -> Iterator[tuple[str, bytes]]:
    start = 0
    for block in blocks(content):
        for offset, length, kind in spans:
            if start <= offset < start + len(block):
                yield kind, block[offset - start : offset - start + length]
        start += len(block)
