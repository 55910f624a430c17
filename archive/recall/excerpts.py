"""What both kinds of search give back: short parts of passages, with the matches marked."""

from collections.abc import Sequence
from typing import NamedTuple

from archive.recall.index.blocks import StoredPassage


class Excerpt(NamedTuple):
    text: str
    marks: Sequence[tuple[int, int]]  # the start and end of each match, in order; they may overlap
    cut_before: bool = False
    cut_after: bool = False


class Hit(NamedTuple):
    passage: StoredPassage
    excerpt: Excerpt
