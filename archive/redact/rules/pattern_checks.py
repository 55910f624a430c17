"""Refuses the user's patterns that cannot do what they seem to say, with the reason and the way out."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from archive.errors import ArchiveError
from archive.redact.engine.windows import MARGIN
from archive.redact.rules.pattern_syntax import Node, Role, flattened, parse

_NOT_A_REGEX = (re.error, OverflowError, RecursionError, ValueError)
_CLEARLY_A_PATTERN = r"\\[dwsS][+*{]|\\p\{|\]\{\d"
_PLAIN_GROUP = "To group a part without making it the secret, write (?:...) instead of (...)."
_SINGLE_QUOTES = "Put the pattern in single quotes. In double quotes, TOML reads a backslash as an escape."
_LONG = 8  # a repeat that allows this many characters is meant to match a secret


class _Mistake(NamedTuple):
    cause: str  # the rest of a sentence about the pattern
    remedy: str


class Checked(NamedTuple):
    pattern: re.Pattern[str]
    tree: Node


def rule_pattern(kind: str, source: str) -> Checked:
    subject = f"The pattern `{printable(source)}` of the redaction rule `{kind}`"
    with _quietly():
        try:
            pattern = re.compile(source, re.MULTILINE)
        except _NOT_A_REGEX as error:
            raise _invalid(subject, error) from None
        tree = parse(pattern)
        for check in (_misspelled, _empty, _other_notation, _impossible, _cut_short, _wrong_group):
            _refuse(subject, check(source, tree))
    return Checked(pattern, tree)


def allow_pattern(source: str) -> re.Pattern[str] | None:
    """The pattern of an entry in the allow list, or None if the entry can only be a value."""
    subject = f"The pattern `{printable(source)}` in the allow list"
    with _quietly():
        try:
            pattern = re.compile(source)
        except _NOT_A_REGEX as error:
            if re.search(_CLEARLY_A_PATTERN, source):
                raise _invalid(subject, error) from None
            return None
        for check in (_misspelled, _empty):
            _refuse(subject, check(source, parse(pattern)))
    return pattern


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


@contextmanager
def _quietly() -> Iterator[None]:
    """`re` warns of valid classes such as [[\\]], whose meaning a later Python may change."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        yield


def _invalid(subject: str, error: Exception) -> ArchiveError:
    return ArchiveError(
        f"{subject} is not a valid regular expression: {printable(str(error))}.",
        "Use Python's syntax, and put a backslash before each symbol that should match itself.",
    )


def _refuse(subject: str, mistakes: Iterator[_Mistake]) -> None:
    if mistake := next(mistakes, None):
        raise ArchiveError(f"{subject} {mistake.cause}.", mistake.remedy)


def _misspelled(source: str, tree: Node) -> Iterator[_Mistake]:
    if "\b" in source:
        yield _Mistake(r"contains a backspace character where \b was probably meant", _SINGLE_QUOTES)
    for node in tree.walk():
        # A real tab or line break means the same as its escape.
        if re.fullmatch(r"[\x00-\x07\x0b\x0c\x0e-\x1f\x7f]", node.source):
            yield _Mistake(f"contains the control character {printable(node.source)}", _SINGLE_QUOTES)
        if posix := re.search(r"\[:\^?[a-z]{4,6}:\]", node.source):
            yield _Mistake(f"uses {posix[0]}, which Python does not support", "List the characters, as in [A-Za-z0-9].")
    if any(branch and branch[-1].source == "\n" for branch in tree.branches):
        yield _Mistake(
            "ends with a line break, so it matches only at the end of a line",
            r"Put the closing quotes on the same line. To match a line break, write \n inside single quotes.",
        )


def _empty(_source: str, tree: Node) -> Iterator[_Mistake]:
    if not tree.shortest():
        yield _Mistake("matches the empty string", "Make it require at least one character.")


def _other_notation(source: str, tree: Node) -> Iterator[_Mistake]:
    if re.fullmatch(r"/(?:[^/\\]|\\.)+/[gimsux]*", source):
        yield _Mistake(
            "is enclosed in slashes, which would have to appear in the text",
            "Leave them out, and begin with (?i) to ignore case. If the text has the slashes, write [/] for them.",
        )
    if re.fullmatch(r"[\w-]+\*", source):
        yield _Mistake(
            "uses * as a wildcard, but here it only repeats the character before it",
            r"Describe the rest of the secret instead, for example with \S+ or [A-Za-z0-9]+.",
        )
    for branch in _branches(tree):
        if re.search(r"\{[ ,]*\d", "".join(node.source if len(node.source) == 1 else "_" for node in branch)):
            yield _Mistake(
                "has a count in braces that Python reads as plain text",
                r"Write it as {12} or {8,20}, without spaces. To match a brace, write \{.",
            )


def _impossible(source: str, tree: Node) -> Iterator[_Mistake]:
    has_ascii_flag = re.search(r"\(\?[a-z]*a", source)  # it moves the boundaries of words
    for branch in map(flattened, _branches(tree)):
        for at, node in enumerate(branch):
            if node.role is Role.ANCHOR and not (has_ascii_flag or _can_hold(node, branch[:at], branch[at + 1 :])):
                yield _Mistake(
                    f"can never match, because {node.source} cannot apply between the characters around it",
                    "Remove it, or put a backslash before it if it should match itself.",
                )
            if _matches_nothing(node):
                yield _Mistake("can never match, because one of its parts matches nothing", "Correct that part.")


def _can_hold(anchor: Node, before: list[Node], after: list[Node]) -> bool:
    pattern = re.compile(anchor.source, re.MULTILINE)
    return any(pattern.match(a + b, len(a)) for a in _samples(before[::-1]) for b in _samples(after))


def _samples(nodes: list[Node]) -> list[str]:
    """One of each sort of character that the nodes can begin with, as far as anchors tell characters apart."""
    node = next((node for node in nodes if node.role is not Role.ANCHOR), None)
    if not (node and node.least and (characters := "".join(node.characters()))):
        return ["", "a", "-", "\n"]
    return [sample for sample, sort in (("a", r"\w"), ("-", r"[^\w\n]"), ("\n", r"\n")) if re.search(sort, characters)]


def _matches_nothing(node: Node) -> bool:
    if node.role is Role.NEGATIVE_LOOK:
        return node.branches == [[]]
    return node.role is Role.CHARACTER and node.least > 0 and not node.characters()


def _cut_short(_source: str, tree: Node) -> Iterator[_Mistake]:
    for branch in map(flattened, tree.branches):
        if branch[-1].lazy and branch[-1].least < branch[-1].most:
            yield _Mistake(
                "ends with a lazy repeat, which stops at once and leaves the rest of the secret in place",
                "Remove the last ?, or add the text that follows the secret.",
            )
    if tree.shortest() > MARGIN:
        yield _Mistake(f"needs more than the {MARGIN:,} characters that a rule can always see", "Make it shorter.")


def _wrong_group(_source: str, tree: Node) -> Iterator[_Mistake]:
    if not (group := next((node for node in tree.walk() if node.role is Role.CAPTURE), None)):
        return
    if not _always_captures(tree):
        yield _Mistake(
            "can match without any of its groups, and would then remove nothing",
            f"Put a group around the secret in every alternative, and do not make it optional. {_PLAIN_GROUP}",
        )
    # Beside a top-level alternative, the other parts are not the surroundings of this group.
    branch = next(b for b in tree.branches if any(inner is group for node in b for inner in node.walk()))
    is_fixed = not any(_varies(node) or node.role is Role.REFERENCE for node in group.walk())
    if not any(node.role in (Role.CHARACTER, Role.REFERENCE) for node in group.walk()) or (
        is_fixed and any(_varies(inner) and inner.most >= _LONG for node in branch for inner in node.walk())
    ):
        yield _Mistake("would remove only the fixed text in its first group, and leave the rest", _PLAIN_GROUP)


def _always_captures(node: Node) -> bool:
    if not node.least or node.role is Role.NEGATIVE_LOOK or not node.branches:
        return False
    return node.role is Role.CAPTURE or all(any(map(_always_captures, branch)) for branch in node.branches)


def _varies(node: Node) -> bool:
    """Whether it stands for one of many letters or digits."""
    letters = (character for character in node.characters() if character.isalnum())
    return all(next(letters, None) for _ in range(3))


def _branches(tree: Node) -> Iterator[list[Node]]:
    return (branch for node in tree.walk() for branch in node.branches)
