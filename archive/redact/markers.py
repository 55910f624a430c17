"""The marker that stands where a secret stood, and how to compare lines that hold some."""

import re
from collections.abc import Iterator
from functools import lru_cache

KIND = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
MARKER = re.compile(rb"\[REDACTED:(%b)\]" % KIND.encode())

# A JSON number that was a secret became a string, so those quotes belong to the marker.
_QUOTED = re.compile(rb'(?<=[: ])"(%b)"' % MARKER.pattern)


@lru_cache(512)
def marker(kind: str) -> bytes:
    return b"[REDACTED:%b]" % kind.encode()


def same_but_for_markers(a: bytes, b: bytes) -> bool:
    """Whether two lines could be redactions of one original."""
    if a == b:
        return True
    if not (MARKER.search(a) or MARKER.search(b)):
        return False
    return all(_compatible(ours, theirs) for ours, theirs in _aligned(a, b))


def behind_markers(redacted: bytes, plain: bytes) -> Iterator[tuple[str, bytes]]:
    """The kind of each marker in `redacted`, with the bytes that `plain` has in its place."""
    for ours, theirs in _aligned(redacted, plain):
        pieces = MARKER.split(ours)
        if len(pieces) > 1 and (gaps := _gaps(pieces[::2], theirs)):
            yield from zip(map(bytes.decode, pieces[1::2]), gaps, strict=True)


def _aligned(a: bytes, b: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Pairs two records string by string, since no marker reaches past its string. Other lines are paired whole."""
    ours, theirs = _strings(a), _strings(b)
    if len(ours) != len(theirs):
        if not a.startswith(b'{"'):
            return iter([(a, b)])
        ours, theirs = (_strings(_QUOTED.sub(rb"\1", line)) for line in (a, b))
    return zip(ours, theirs, strict=True) if len(ours) == len(theirs) else iter([(b"", b'"')])


def _strings(line: bytes) -> list[bytes]:
    hidden = line.replace(b"\\\\", b"\n1").replace(b'\\"', b"\n2")
    return [part.replace(b"\n2", b'\\"').replace(b"\n1", b"\\\\") for part in hidden.split(b'"')]


def _compatible(a: bytes, b: bytes) -> bool:
    if a == b:
        return True
    ours, theirs = sorted((MARKER.split(a)[::2], MARKER.split(b)[::2]), key=len, reverse=True)
    if len(theirs) == 1:
        return len(ours) > 1 and _gaps(ours, theirs[0]) is not None
    # Whatever lies between the first marker and the last, one of the other's markers may hide it.
    heads, tails = sorted((ours[0], theirs[0]), key=len), sorted((ours[-1], theirs[-1]), key=len)
    return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])


def _gaps(pieces: list[bytes], whole: bytes) -> list[bytes] | None:
    """What `whole` holds between the pieces, if it is made of them with something in each gap."""
    first, *middle, last = pieces
    at, end, gaps = len(first), len(whole) - len(last), []
    if at >= end or not (whole.startswith(first) and whole.endswith(last)):
        return None
    for piece in middle:
        if (found := whole.find(piece, at + 1, end - 1)) < 0:
            return None
        gaps.append(whole[at:found])
        at = found + len(piece)
    return [*gaps, whole[at:end]]
