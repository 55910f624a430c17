"""Decides whether Markdown from a transcript can be written into a Markdown file as it is."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A longer text is a paste rather than prose, and some would keep the parser busy for minutes.
LONGEST_PROSE = 100_000

# Without one of these, a text has no tag, link, image or fence.
_ACTIVE = re.compile(r"<|\][(:]|```|~~~")
# The usual forms of code and links, about which all parsers agree. A text that has no others need not be parsed.
_PLAIN_FENCE = re.compile(r"^```[\w+#.-]*\n(?:(?!.*```).*\n)*```$", re.MULTILINE)
_PLAIN_SPAN = re.compile(r"(?<![`\\])`[^`\n|]+`(?!`)")
_PLAIN_LINK = re.compile(r"(?<![!\\\]])\[[\w .,#/-]*\]\(https?://[\w./#?=%-]+\)")
_END = "end"


def is_web_link(url: str) -> bool:
    return url.lower().startswith(("https://", "http://", "mailto:"))


def is_inert(text: str) -> bool:
    """Whether a text has no tags, no images and only links to the web, and leaves no block open at its end."""
    if not _ACTIVE.search(text):
        return True
    return len(text) <= LONGEST_PROSE and (_is_plainly_inert(text) or _parses_as_inert(text))


def _is_plainly_inert(text: str) -> bool:
    """A quick test that accepts most replies. The parser takes fifty times as long."""
    rest = _PLAIN_FENCE.sub("", text)
    if "```" in rest or "~~~" in rest:
        return False
    if not _ACTIVE.search(rest):
        return True
    rest = _PLAIN_SPAN.sub("code", rest)
    return "`" not in rest and not _ACTIVE.search(_PLAIN_LINK.sub("link", rest))


def _parses_as_inert(text: str) -> bool:
    # A table's `|` cuts a code span in two, so viewers with and without tables see different things.
    for tables in {False, "|" in text}:
        found: dict[str, object] = {}
        tokens = _parser(tables).parse(f"{text}\n\n{_END}", found)
        closed = [(token.type, token.content) for token in tokens[-2:-1]] == [("inline", _END)]
        if found.get("references") or not closed or not all(map(_is_inert_token, tokens)):
            return False
    return True


def _is_inert_token(token: "Token") -> bool:
    if token.type in ("html_block", "html_inline", "image") or token.level > 15:  # the parser gives up below that
        return False
    if token.type == "link_open":
        return is_web_link(str(token.attrs["href"]))
    if token.type == "text":  # another viewer may see a tag or a link where this parser did not
        return not re.search(r"\]\(|<[a-zA-Z]", token.content)
    return all(map(_is_inert_token, token.children or ()))


@cache
def _parser(tables: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table"] * tables)
