"""Where a value begins and ends."""

from archive.redact.engine.rule import any_of, regex
from archive.redact.judging.shapes import GROUPS, is_passphrase

Span = tuple[int, int]

QUOTE = r"[\"'`\0]"
LINE_END = r'(?![^\r\n\0"])'  # a quote ends the last line of text that is inside JSON
REST_OF_LINE = r'(?:[^\r\n\0"]++|"(?!\}))*+'  # and there a brace follows it

# What tools put in front of a line: a file's name, a line number, a diff's sign, a comment's or a quote's.
_FILE_AND_LINE = r"(?=[\w-]{0,80}[./]|[A-Z][a-z]+file)[\w./-]{1,160}[:-]\d{1,6}[:-]"
LINE_NUMBER = rf"(?:{_FILE_AND_LINE}| {{0,8}}\d{{1,6}}(?:\t|:|-| ?\|))"
GUTTER = rf"{LINE_NUMBER}?[+>#-]?[ \t]*"

# A patch keeps each of its lines in a string of its own.
BREAK = r"\r?(?:\n|\0, ?\0)"
NEXT_LINE = rf"[ \t]*{BREAK}{GUTTER}"

# Only a token is longer than this, and so the rest of a longer value has a token's characters.
_ANY_CHARACTERS = 200
_REST_OF_TOKEN = r"[\w+/.~%-]{0,8192}+={0,2}"

_WRAPPER = any_of(
    r"(?:Some|SecretStr|(?:aws\.)?String(?:::from)?|\[\]byte|Buffer\.from|str|bytes\.fromhex|Fernet)?\(",
    r"[\w.]{0,24}(?:[Ee]nv|environ\.get)\([\"'][\w.]+[\"'], ?",  # the value is the default
)
_QUOTED = (
    rf"(?:{_WRAPPER})?[brufLN@$]?(\"\"\"|\"\"(?=\w|[+/]\w)|``|'''|{QUOTE})(?!\1)"
    rf"([\w+/=.-]{{1,8192}}+|[^\n\0]{{1,{_ANY_CHARACTERS}}}?|[^\s\0]{{{_ANY_CHARACTERS}}}{_REST_OF_TOKEN})"
    r"\1(?![\w#$%^+=~@-])"
)
# A quote that is followed by more of the word is part of the value.
_BARE = r"[^\s\"'`\0]++(?:[\"'`]\w[^\s\"'`\0]*+)*+"
_FIELD = r"(?:[A-Za-z][a-z]++(?:[_-]?[A-Z]?[a-z]++)*+|[A-Z_]{3,}+)"
_NEXT_PAIR = any_of(rf"[&;,]{_FIELD}=|&[a-z]=\w*\Z", rf",{_FIELD}:", r"</[\w:]+>", r"(?:&&|\|\|)[a-z]*\Z")
_CUT_OFF = r"[\"']\w[\w+/-]{5}"  # a string whose end is missing
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}


def quoted_value(text: str, at: int) -> Span | None:
    match = regex(_QUOTED).match(text, at)
    return match.span(2) if match else None


def element_value(text: str, at: int) -> Span | None:
    content = regex(rf"[^<]{{1,8192}}?(?<!\s)(?=(?>{NEXT_LINE}){{0,3}}\s{{0,80}}(?:\]\]>)?</)").match(text, at)
    return content.span() if content else None


def bare_value(text: str, at: int, *, in_query: bool = False) -> Span | None:
    """The word at `at`, without the punctuation of the sentence or the syntax around it."""
    at += bool(regex(_CUT_OFF).match(text, at))
    if not (match := regex(_BARE).match(text, at, at + _ANY_CHARACTERS)):
        return None
    value = match[0]
    if cut := regex("[&#]" if in_query else _NEXT_PAIR).search(value):
        value = value[: cut.start()]
    elif len(value) == _ANY_CHARACTERS and (rest := regex(_REST_OF_TOKEN).match(text, match.end())):
        value += rest[0]
    while _ends_in_punctuation(value):
        value = value[:-1]
    return (at, at + len(value)) if value else None


def _ends_in_punctuation(value: str) -> bool:
    if (last := value[-1:]) in _OPENERS:
        return value.count(last) > value.count(_OPENERS[last])
    return value.endswith((",", ";", ".", ":", "\\", "?")) and not value.endswith("...")


def value_at(text: str, at: int) -> Span | None:
    """The string, the groups of an app password, or the word that begins at `at`."""
    return quoted_value(text, at) or grouped_value(text, at) or bare_value(text, at)


def grouped_value(text: str, at: int) -> Span | None:
    groups = text[at + 4 : at + 5] == " " and regex(rf"(?:{GROUPS})(?![\w-])").match(text, at)
    return groups.span() if groups and is_passphrase(groups[0]) else None


def line_start(text: str, at: int) -> int:
    """Where the line begins, or the string of a record, or a string of nested JSON that holds only text."""
    start = text.rfind("\n", 0, at) + 1
    start = text.rfind("\0", start, at) + 1 or start
    nested = regex(r'(?:\{"\w+": ?")+(?![^"]*")').match(text, start, at)
    return nested.end() if nested else start


def closes_string(text: str, at: int) -> bool:
    """Whether a quote stands here that ends a string, as the second one in 'password=' + x does."""
    if not (quote := regex(r"([\"'`])[ .+,;)\]}]").match(text, at)):
        return False
    opening = text.rfind(quote[1], line_start(text, at), at)
    return opening >= 0 and not text[opening - 1 : opening].isalnum() and text[opening + 1] not in ",;:)]}="
