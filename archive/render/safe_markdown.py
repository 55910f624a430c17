"""Decides whether Markdown from a transcript can be written into a Markdown file as it is.

Parsers differ in the details, and they are slow. So this accepts only the forms of code and links
about which they all agree, and the caller puts any other text into a code fence.
"""

import re

_WEB = "(?:https?://|mailto:)"
_FENCE = re.compile(r"^( *+)(```+)[^`\n]*\n(?:(?![ \t]*\2)(?:\1.*| *)\n)*+\1\2 *$", re.MULTILINE)
_STRAY_FENCE = re.compile(r"^[ \t>*+\d.)-]*(?:```+[^`\n]*$|~~~)", re.MULTILINE)
_SPAN = re.compile(r"(?<![`\\])(`{1,4})(?!`)(?:[^`\n]++|(?!\1(?!`))`++)++\1(?!`)")
_CODE = "\0"  # stands for a code span
_TABLE = re.compile(r"^[ \t>-]*+[|:][ \t|:-]*+$", re.MULTILINE)
_ACTIVE = re.compile(
    rf"""
      <(?!{_WEB}[^\s<>`\0]*>|[\w.+-]+@[\w.-]+>)[A-Za-z/!?]    # a tag, or an automatic link to something else
    | \]\((?!{_WEB}[^\s<>()`\0]*\))                           # a link that is not plainly to the web
    | \]:\s*+(?:[<>]|\S{{300}}|[^\s\\]*+[ \t]*(?:$|["'(\\]))         # a link definition
    | !\[                                                     # an image
    """,
    re.VERBOSE | re.MULTILINE,
)
# A backtick right after an address may be read as a part of it.
_SPAN_IN_ADDRESS = re.compile(r"(?:://|www\.|<)[^\s\0]{0,2000}+\0")


def is_web_link(url: str) -> bool:
    return bool(re.match(_WEB, url, re.IGNORECASE))


def is_inert(text: str) -> bool:
    """Whether a text has no tags, no images and only links to the web, and leaves no code fence open."""
    if "```" in text or "~~~" in text:
        text = _FENCE.sub(_without_code, text)
        if _STRAY_FENCE.search(text):
            return False
    return not _ACTIVE.search(text) or all(map(_is_inert_paragraph, re.split(r"\n[ \t]*\n", text)))


def _without_code(fence: re.Match[str]) -> str:
    """Outside a list, a deeply indented fence is ordinary text with stray backticks, so its content counts."""
    if len(fence[1]) < 4:
        return ""
    return fence[0] if _ACTIVE.search(fence[0]) else "`"


def _is_inert_paragraph(text: str) -> bool:
    if not _ACTIVE.search(text):
        return True
    is_table = bool(_TABLE.search(text))  # where `|` cuts a code span in two
    rest = _SPAN.sub(lambda span: span[0] if is_table and "|" in span[0] else _CODE, text)
    return "`" not in rest and not _ACTIVE.search(rest) and not _SPAN_IN_ADDRESS.search(rest)
