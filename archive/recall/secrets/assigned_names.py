"""The name that a secret was assigned to, such as DATABASE_URL. It is read from the text before the marker."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from archive.claude.files import history, layout
from archive.content import Files, numbered_lines
from archive.recall.secrets.resemblance import resembles_secret
from archive.redact.markers import MARKER, behind_markers
from archive.store.meta import RemovedSecret

_FIRST_LINES, _REACH = 10, 200
_ASSIGNMENT = re.compile(
    r"""(?<![\w./-]) (?P<name>-{0,2}[A-Za-z_][\w.-]{1,63})
    (?: ["']?[ ]*:?=[ ]* | (?P<colon>["']:[ ]*|:[ ]+) ) ["']?
    (?: [a-z][\w+:]*://[^\s"']* | (?:Bearer|Basic)[ ] )? \Z""",
    re.ASCII | re.VERBOSE,
)
_SETTING = re.compile(r"(?i)_|key|secret|token|pass|pwd|auth|cred|url|dsn")  # in prose, any word precedes a colon
_END_OF_STRING = re.compile(r'(?<!\\)(?:\\\\)*"')
_ESCAPED_BREAK = re.compile(r"\\+(?:[nrt]|u[0-9a-fA-F]{4})")  # no name goes on across one of these

# A snapshot records only the line of a secret, and one record can hold a whole file. So each line gives the
# names of all the markers that may be the secret's, with "" for a marker that has none.
Candidates = frozenset[str]


class Names(NamedTuple):
    names: list[str]
    is_certain: bool


def best_names(lines: Iterable[Candidates]) -> Names:
    named = {each for each in lines if any(each)}
    if certain := sorted(name for each in named if len(each) == 1 for name in each):
        return Names(certain, True)
    fewest = min(map(len, named), default=0)
    return Names(sorted({name for each in named if len(each) == fewest for name in each if name}), False)


def find_names(
    secrets: Sequence[RemovedSecret],
    redacted: Files,
    plain: Files | None = None,
    fingerprint: Callable[[str], str] = str,
) -> dict[str, list[Candidates]]:
    """By fingerprint. The `plain` files only tell which marker of a line belongs to which secret."""
    wanted: dict[str, dict[int, list[RemovedSecret]]] = defaultdict(lambda: defaultdict(list))
    for secret in secrets:
        places = ((key, number) for key, numbers in secret.lines.items() for number in numbers)
        for key, number in islice(places, _FIRST_LINES):
            wanted[key][number].append(secret)
    originals = {(layout.file_key(path), number): line for path, number, line in _lines(plain or {}, wanted)}
    found: dict[str, list[Candidates]] = defaultdict(list)
    for path, number, line in _lines(redacted, wanted):
        key, is_record = layout.file_key(path), layout.is_records(path) or path == history.HISTORY
        marked = [(each[1].decode(), _name_before(line, each.start(), is_record)) for each in MARKER.finditer(line)]
        by_kind = {kind: frozenset(name for each, name in marked if each == kind) for kind in dict(marked)}
        exact: dict[str, list[Candidates]] = defaultdict(list)
        if len(values := list(behind_markers(line, originals.get((key, number), b"")))) == len(marked):
            for (_, value), (_, name) in zip(values, marked, strict=True):
                exact[fingerprint(value.decode(errors="replace"))].append(frozenset([name]))
        for secret in wanted[key][number]:
            found[secret.fingerprint] += exact[secret.fingerprint] or [by_kind.get(secret.kind, frozenset())]
    return found


def _lines(files: Files, wanted: Mapping[str, Iterable[int]]) -> Iterator[tuple[str, int, bytes]]:
    for path, content in files.items():
        if numbers := set(wanted.get(layout.file_key(path), ())):
            first = islice(numbered_lines(content), max(numbers) + 1)
            yield from ((path, number, line) for number, line in first if number in numbers)


def _name_before(line: bytes, end: int, is_record: bool) -> str:
    # The dot keeps a word that was cut off from being taken for a name.
    text = "." * (end > _REACH) + line[max(end - _REACH, 0) : end].decode(errors="replace")
    if is_record:  # the names of its own fields, such as "content", say nothing
        text = _END_OF_STRING.split(text)[-1]
    found = _ASSIGNMENT.search(_ESCAPED_BREAK.sub("\n", text).replace("\\", ""))
    if not found or (found["colon"] and not _SETTING.search(found["name"])):
        return ""
    return "" if resembles_secret(found["name"], was_found=False) else found["name"]
