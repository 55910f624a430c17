"""Makes a transcript's text safe to print on a terminal, and measures it."""

import re

_UNPRINTABLE = re.compile(
    r"""
    [\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]  # a control or a bidi override; after ESC also
    (?: (?<=\x1b) (?: \[ [0-?]* [ -/]* [@-~]                 # a colour or a cursor movement,
                    | \] [^\x07\x1b\n]* (?:\x07|\x1b\\)      # a window title or a link,
                    | \( [0B]                                # or a choice of character set
    ) )?
    """,
    re.VERBOSE,
)
_PLAIN = b"\t\n" + bytes(range(32, 127))
_UNPRINTABLE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escaped_in_json(encoded: str) -> str:
    """JSON allows some characters unescaped that a terminal would act on."""
    return _UNPRINTABLE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)


def printable(text: str) -> str:
    """The text without terminal escapes, bidi overrides and controls other than newline and tab."""
    if "\r" in text:  # a terminal pastes line breaks as these, and a progress bar uses them to redraw itself
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Searching only the unusual characters is much quicker, and most texts need no change.
    unusual = text.encode(errors="ignore").translate(None, _PLAIN).decode()
    return _UNPRINTABLE.sub("", text) if _UNPRINTABLE.search(unusual) else text


def one_line(text: str) -> str:
    """Printable text with each run of white space replaced by one space."""
    return " ".join(printable(text).split())


def display_width(text: str) -> int:
    """How many columns printable text takes on a terminal."""
    if text.replace("…", "").isascii():
        return len(text)
    from wcwidth import wcswidth  # slow to import

    return cells if (cells := wcswidth(text)) >= 0 else len(text)
