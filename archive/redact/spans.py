"""Where a value ends."""

from archive.redact.rule import regex

QUOTE = r"[\"'`\0]"

# What tools put in front of a line: a file's name, a line number, a diff's sign, a comment's or a quote's.
GUTTER = r"(?:(?=[\w-]{0,80}[./]|[A-Z][a-z]+file)[\w./-]{1,160}[:-]\d{1,6}[:-]| {0,8}\d{1,6}(?:\t|:|-| ?\|))?[+>#-]?[ \t]*"

# A patch keeps each of its lines in a string of its own.
NEXT_LINE = rf"[ \t]*\r?(?:\n|\0,\0){GUTTER}"

LINE_END = r'(?![^\r\n\0"])'  # a quote ends the last line of text that is inside JSON

_QUOTED = (
    r"(?:[brufLN@]|[\w.:\[\]]{3,24}\()?"
    r"(\"\"\"|'''|[\"'`\0])([^\n\0]{1,8192}?)\1(?![\w#$%^+=~@-])"
)
# A quote that is followed by more of the word is part of the value.
_BARE = r"(?:[^\s\"'`\0]|(?<=\S)[\"'`](?=\w)){1,8192}+"
_NEXT_PAIR = r"[&;,][A-Za-z_][a-zA-Z_ -]{0,30}=|,[A-Za-z_$][a-zA-Z]{0,30}:|</|(?:&&|\|\|)[a-z]*\Z"
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}


def quoted_value(text: str, at: int) -> tuple[int, int] | None:
    match = regex(_QUOTED).match(text, at)
    if not match or (text[match.start(1) - 1] == "(" and not _wraps(text[at : match.start(1)])):
        return None
    # In `"password=" + password + "&x"` the first quote closes a string.
    return None if regex(r" ?[,)+.].*[,(+.=] ?").fullmatch(match[2]) else match.span(2)


def element_value(text: str, at: int) -> tuple[int, int] | None:
    content = regex(r"[^<]{1,8192}?(?=\s{0,80}(?:\]\]>)?</)").match(text, at)
    return content.span() if content else None


def bare_value(text: str, at: int, *, in_query: bool = False) -> tuple[int, int] | None:
    """The word at `at`, without the punctuation of the sentence or the syntax around it."""
    if text.startswith(('"', "'"), at):  # its end was cut off
        at += 1
    if not (match := regex(_BARE).match(text, at)):
        return None
    value = match[0]
    if cut := regex("[&#]" if in_query else _NEXT_PAIR).search(value):
        value = value[: cut.start()]
    for _ in range(8):
        last = value[-1:]
        if last not in (",", ";", ".", ":", "\\", "?") and not (
            last in _CLOSERS and value.count(last) > value.count(_CLOSERS[last])
        ):
            break
        if value.endswith("..."):
            break
        value = value[:-1]
    return (at, at + len(value)) if value else None


def _wraps(call: str) -> bool:
    """Whether the call only wraps its argument, as SecretStr does, and looks nothing up by it."""
    return bool(regex(r"(?:Some|SecretStr|(?:aws\.)?String(?:::from)?|\[\]byte|Buffer\.from|str)\(").fullmatch(call))
