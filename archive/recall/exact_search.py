"""Complete search for a literal text or a regular expression, by scanning the text that the index stores."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from unicodedata import normalize

from archive.errors import UsageError
from archive.memory_ids import is_memory
from archive.recall.excerpts import Excerpt, Hit
from archive.recall.index import Index
from archive.recall.index.blocks import TITLE, decode_passages, decompress
from archive.recall.index.entries import Listing
from archive.recall.index.tables import BLOCKS_AT_ONCE, Tables

AROUND = 100  # characters of a long line that are shown on each side of a match
_LAST_CASED = 0x1E922


def _excerpt(before: str, match: str, after: str) -> Excerpt:
    """The match, with the rest of its line as far as `AROUND` goes."""
    before, after = before[-AROUND:].rpartition("\n")[2], after[:AROUND].partition("\n")[0]
    marks = [(len(before), len(before) + len(match))]
    return Excerpt(before + match + after, marks, len(before) == AROUND, len(after) == AROUND)


class Literal:
    """Ignores case in any script. A text is decoded and folded only if it has a relevant capital outside ASCII."""

    def __init__(self, text: str) -> None:
        import hyperscan

        self._spellings = list(dict.fromkeys(_fold(normalize(form, text)) for form in ("NFC", "NFD")))
        self._encoded = [each.encode(errors="replace") for each in self._spellings]
        letters = set("".join(self._spellings))
        others = (each for each in map(chr, range(0x80, _LAST_CASED)) if each.casefold() != each)
        capitals = [each.encode() for each in others if not letters.isdisjoint(each.casefold())]
        self._capitals = re.compile(b"|".join(capitals) or b"(?!)")
        patterns = [b"".join(b"\\x%02x" % byte for byte in each[:64]) for each in (*self._encoded, *capitals)]
        self._triggers = hyperscan.Database()
        flags = hyperscan.HS_FLAG_CASELESS | hyperscan.HS_FLAG_SINGLEMATCH
        self._triggers.compile(patterns, list(range(len(patterns))), flags=[flags] * len(patterns))

    def finder(self, block: bytes) -> Callable[[bytes], Excerpt | None] | None:
        """A function that searches one text of the block, or None if no text of the block can match."""
        fired: set[int] = set()
        self._triggers.scan(block, lambda number, *_: fired.add(number))
        if not fired:
            return None
        return self._find_plainly if max(fired) < len(self._encoded) else self._find_folding

    def _find_plainly(self, data: bytes) -> Excerpt | None:
        lowered = data.lower()
        for spelling in self._encoded:
            if (start := lowered.find(spelling)) >= 0:
                end = start + len(spelling)
                before = data[max(start - 4 * AROUND, 0) : start].decode(errors="ignore")
                return _excerpt(before, data[start:end].decode(), data[end : end + 4 * AROUND].decode(errors="ignore"))
        return None

    def _find_folding(self, data: bytes) -> Excerpt | None:
        if data.isascii() or not self._capitals.search(data):
            return self._find_plainly(data)
        folded = _fold(text := data.decode())
        for spelling in self._spellings:
            if (found := folded.find(spelling)) >= 0:
                start, end = _unfolded(text, found), _unfolded(text, found + len(spelling))
                return _excerpt(text[:start], text[start:end], text[end:])
        return None


def _fold(text: str) -> str:
    return text.replace("İ", "i").casefold()  # otherwise the Turkish capital keeps its dot as a combining mark


def _unfolded(text: str, position: int) -> int:
    """Where in `text` a position in its folded form lies. Folding lengthens some letters: ß becomes ss."""
    return bisect_left(range(len(text)), position, key=lambda end: len(_fold(text[:end])))


class Regex:
    def __init__(self, text: str) -> None:
        try:
            self._pattern = re.compile(text, re.IGNORECASE | re.MULTILINE)
        except (re.error, RecursionError, OverflowError) as error:
            remedy = "Correct it, or use --exact to find the text as it is."
            raise UsageError(f"{text!r} is not a regular expression: {error}.", remedy) from None

    def finder(self, _block: bytes) -> Callable[[bytes], Excerpt | None]:
        return self._find

    def _find(self, data: bytes) -> Excerpt | None:
        match = self._pattern.search(text := data.decode())
        return _excerpt(text[: match.start()], match[0], text[match.end() :]) if match else None


def search(
    index: Index, listings: Iterable[Listing], query: Literal | Regex, *, prompts: bool
) -> Iterator[tuple[Listing, Iterator[Hit]]]:
    """Each session that matches, with one hit for each message or output that does.

    A memory file that is the same in several versions is a hit only in the first of them.
    """
    notes: set[int] = set()

    def is_new(origin: str, hit: Hit) -> bool:
        note = hash((origin, hit.passage.file, hit.passage.text))
        was_seen = note in notes
        notes.add(note)
        return not was_seen

    for listing in listings:
        hits = _hits(index, listing.id, query, prompts)
        if is_memory(listing.id):
            hits = iter([hit for hit in hits if is_new(listing.origin, hit)])
        if first := next(hits, None):
            yield listing, chain([first], hits)


def _hits(index: Index, session: str, query: Literal | Regex, prompts: bool) -> Iterator[Hit]:
    start = 0
    while blocks := index.read(partial(Tables.blocks, session=session, first_piece=start)):
        start = blocks[-1].first_piece + 1
        for block in blocks:
            if find := query.finder(data := decompress(block.data)):
                for passage in decode_passages(data):
                    wanted = passage.role == "prompt" if prompts else passage.role != TITLE
                    if wanted and (excerpt := find(passage.text)):
                        yield Hit(passage, excerpt)
        if len(blocks) < BLOCKS_AT_ONCE:
            return
