"""Wrappings that hide a secret from the triggers: colour codes, percent-encoding and base64."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from string import ascii_letters, digits

from archive.redact.engine.decoding import Decoded, unescaped
from archive.redact.engine.rule import (
    Row,
    Rows,
    Rule,
    Trigger,
    Wrapped,
    as_bytes,
    as_text,
    followed_by,
    raw_regex,
    regex,
    run_start,
)

_BASE64 = ascii_letters + digits + "+/_-"
_STANDARD = bytes.maketrans(b"-_", b"+/")
_PRINTABLE = bytes([9, 10, 13, *range(32, 127)])
_TEXT_IN_BASE64 = r"(?:[C-Za-f][A-Za-z\d+/]{3}){1,99}[C-Za-f][A-Za-z\d+/=]{3}"  # each group begins with a byte of ASCII
_REACH = 16 << 10
_LONGEST_LINE = 128  # of base64 that is broken into lines, with its indent
_REST_OF_RUN = r"[\w+/-]++(?:\r?\n *(?:[\w+/-]{60,76}\r?\n *)*[\w+/-]++)?=*"

# With the families' anchors, these are looked for in their base64 spellings.
TELLING_WORDS = (
    *("PASS", "pass", "Pass", "SECRET", "ecret", "TOKEN", "oken", "_KEY", "_key", "-key", "iKey", "tKey", "Pwd="),
    *("PRIVATE", "earer ", "Basic ", 'auth"', "s://", "l://", "p://", "b://", "v://"),
    *("-Key", "ookie", "mysql", " -u ", " -p ", " -P ", "login", "auth=", "pwd:"),
    # Anchors of three bytes are too short in base64 without the byte before them.
    *(before + anchor for before in '= "' for anchor in ("sk-", "hf_", "SG.", "re_", "eyJ")),
    *(f"{digit}:AA" for digit in digits),
)

# Decoding takes escaped slashes and colour codes out and looks again, so it is enough to draw attention to them.
SLASHES = Rule([Trigger(":" + "\\" * count + "/\\") for count in (1, 2, 3, 4, 7, 8)], lambda _text, _at: (), after=400)
_INSIDE_A_WORD = (
    r"(?:(?<=[^\\][\w=:-]\\u001b\[)|(?<=[\w=:-]\x1b\[)|(?<=\\\\u001b\[))"
    r"[\d;]*+[mK](?:(?:\\+u001b|\x1b)\[[\d;]*+[mK])*+[\w=:-]"
)
COLOURS = Rule([Trigger("\\u001b["), Trigger("\x1b[")], lambda _text, _at: (), prefilter=followed_by(_INSIDE_A_WORD))


def _percent_encoded(text: str, at: int) -> Iterator[Wrapped]:
    start = run_start(text, at, _BASE64 + "%.~!*$=:@", _REACH)
    if run := regex(r"[\w%.~!*$=:@+/()-]{12,}").match(text, start, at + _REACH):
        opened = Decoded(as_bytes(run[0]), raw_regex("(%[0-9A-Fa-f]{2})"), lambda escape: bytes([int(escape[1:], 16)]))
        yield Wrapped(*run.span(), opened)


PERCENT = Rule([Trigger("%2"), Trigger("%3"), Trigger("%0A")], _percent_encoded)


class _Base64:
    """A run of base64, which may be broken into lines."""

    def __init__(self, run: bytes) -> None:
        self._run = run

    @cached_property
    def data(self) -> bytes:
        return from_base64(self._run.translate(None, b" \r\n"))

    def raw_span(self, start: int, end: int) -> tuple[int, int]:
        # Whole groups of four, so that what stays on each side still decodes.
        return self._joined.raw_span(start // 3 * 4, min(-(-end // 3) * 4, len(self._joined.data)))

    @cached_property
    def _joined(self) -> Decoded:
        return Decoded(self._run, raw_regex(r"(\s+)"), lambda _: b"")


@dataclass(frozen=True)
class _EncodedRows:
    """Reads rows out of base64, many at a time. It must begin at the group of four in which the last row ended."""

    read: Callable[[str, int], Row | None]

    def __call__(self, text: str, at: int) -> Row | None:
        if not (run := regex(_REST_OF_RUN).match(text, at, at + _REACH)):
            return None
        encoded = _Base64(as_bytes(run[0]))
        decoded = unescaped(encoded.data, json=False)
        plain, is_cut = as_text(decoded.data), run.end() > at + _REACH - _LONGEST_LINE

        def place(start: int, end: int) -> tuple[int, int]:
            return encoded.raw_span(*decoded.raw_span(start, end))

        row = next(filter(None, (self.read(plain, skip) for skip in range(3))), None)
        done, findings = 0, []
        while row and row[0] > done and not (is_cut and row[0] > len(plain) - _LONGEST_LINE):
            done = row[0]
            findings += [finding.moved(place(finding.start, finding.end), at) for finding in row[1]]
            row = self.read(plain, done)
        if not done:
            return None
        return at + place(done, done + 1)[0] if done < len(plain) else run.end(), findings


def continued(wrapped: Wrapped, rows: Rows) -> Iterator[Rows]:
    """Rows that begin inside base64, as they are read from outside it. They may go on beyond the part in hand."""
    if isinstance(wrapped.opened, _Base64) and rows.start < len(wrapped.opened.data):
        yield Rows(wrapped.start + wrapped.opened.raw_span(rows.start, rows.start + 1)[0], _EncodedRows(rows.read))


def from_base64(run: bytes) -> bytes:
    """Decodes either alphabet, with or without padding, even if the run was cut off."""
    body = run.translate(_STANDARD, b"=")
    return a2b_base64(body[: len(body) - (len(body) % 4 == 1)] + b"==")


def base64_reading(value: str) -> str | None:
    """The value that this is the base64 of, without the user's name that Basic authentication puts first."""
    if not regex(_TEXT_IN_BASE64).fullmatch(value):
        return None
    plain = regex(r"(?:[\w.@-]*:)?([ -~]+)\n?").fullmatch(as_text(from_base64(as_bytes(value))))
    return plain[1] if plain else None


def in_base64(data: bytes, phase: int) -> bytes:
    """The characters that `data` alone decides, where it begins `phase` bytes into a group of three."""
    return b2a_base64(bytes(phase) + data)[-(-phase * 4 // 3) : (phase + len(data)) * 4 // 3]


def base64_rules(anchors: Iterable[str]) -> Iterator[Rule]:
    """Rules that open base64 where it holds one of the anchors."""
    plain = [as_bytes(anchor) for anchor in anchors]
    for phase in range(3):
        encoded = {as_text(in_base64(anchor[:6], phase)) for anchor in plain}
        triggers = [Trigger(literal) for literal in sorted(encoded) if len(literal) >= 4]
        yield Rule(triggers, partial(_base64_encoded, -(-phase * 4 // 3)), 400, 6000, _encodes_text)


def _encodes_text(raw: bytes, end: int) -> bool:
    """Whether the run looks like base64 of text. The base64 of an image holds every short trigger by chance."""
    return _is_text_in_base64(raw[max(end - 12, 0) : end + 16])


@lru_cache(1024)
def _is_text_in_base64(sample: bytes) -> bool:
    run = regex(r"[\w+/-]{16,}").search(as_text(sample))
    return run is not None and any(
        len(from_base64(as_bytes(run[0][skip:])).translate(None, _PRINTABLE)) <= 2 for skip in range(4)
    )


def _base64_encoded(lead: int, text: str, at: int) -> Iterator[Wrapped]:
    start = run_start(text, at, _BASE64, _REACH // 4)
    start += (at - lead - start) % 4
    for _ in range(5):  # the lines above, if the run is broken into lines
        if not (
            above := regex(r" *\n\r?(?:[\w+/-]{4}){15,19}(?![\w+/-])").match(text[max(start - 120, 0) : start][::-1])
        ):
            break
        start -= above.end()
    if run := regex(r"(?:(?:[\w+/-]{4}){15,19}\r?\n *(?=[\w+/-]))*[\w+/-]+=*").match(text, start, at + _REACH):
        yield Wrapped(*run.span(), _Base64(as_bytes(run[0])))
