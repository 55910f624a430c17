"""Quick looks at the raw bytes around a frequent word. Most mentions of a key have no secret near them."""

from functools import lru_cache
from string import ascii_letters, digits

from archive.redact.engine.rule import any_of, raw_regex

# Digits become 0, small letters a, capitals A, the other characters of tokens _, and all else a space.
_CLASSES = {digits: "0", ascii_letters[:26]: "a", ascii_letters[26:]: "A", "_+/=-.~%": "_", "!@#$^&*": "!"}
_SHAPES = bytes(ord(next((c for members, c in _CLASSES.items() if chr(b) in members), " ")) for b in range(256))

_SOME_LINK = any_of(
    r"[ :=]++",
    r"\\++(?:[nt]|u001b\[[\d;]*[mK]|)",
    r"[\"'`\[\]*>(,|?!.+@<\s-]",
    r"/key>|string>|&?str\b|\xe2\x94\x82|\d{1,6}(?:\\t|\t|\xe2\x86\x92)",
)
_UNUSUAL = r"\d|[a-z][A-Z]{2}\w|[A-Z][a-z][A-Z]|[a-z]{16}|[A-Z-]{12}|[a-z][:/]\w{3}"
_TOKEN_FOLLOWS = rf'[\w-]{{0,30}}+{_SOME_LINK}{{1,60}}+(?=[^\s"\\(]{{8}})[^\s"\\(]{{0,40}}?(?:{_UNUSUAL})'
_GIVEN_A_WORD = r'[\\":= ]{1,9}+[A-Za-z]{0,30}+\d\w{7}'  # the usual case, which is worth telling first
_LIST_FOLLOWS = r"[\\\"']* ?[:=] ?(?:[\[{(]|[\r\n]|\\+[rn]|\",|[\\\"']*[\w+/-]{12})"
_PASSWORD_FOLLOWS = r"[\w-]{0,30}+[\\\"'\]*`)]{0,20}+" + any_of(
    r"\s{0,80}(?:[:=>|?](?! Test)|[!.]=|\xe2\x94\x82|->)",
    r"\s{1,80}(?:is|to|or|[{\[]|\\*[\"'])",
    r"'s |u001b|[,(] ?\\*[\"'](?![a-z]\w+\":)",
)
# The rest of a sentence, and the words that stand alone on the next lines.
_BREAK = r'(?:\\++[rn]|[\r\n]|", ?"(?=[ +-]))'
_SENTENCE = (
    r'(?:[^\\\r\n".]++|\.(?! )|\\++[^rn]|"(?![,}]))*+'
    rf'(?:{_BREAK}(?: *\d+(?:\xe2\x86\x92|\\t|\t))?[+-]?[ \t]*+[^\s"\\]*+(?! \w))*'
)
# This one is matched against shapes.
_PASSWORD_NEAR = r"[aA][aA_!]{2}0|[aA0]!|0[aA]*(?:[aA]0|aA|Aa)|(?<!a)(?<![_a]_)[aA]++_[aA]++_[aA]aa|aAA[aA0]|AaA"


def _shape(raw: bytes, end: int, before: int, after: int) -> bytes:
    """The shape of the text around a place, as far as its sentence reaches."""
    left = raw[max(end - before, 0) : end].rpartition(b'":"')[2].rpartition(b"\\n")[2]
    right = raw_regex(_SENTENCE).match(raw, end, end + after)
    return (left + right[0] if right else left).translate(_SHAPES)


def has_candidate(raw: bytes, end: int) -> object:
    """Whether a word near here has digits, signs or many letters, as any secret in a sentence has."""
    return raw_regex(rf"{_PASSWORD_NEAR}|0{{6}}|a{{14}}|(?:aaaa ){{3}}").search(_shape(raw, end, 200, 400))


def may_hold_token(raw: bytes, end: int) -> object:
    return raw_regex(_GIVEN_A_WORD).match(raw, end - 1) or _token_near(raw[max(end - 80, 0) : end + 160], min(end, 80))


def token_follows(raw: bytes, end: int) -> object:
    return raw_regex(_TOKEN_FOLLOWS).match(raw, end - 1, end + 200)


def may_hold_password(raw: bytes, end: int) -> object:
    return _password_near(raw[end - 1 : end + 120])


def may_hold_list(raw: bytes, end: int) -> object:
    return raw_regex(rf"(?i:s)(?:{_LIST_FOLLOWS}|\][\\\r\n\"])").search(raw, end - 6, end + 40)


# A session holds most of its text more than once, and sessions share their system prompts.
@lru_cache(8192)
def _token_near(raw: bytes, end: int) -> bool:
    if token_follows(raw, end):
        return True
    if raw[end - 1] in b"-_" and raw[end - 2 : end].islower():  # only a name in capitals stands in a sentence
        return False
    return _is_ragged(raw.translate(_SHAPES)) and _is_ragged(_shape(raw, end, end, len(raw)))


def _is_ragged(shape: bytes) -> bool:
    return sum(map(shape.count, (b"0a", b"0A", b"aAA", b"AaA", b"0_0"))) > 1


@lru_cache(4096)
def _password_near(raw: bytes) -> bool:
    if raw_regex(_PASSWORD_FOLLOWS).match(raw):
        return True
    if raw_regex(r" (?:(?:the|an?|it|them|this|that) |--)").match(raw):  # after the verb "pass"
        return False
    return raw[0] not in b':\\"' and bool(raw_regex(_PASSWORD_NEAR).search(_shape(raw, 0, 0, 60).lstrip(b"aA_")))
