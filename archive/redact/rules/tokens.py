"""Keys and tokens that give themselves away by their shape."""

from collections.abc import Iterator
from functools import cache, partial

from archive.redact.engine.layers import from_base64
from archive.redact.engine.rule import Finding, Rule, Trigger, as_bytes, followed_by, found, regex
from archive.redact.judging.lookalikes import is_masked
from archive.redact.judging.randomness import looks_random, wordiness
from archive.redact.rules.families import FAMILIES, Family
from archive.redact.rules.spans import NEXT_LINE, Span
from archive.redact.secrets import Confidence

_LONGEST = 8192
_INSIDE_A_WORD = r"(?<=[A-Za-z\d])(?<!\s-[a-zA-Z])"  # but not right after an option, as in -pTOKEN
_UNMISTAKABLE = 7  # an anchor of this length does not end another word by chance


def _of_family(family: Family, anchor: str, text: str, at: int) -> Iterator[Finding]:
    start = at
    if family.head:
        if not (head := regex(rf"(?:{family.head})\Z").search(text, max(at - 100, 0), at)):
            return
        start = head.start()
    elif anchor[0].isalnum() and len(anchor) < _UNMISTAKABLE and regex(_INSIDE_A_WORD).match(text, at):
        return
    if not (body := regex(family.body).match(text, at + len(anchor), at + _LONGEST)):
        return
    secret = body[body.lastindex] if body.lastindex else text[start:at] + body[0]
    if _is_real(secret):
        token = found(
            text, body.span(body.lastindex) if body.lastindex else (start, body.end()), family.kind, Confidence.VENDOR
        )
        rest = _wrapped_rest(text, body.end(), _usual_length(family) - len(body[0]))
        lines = [token, *(found(text, span, family.kind, Confidence.VENDOR) for span in rest)]
        whole = "".join(line.value for line in lines)
        yield from (line._replace(part_of=whole) for line in lines) if rest else lines


@cache
def _usual_length(family: Family) -> int:
    return len(regex(r"<\w(\d+)>").sub(lambda slot: "." * int(slot[1]), family.example.rpartition("|")[2]))


def _wrapped_rest(text: str, at: int, missing: int) -> list[Span]:
    """The lines that make up just what a token lacks, as when a terminal has wrapped it."""
    spans = []
    while missing > 0 and (line := regex(rf"[ |]*{NEXT_LINE}[ |]*([\w-]++)(?![=:(]|\.\w| [=:])").match(text, at)):
        spans.append(line.span(1))
        at, missing = line.end(), missing - len(line[1])
    is_words = wordiness("".join(text[start:end] for start, end in spans)) > 0.8
    return [] if missing or is_words else spans


def _is_real(secret: str) -> bool:
    secret = secret[:256]
    if _is_varied(secret):
        return True
    # Capitals give no sign of where words end, so a short run of them often passes for some.
    capitals = regex(r"[A-Z\d]+").fullmatch(secret) and not secret.isalpha() and len(set(secret)) > 7
    return bool(capitals or looks_random(secret)) and not is_masked(secret)


def _is_varied(secret: str) -> bool:
    """Whether it has more distinct characters than any placeholder, other than one that recites the alphabet.

    Such a token is real even if chance has spelled a word or "xxxx" in it.
    """
    folded = as_bytes(secret).lower()
    in_order = sum(b - a == 1 for step in (1, 2) for a, b in zip(folded, folded[step:], strict=False))
    return len(set(secret)) >= 32 and in_order < len(secret) / 3


def _jwt(text: str, at: int) -> Iterator[Finding]:
    token = regex(r"(?<![A-Za-z\d])eyJ[\w-]{8,2048}+=*\.([\w-]*+)=*(?:\.[\w-]{16,}+){1,3}").match(
        text, at, at + _LONGEST
    )
    if token and not is_masked(token[0].rpartition(".")[2]):
        claims = from_base64(as_bytes(token[1]))
        if b'"1234567890"' not in claims and b'"supabase-demo"' not in claims:  # the examples in docs
            yield found(text, token.span(), "jwt", Confidence.VENDOR)


def _rule(family: Family, anchor: str) -> Rule:
    trigger = Trigger(anchor, _CONFIRMED_EARLY.get(anchor, ""))
    # Short anchors are common inside words. A body that an escape interrupts gets a closer look.
    gate = followed_by(rf"{family.body}|[\w-]{{0,128}}+\\+(?:/|u00[23])")
    return Rule([trigger], partial(_of_family, family, anchor), gate=None if trigger.tail else gate)


# These are so frequent that hyperscan had better look at what follows.
_CONFIRMED_EARLY = {"pat": r"[A-Za-z0-9]{14}\.", "SK": "[0-9a-f]{8}", "-us": "[0-9]", ".G": r"[\w-]{5}\."}

ANCHORS = [anchor for family in FAMILIES for anchor in family.anchors.split()] + ["eyJ"]
RULES = (
    *(_rule(family, anchor) for family in FAMILIES for anchor in family.anchors.split()),
    Rule([Trigger("eyJ")], _jwt),
)
