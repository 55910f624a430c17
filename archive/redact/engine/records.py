"""Keeps edits from harming a transcript: its lines, its JSON, its ids and the markers already in it."""

import json
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import groupby
from typing import NamedTuple

from archive.errors import ArchiveError
from archive.redact.engine.rule import as_text, raw_regex, regex
from archive.redact.markers import MARKER


class Edit(NamedTuple):
    start: int
    end: int
    secret: str
    quoted: bool = False  # it replaces a JSON number, so the marker needs quotes


# Strings that are never changed. `^` stands for the quote that opens one.
_KEPT_FIELD = "|".join(
    [
        r'"(?:\w*[uU]uid|\w*[tT]ool_?[uU]se_?(?:id|I[dD])|(?:session|agent|request|message|prompt)Id)": ?^[\w-]*"',
        r'"id": ?^(?:\w*toolu|msg)_[\w-]*"',
        r'"timestamp": ?^[\d:.TZ+-]+"',
        r'"(?:type|role)": ?^[a-z_-]{1,32}"',
        r'"signature": ?^(?:[\w+/=-]{64}|[\w+/=-]*"(?:\}|,"(?:type|thinking)"))',
    ]
).replace("^", "\n")
# An image, a document or encrypted reasoning is also kept, but only if the whole string is base64.
_BINARY_FIELD = "|".join(
    [
        r'"(?:(?:image|audio|video)/[\w.+-]+|application/pdf|base64|image|redacted_thinking)", ?"data": ?\n',
        r'"data": ?\n(?:iVBORw0K|/9j/|R0lGOD|UklGR|JVBERi)',
        r'"base64": ?\n',
    ]
)
_BASE64 = r"[A-Za-z\d+/]{64,}+={0,2}"
_FORMAT_KEY = r'"[a-z]{1,16}(?:[A-Z][a-z]{1,16}|ID|_(?:\d{1,2}[a-z]|[a-z]{1,16})){0,5}":'
_SYNTAX = r"(?:true|false|null|[\d\s.eE+:,{}\[\]-])*+"
_NUMBER = r"(?:(?<=:)|(?<=: ))\d{6,}(?![\d.eE])"


def is_json(name: str) -> bool:
    return ".jsonl" in name or name.endswith(".json")


def outside_markers(data: bytes, edits: Iterable[Edit]) -> Iterator[Edit]:
    """The edits that neither begin nor end inside an existing marker."""

    def inside(at: int) -> bool:
        opening = data.rfind(b"[REDACTED:", max(at - 80, 0), at + 9)
        return opening >= 0 and (marker := MARKER.match(data, opening)) is not None and at < marker.end()

    return (edit for edit in edits if not (inside(edit.start) or inside(edit.end)))


def harmless(data: bytes, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Takes edits in order, and yields those that leave JSON lines valid. Each line is checked after its edits."""
    end = -1

    def line_end(edit: Edit) -> int:
        nonlocal end
        if edit.start > end:
            end = found if (found := data.find(b"\n", edit.start)) >= 0 else len(data)
        return end

    for last, in_line in groupby(_within_lines(data, edits), line_end):
        first = data.rfind(b"\n", 0, last) + 1
        line, edited, done = data[first:last], bytearray(), 0
        for edit in _in_line(line, in_line, first):
            if edit.start - first >= done:
                edited += line[done : edit.start - first] + (b'"_"' if edit.quoted else b"_")
            done = max(done, edit.end - first)
            yield edit
        if done:
            edited += memoryview(line)[done:]
            if (ids := _ids(line)) is not None and _ids(edited) != ids:
                raise ArchiveError("Removing a secret would have damaged a record.", "Please report this fault.")


def _within_lines(data: bytes, edits: Iterable[Edit]) -> Iterator[Edit]:
    """The same edits, cut at each line break, and still in order."""
    later: list[Edit] = []
    for edit in edits:
        while later and later[0] <= edit:
            yield heappop(later)
        if data.find(b"\n", edit.start, edit.end) < 0:
            yield edit
            continue
        for part in raw_regex(r"[^\n]+").finditer(data, edit.start, edit.end):
            heappush(later, Edit(*part.span(), edit.secret))
    yield from sorted(later)


def _in_line(line: bytes, edits: Iterable[Edit], offset: int) -> Iterator[Edit]:
    # In `bare` every quote opens or closes a string, and every backslash begins an escape.
    bare = as_text(line.replace(b"\\\\", b"\\_").replace(b'\\"', b"\\_"))
    is_record = bool(regex(r'\s*(?:[{\[]|"[^"]*":)').match(bare)) or '","' in bare
    if not is_record:
        yield from edits
        return
    closing, inside, kept, is_syntax = -1, True, False, False
    for edit in edits:
        start, end = edit.start - offset, edit.end - offset
        if start > closing:
            inside ^= (bare.count('"', closing + 1, start) + 1) % 2 == 1
            opening = bare.rfind('"', 0, start)
            closing = found if (found := bare.find('"', start)) >= 0 else len(bare)
            kept = _is_kept(bare, opening, closing)
            # In a broken line, what seems to lie between two strings may be text all the same.
            is_syntax = not inside and bool(regex(_SYNTAX).fullmatch(bare, opening + 1, closing))
        if kept or end > closing or _cuts_escape(bare, start) or _cuts_escape(bare, end):
            continue
        if not is_syntax:
            yield edit
        elif (number := regex(_NUMBER).match(bare, start)) and number.end() == end:
            yield edit._replace(quoted=True)


def _is_kept(bare: str, opening: int, closing: int) -> bool:
    if opening < 0:
        return False
    around = f"{bare[max(opening - 80, 0) : opening]}\n{bare[opening + 1 : opening + 100]}"
    if regex(_BINARY_FIELD).search(around) and regex(_BASE64).fullmatch(bare, opening + 1, closing):
        return True
    return bool(regex(_KEPT_FIELD).search(around) or regex(_FORMAT_KEY).match(bare, opening))


def _cuts_escape(bare: str, at: int) -> bool:
    return bare[at - 1 : at] == "\\" or "\\u" in bare[max(at - 5, 0) : at]


def _ids(line: bytes | bytearray) -> list[object] | None:
    """The ids of a record, or None if the line is not JSON."""
    try:
        record = json.loads(line.decode("latin-1"))  # as UTF-8, one emoji would make it four times the size
    except (ValueError, RecursionError):
        return None
    fields = record if isinstance(record, dict) else {}
    return [fields.get(key) for key in ("uuid", "parentUuid", "sessionId") if isinstance(fields.get(key), str)]
