"""The structure of a regular expression that `re` has accepted. Python has no public parser for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from math import inf

_TOKEN = re.compile(
    r"""(?xs)
      (?P<comment> \(\?\#[^)]*\) )
    | (?P<flags> \(\?[a-zA-Z]+\) )
    | (?P<REFERENCE> \(\?P=[^)]*\) | \\(?![0-7]{3})[1-9][0-9]? )
    | (?P<CAPTURE> \( (?: \?P<[^>]*> | (?!\?) ) )
    | (?P<LOOK> \(\?<?= )
    | (?P<NEGATIVE_LOOK> \(\?<?! )
    | (?P<GROUP> \(\? (?: > | \([^)]*\) | [-a-zA-Z]*: ) )
    | (?P<end> \) )
    | (?P<branch> \| )
    | (?P<repeat> (?: [*+?] | \{ (?:[0-9]+|[0-9]*,[0-9]*) \} ) [?+]? )
    | (?P<ANCHOR> [$^] | \\[AbBZz] )
    | (?P<CHARACTER> \[ \^?+ \]?+ (?:[^]\\]|\\.)*+ \] | \\ (?: x.. | u.{4} | U.{8} | N\{[^}]*\} | [0-7]{1,3} | . ) | . )
    """
)
_BLANK = re.compile(r"(?:[ \t\n\r\f\v]|#[^\n]*)*")  # what verbose mode ignores
_SHORTHANDS = {"*": "0,", "+": "1,", "?": "0,1"}


class Role(Enum):
    CHARACTER = auto()  # a literal, an escape, a class or a dot
    ANCHOR = auto()
    REFERENCE = auto()
    GROUP = auto()
    CAPTURE = auto()
    LOOK = auto()  # ahead or behind
    NEGATIVE_LOOK = auto()


@dataclass
class Node:
    role: Role
    source: str  # of a group, only its opening
    branches: list[list["Node"]] = field(default_factory=list)
    least: int = 1  # repetitions
    most: float = 1
    lazy: bool = False

    @property
    def is_group(self) -> bool:
        """Whether it is a group that consumes text, unlike a lookahead or a lookbehind."""
        return self.role in (Role.GROUP, Role.CAPTURE)

    def walk(self) -> Iterator["Node"]:
        """This node and all inside it, in the order of the pattern."""
        yield self
        for branch in self.branches:
            for node in branch:
                yield from node.walk()

    def shortest(self) -> int:
        """A lower bound for the length of a match."""
        if self.is_group:
            return self.least * min(sum(node.shortest() for node in branch) for branch in self.branches)
        return self.least if self.role is Role.CHARACTER else 0

    def characters(self) -> frozenset[str]:
        """The characters that this node itself can match, leaving case aside. One stands for all beyond U+FFFF."""
        return _characters(self.source) if self.role is Role.CHARACTER else frozenset()


def parse(pattern: re.Pattern[str]) -> Node:
    text, at = pattern.pattern, 0
    root = Node(Role.GROUP, "", [[]])
    open_groups = [(root, bool(pattern.flags & re.VERBOSE))]
    while True:
        group, verbose = open_groups[-1]
        blank = _BLANK.match(text, at) if verbose else None
        if not (token := _TOKEN.match(text, blank.end() if blank else at)):
            return root
        at = token.end()
        match token.lastgroup:
            case "comment" | "flags" | None:
                pass
            case "end":
                open_groups.pop()
                if group.source.startswith("(?(") and len(group.branches) == 1:  # a condition without "else"
                    group.branches.append([])
            case "branch":
                group.branches.append([])
            case "repeat":
                _repeat(group.branches[-1][-1], token[0])
            case name:
                group.branches[-1].append(node := Node(Role[name], token[0]))
                if node.role not in (Role.CHARACTER, Role.ANCHOR, Role.REFERENCE):
                    node.branches.append([])
                    on, _, off = (token[0] if token[0].endswith(":") else "").partition("-")
                    open_groups.append((node, "x" in on or (verbose and "x" not in off)))


def flattened(branch: list[Node]) -> list[Node]:
    """The nodes in a row, without the brackets of groups that neither repeat nor have alternatives."""
    nodes = []
    for node in branch:
        is_plain = node.is_group and node.least == node.most == len(node.branches) == 1
        nodes += flattened(node.branches[0]) if is_plain else [node]
    return nodes


def _repeat(node: Node, source: str) -> None:
    least, comma, most = _SHORTHANDS.get(source[0], source.strip("{}?+")).partition(",")
    node.least = int(least or 0)
    node.most = int(most) if most else inf if comma else node.least
    node.lazy = source[1:].endswith("?")


@cache
def _characters(source: str) -> frozenset[str]:
    if re.fullmatch(r"[^.]|\\\W", source):
        return frozenset(source[-1])
    beyond = ["\U00010000"] if re.search(r"\\[UN]|[^\x00-\uffff]", source) else []
    return frozenset(re.findall(source, _alphabet(), re.DOTALL) + beyond)


@cache
def _alphabet() -> str:
    return "".join(map(chr, range(0x10000)))
