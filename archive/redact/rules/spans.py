"""Where a value begins and ends."""

from archive.redact.engine.rule import any_of, regex

Span = tuple[int, int]

QUOTE = r"[\"'`\0]"
LINE_END = r'(?![^\r\n\0"])'  # a quote ends the last line of text that is inside JSON

# What tools put in front of a line: a file's name, a line number, a diff's sign, a comment's or a quote's.
_FILE_AND_LINE = r"(?=[\w-]{0,80}[./]|[A-Z][a-z]+file)[\w./-]{1,160}[:-]\d{1,6}[:-]"
GUTTER = rf"(?:{_FILE_AND_LINE}| {{0,8}}\d{{1,6}}(?:\t|:|-| ?\|))?[+>#-]?[ \t]*"

# A patch keeps each of its lines in a string of its own.
NEXT_LINE = rf"[ \t]*\r?(?:\n|\0,\0){GUTTER}"

# Only a token is longer than this, and so the rest of a longer value has a token's characters.
_ANY_CHARACTERS = 200
_REST_OF_TOKEN = r"[\w+/.~%-]{0,8192}+={0,2}"

_WRAPPER = r"(?:Some|SecretStr|(?:aws\.)?String(?:::from)?|\[\]byte|Buffer\.from|str|bytes\.fromhex|Fernet)\("
_QUOTED = (
    rf"(?:{_WRAPPER})?[brufLN@]?(\"\"\"?|``|'''|{QUOTE})"
    rf"([^\n\0]{{1,{_ANY_CHARACTERS}}}?|[^\s\0]{{{_ANY_CHARACTERS}}}{_REST_OF_TOKEN})\1(?![\w#$%^+=~@-])"
)
# A quote that is followed by more of the word is part of the value.
_BARE = r"[^\s\"'`\0]++(?:[\"'`]\w[^\s\"'`\0]*+)*+"
_NEXT_PAIR = any_of(r"[&;,][A-Za-z_][a-zA-Z_-]{0,60}=", r",[A-Za-z_$][a-zA-Z]{0,30}:", "</", r"(?:&&|\|\|)[a-z]*\Z")
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}


def quoted_value(text: str, at: int) -> Span | None:
    match = regex(_QUOTED).match(text, at)
    # In `"password=" + password + "&x"` the first quote closes a string.
    return match.span(2) if match and not regex(r" ?[,)+.].*[,(+.=] ?").fullmatch(match[2]) else None


def element_value(text: str, at: int) -> Span | None:
    content = regex(r"[^<]{1,8192}?(?=\s{0,80}(?:\]\]>)?</)").match(text, at)
    return content.span() if content else None


def bare_value(text: str, at: int, *, in_query: bool = False) -> Span | None:
    """The word at `at`, without the punctuation of the sentence or the syntax around it."""
    at += text.startswith(('"', "'"), at)  # a string whose end was cut off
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
