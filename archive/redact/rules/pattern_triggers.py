"""Derives from a user's pattern the text that every match contains, so that most of a file can be skipped.

Hyperscan's own prefilter cannot be used: it would look for quotes, spaces and `\\b` in bytes that are still escaped.
"""

from math import log2
from string import ascii_letters, digits
from typing import NamedTuple

from archive.redact.rules.pattern_syntax import Node, Role, flattened

# These look the same before and after decoding. A space, a colon or a bar may have been another symbol.
_UNCHANGED = frozenset(ascii_letters + digits + "!#$%()*+,-.;=?@[]^_{}~")
_LONGEST = 16
_ENOUGH = 12  # bits; a weaker clue occurs in nearly every record


class _Clue(NamedTuple):
    bits: float  # how rare it is
    pattern: str


def required_text(tree: Node) -> str:
    """A pattern, for hyperscan and `re` alike, that occurs in every match if case is ignored. Empty if none helps."""
    clue = _of_group(tree)
    return clue.pattern if clue.bits >= _ENOUGH else ""


def _of_group(group: Node) -> _Clue:
    clues = [_of_branch(branch) for branch in group.branches]
    return _Clue(min(clue.bits for clue in clues), "|".join(clue.pattern for clue in clues))


def _of_branch(branch: list[Node]) -> _Clue:
    runs: list[list[frozenset[str]]] = [[]]
    clues = []
    for node in flattened(branch):
        if node.role is Role.ANCHOR:
            continue
        if node.is_group and node.least:
            clues.append(_of_group(node))
        characters = frozenset(digits) if node.source == r"\d" else node.characters()
        if not characters or not characters <= _UNCHANGED:
            runs.append([])
            continue
        repeated = [characters] * min(node.least, _LONGEST)
        runs[-1] += repeated
        if len(repeated) != node.most:
            runs.append(repeated)
    return max(clues + [_of_run(run[:_LONGEST]) for run in runs])


def _of_run(run: list[frozenset[str]]) -> _Clue:
    # Transcripts are full of ids and words, so a wide class says much less than a literal does.
    bits = sum(max(log2(27 / len(characters)), 0) for characters in run)
    classes = ("".join(f"\\x{ord(character):02x}" for character in sorted(characters)) for characters in run)
    return _Clue(bits, "".join(f"[{members}]" for members in classes))
