"""Finds the keys and tokens that can be recognised by their shape alone."""

from collections.abc import Iterator
from functools import cache, partial

from archive.redact.engine.layers import from_base64
from archive.redact.engine.rule import Finding, Rule, Trigger, as_bytes, followed_by, found, regex
from archive.redact.judging.lookalikes import is_masked
from archive.redact.judging.randomness import is_clearly_random, looks_random, wordiness
from archive.redact.rules.families import FAMILIES, Family
from archive.redact.rules.spans import BREAK, LINE_NUMBER, NEXT_LINE, Span
from archive.redact.secrets import Confidence

_LONGEST = 16 << 10
_INSIDE_A_WORD = r"(?<=[A-Za-z\d])(?<!\s-[a-zA-Z])"  # but not right after an option, as in -pTOKEN
_UNMISTAKABLE = 7  # an anchor of this length does not end another word by chance
_JWT = r"(?<![A-Za-z\d])[\w-]{11,}+=*\.([\w-]*+)=*(?:\.[\w-]{16,}+){1,3}"
_JWT_STARTS = ("eyJ", "ewogIC")  # the base64 of compact and of indented JSON


def _of_family(family: Family, anchor: str, text: str, at: int) -> Iterator[Finding]:
    if not (body := regex(family.body).match(text, at + len(anchor), at + _LONGEST)):
        return
    start = at
    if family.head:
        if not (head := regex(rf"(?:{family.head})\Z").search(text, max(at - 100, 0), at)):
            return
        start = head.start()
    elif anchor[0].isalnum() and len(anchor) < _UNMISTAKABLE and regex(_INSIDE_A_WORD).match(text, at):
        return
    if not _is_real(body[body.lastindex] if body.lastindex else text[start:at] + body[0]):
        return
    span = body.span(body.lastindex) if body.lastindex else (start, body.end())
    rest = _wrapped_rest(text, body.end(), _usual_length(family) - len(body[0]))
    lines = [found(text, line, family.kind, Confidence.VENDOR) for line in (span, *rest)]
    whole = "".join(line.value for line in lines)
    yield from (line._replace(part_of=whole) for line in lines) if rest else lines


@cache
def _usual_length(family: Family) -> int:
    return len(regex(r"<\w(\d+)>").sub(lambda slot: "." * int(slot[1]), family.example.rpartition("|")[2]))


def _wrapped_rest(text: str, at: int, missing: int) -> list[Span]:
    """The rest of a token that a terminal has wrapped: following lines with exactly the missing length."""
    # A line of the token can begin as if it had a diff's sign or a line number.
    breaks = NEXT_LINE, rf"{BREAK}{LINE_NUMBER}?", BREAK
    return next(filter(None, (_lines_of_token(text, at, missing, each) for each in breaks)), []) if missing > 0 else []


def _lines_of_token(text: str, at: int, missing: int, between: str) -> list[Span]:
    spans = []
    while missing > 0 and (line := regex(rf"[ |]*{between}[ |]*([\w-]++)(?![=:(]|\.\w| [=:])").match(text, at)):
        spans.append(line.span(1))
        at, missing = line.end(), missing - len(line[1])
    is_words = wordiness("".join(text[start:end] for start, end in spans)) > 0.8
    return [] if missing or is_words else spans


def _is_real(secret: str) -> bool:
    secret = secret[:256]
    if _is_varied(secret):
        return True
    last = regex(r"[-_.]").split(secret)[-1]  # the parts before it may be ids, which can be any number
    if 24 <= len(last) < len(secret) and is_clearly_random(last) and not is_masked(last):
        return True
    # Upper case shows no word boundaries, so a short random run of it is easily mistaken for words.
    capitals = regex(r"[A-Z\d]+").fullmatch(secret) and not secret.isalpha() and len(set(secret)) > 7
    # A few characters, perhaps after the number of an account, are too short to tell chance from words.
    is_short = regex(r"(?:\d{7,}/)?\w{1,11}/?").fullmatch(secret) and not secret.isalpha()
    return bool(capitals or is_short or looks_random(secret)) and not is_masked(secret)


def _is_varied(secret: str) -> bool:
    """Whether it has more distinct characters than any placeholder, other than one that recites the alphabet.

    Such a token is real even if chance has spelled a word or "xxxx" in it.
    """
    if len(set(secret)) < 32:
        return False
    if not is_masked(secret):
        return True
    folded = as_bytes(secret).lower()
    in_order = sum(b - a == 1 for step in (1, 2) for a, b in zip(folded, folded[step:], strict=False))
    return in_order < len(secret) / 3


def _jwt(text: str, at: int) -> Iterator[Finding]:
    token = regex(_JWT).match(text, at, at + _LONGEST)
    if token and not is_masked(token[0].rpartition(".")[2]):
        claims = from_base64(as_bytes(token[1]))
        if b'"1234567890"' not in claims and b'"supabase-demo"' not in claims:  # the examples in docs
            yield found(text, token.span(), "jwt", Confidence.VENDOR)


def _rule(family: Family, anchor: str) -> Rule:
    # Short anchors are common inside words. A body that an escape interrupts gets a closer look.
    has_body = followed_by(rf"{family.body}|[\w-]{{0,128}}+\\+(?:/|u00[23])")
    find = partial(_of_family, family, anchor)
    if anchor not in _NARROWER_TRIGGERS:
        return Rule([Trigger(anchor)], find, prefilter=has_body)

    def prefilter(raw: bytes, end: int) -> object:
        return has_body(raw, raw.rfind(as_bytes(anchor), 0, end) + len(anchor))

    def find_at_anchor(text: str, at: int) -> Iterator[Finding]:
        return find(text, text.find(anchor, at))

    return Rule(_NARROWER_TRIGGERS[anchor], find_at_anchor, prefilter=prefilter)


# These anchors are too frequent to stop at each. Measure any change: a pattern costs far more than literals do,
# and its wording can triple the time that hyperscan takes to compile or to scan.
_NARROWER_TRIGGERS = {
    "SK": [Trigger("SK" + digit) for digit in "0123456789abcdef"],
    "-us": [Trigger("-us" + digit) for digit in "123456789"],
    "|": [Trigger(digit + "|") for digit in "0123456789"],
    "pat": [Trigger("pat", r"[A-Za-z0-9]{14,}\.")],
    ".G": [Trigger(".G", r"[\w-]{5}\.")],
    "s.": [Trigger("s.", "[A-Za-z]*[0-9]")],
    "-": [Trigger("-", head="[0-9a-f]{32}")],
}

ANCHORS = [anchor for family in FAMILIES for anchor in family.anchors.split()] + list(_JWT_STARTS)
RULES = (
    *(_rule(family, anchor) for family in FAMILIES for anchor in family.anchors.split()),
    Rule([Trigger(start) for start in _JWT_STARTS], _jwt),
)
