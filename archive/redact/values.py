"""Whether a value that stands where a secret would is one, or a placeholder, a reference or code."""

from enum import IntEnum

from archive.redact import vocabulary
from archive.redact.names import Holds
from archive.redact.randomness import looks_random, wordiness, words
from archive.redact.rule import regex


class Place(IntEnum):
    """How surely the syntax around a value says that it is the value."""

    PROSE = 0  # any word may stand here
    CODE = 1  # an expression or a type may stand here
    SETTING = 2  # alone after a colon, as in YAML; rarely code
    LITERAL = 3


_MASKED = (
    r"\x02|\*{3}|\.\.\.|\xe2\x80[\xa2\xa6]|\xe2\x97\x8f|(?:xxxxx|XXXXX|REDACTED|#####)"
    r"|(?i:example|12345678|abcd1234|asdfasdf|abcdefg|abcdef012|abcdef123|a1b2c3d4|deadbeef|abc123def)|0000000000"
)
_REFERENCE = (
    r"\$\{[\w{!#]|\{\{.*\}\}|\{\{\Z|\$\([\w<]+(?:[ )]|\Z)|[#%]\{\w+|%\(\w+\)|<[\w -]{3,}>|\{[\w.]*\}|\A%s\W|a-z.*\]|A-Z.*\]|0-9\]|\w=[\"']|\A[{\[][\"']"
    r"|\A(?:<.*>|\[.*\]|\(.*\)|\{.*\}|%\w+%|@\w+@|__\w+__|%[sdvq]|\$\d|[$@][A-Z_][A-Z_\d]*|\$env:\w+)\Z"
)
_SOMETHING_ELSE = (
    r"[a-z][a-z\d+]{1,15}://|arn:|ENC[\[(]|vault:|encrypted:|(?:sha\d+|md5)[:-]|SHA256:|pbkdf2|scrypt:"
    r"|\$(?:\d[abxy]?|y|argon2\w*|apr1|pbkdf2[\w-]*)\$|\{S?SHA\d*\}|SCRAM-SHA-|(?:ssh|ecdsa)-|AAAA[BCE]\d[NV]"
    r"|-----|pk_|pk\.|pk-|phc_|pub_|sb_publishable_|age1|toolu_|msg_|req_|[A-Za-z]:[\\/]"
    r"|MFkwEwYH|MIIBIjAN|MIICIjAN|MCowBQYD|0x[\da-fA-F]{1,8}\Z|(?:\w+:)?(?:[\da-fA-F]{2}:){5}"
    r"|\d{4}-\d\d-\d\d|[v~^>=]{0,2}\d+(?:\.\d+)+(?:[-*x.]|\Z)|(?:env|file|var)\(|\d+(?:\.\d+)?(?:px|ms|[smhd]|[KMG]i?B?)\Z|#[\da-fA-F]{3,8}\Z"
    r"|[\w.+-]+@[a-z][a-z\d-]*(?:\.[a-z\d-]+)*\.(?:com|org|net|io|dev|test|local|internal|co|de|uk)\Z"
)
_FILE = (
    r"(?:~|\.{0,2}|\$\w+)/[\w.@-]+/|\.{1,2}/|~/"
    r"|[\w./@-]+\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|sh|md|txt|log|html?|css|json|ya?ml|toml|xml|ini|conf|env"
    r"|pem|key|pub|crt|p12|jks|png|jpe?g|svg|pdf|csv|zip|gz|com|org|net|io)(?::\d+)*\Z"
)
_EXPRESSION = r"[!&*@:$(\[{-]{0,3}[A-Za-z_$][\w$]*(?:[(\[<{]|(?:\??\.|::|->)[A-Za-z_$#])"
_COMPOSED = r"[:#]|\.[a-z]{2,4}\Z|[0-9a-f]{12}|\A[a-z]{3,}/"  # as the keys of caches and buckets are
_TERMS = (
    r"(?i)(?:sha|md|aes|rsa|hs|rs|es|utf|base|u?int|[ui]|float|argon|pbkdf|oauth|fido|ed|x|secp|[pv]|rfc|cve"
    r"|bcrypt|oidc|saml|iso|pkcs|ipv|win|http|tls|chacha|wpa|erc|bip)[-#]?\d[\w-]{0,9}|(?-i:\d{1,4}(?:-[a-z]+)+|\d{1,4}[a-z]{2,9})"
)
_WELL_KNOWN = (
    r"(?i)(?:my|test|new|old|wrong|bad)?[_-]?(?:pass(?:w[o0]rd)?|secret|test|abc|token)[_-]?(?:\d|123\d*|456)!?"
)


def is_secret(value: str, held: Holds, place: Place, *, quoted: bool = False) -> bool:
    if len(value) < 5 or is_placeholder(value) or regex(_SOMETHING_ELSE).match(value) or _is_path(value):
        return False
    if " " in value:
        return held is Holds.PASSWORD and _is_passphrase(value)
    if place is Place.SETTING and held is Holds.PASSWORD and _is_joined_words(value):
        return True
    if _is_code(value) and (place is not Place.LITERAL or (not quoted and wordiness(value) > 0.6)):
        return False
    if held is Holds.PASSWORD:
        return _is_password(value, place)
    if not regex(r"[\w+/=.~:|%!@#$^&*-]+").fullmatch(value):
        return (
            held is Holds.TOKEN
            and place is Place.LITERAL
            and len(value) >= 20
            and not _is_code(value)
            and wordiness(value) < 0.3
        )
    if held is Holds.PERHAPS:
        return len(value) >= 24 and looks_random(value) and not (is_hash(value) or regex(_COMPOSED).search(value))
    if len(value) >= (12 if place is Place.LITERAL else 16) and _is_generated(value):
        return True
    chosen = (
        place is Place.LITERAL and len(value) >= 12 and regex(r"\d{3}|\d[a-z]+\d").search(value) and ":" not in value
    )
    return bool(chosen) and _is_password(value, Place.PROSE)


def is_masked(value: str) -> bool:
    """Whether it is a key's shape with the key left out, as docs and logs show it."""
    return bool(regex(_MASKED).search(value))


def is_placeholder(value: str) -> bool:
    if is_masked(value) or regex(_REFERENCE).search(value) or len(set(value)) < 3:
        return True
    if regex(r"\$\{?[A-Za-z_]+\d?").fullmatch(value) and wordiness(value) > 0.8:
        return True
    return not vocabulary.STAND_INS.isdisjoint(words(value[:256])) and wordiness(value) > 0.4


def is_hash(value: str) -> bool:
    """Whether it has the shape of a digest or a uuid, as many keys also have."""
    return bool(regex(r"(?i)(?:[a-z_-]{0,24}[_:-])?(?:0x)?[0-9a-f-]{16,}").fullmatch(value))


def spreads(value: str) -> bool:
    """Whether it is so unlike other text that it must be the secret wherever it appears."""
    if value.isdigit():
        return len(value) >= 12
    if regex(r"[A-Za-z][a-z]*|[A-Z]+").fullmatch(value):
        return len(value) >= 16 or (len(value) >= 10 and looks_random(value))
    return len(value) >= (12 if regex(r"[A-Za-z_. -]+").fullmatch(value) and not looks_random(value) else 7)


def _is_generated(value: str) -> bool:
    # A long identifier is words throughout; a token may have a word or two in front.
    return looks_random(value) or any(map(looks_random, regex(r"[A-Za-z\d]{16,}").findall(value[:256])))


def _is_path(value: str) -> bool:
    if "/" in value and regex(r"[\w./@:-]+").fullmatch(value) and wordiness(value) > 0.7:
        return True
    return bool(regex(_FILE).match(value)) and not (value[0] == "/" and looks_random(value) and "." not in value)


def _is_code(value: str) -> bool:
    if not (start := regex(_EXPRESSION).match(value)):
        return False
    if regex(r"[A-Za-z]+(?:\.[A-Za-z]+){0,3}\.?\d{2,4}[!?*#@$]?").fullmatch(value):
        return bool(regex(r"(?i)\d?(?:int|float|sha|base|byte)\d|\A(?:self|this)\.").search(value))
    return wordiness(value) > 0.4 or wordiness(start[0]) > 0.7 or not regex(r"\d.*\d").search(value)


def _is_passphrase(value: str) -> bool:
    shapes = r"[a-z]{3,12}(?: [a-z\d]{2,12}){2,7}|(?:[A-Za-z]{3,12} ){2,5}\d{2,4}[!?]?"
    return bool(regex(shapes).fullmatch(value)) and _is_chosen(value)


def _is_joined_words(value: str) -> bool:
    return bool(regex(r"[a-z]{3,}(?:[._][a-z]{3,}){2,}|[a-z]{16,}").fullmatch(value)) and _is_chosen(value)


def _is_chosen(value: str) -> bool:
    return vocabulary.ORDINARY.isdisjoint(words(value)) and not regex(r"(?i)passw|secret|token").search(value)


def _is_password(value: str, place: Place) -> bool:
    if regex(_WELL_KNOWN).fullmatch(value) or not regex(r"[A-Za-z\d].*[A-Za-z\d]").search(value):
        return False
    if regex(r"[\w.]*(?:Secret|Password|Token|_secret|_password)[A-Za-z_]*").fullmatch(value):  # a name
        return False
    if value.isdigit():
        return place is not Place.CODE and 6 <= len(value) <= 12 and not value.startswith("12345")
    one_case = place is not Place.LITERAL and regex(r"[a-z_-]+|[A-Z_-]+").fullmatch(value)
    if place is Place.PROSE and regex(r"[a-z_]{4,}=.+").match(value):
        return False
    if len(value) >= 12 and not one_case and looks_random(value):
        return True
    if regex(r"[A-Za-z_./:,'-]+[?:]?").fullmatch(value):
        return _is_password_of_words(value, place)
    if regex(_TERMS).fullmatch(value) or regex(r"(?i)test|[(\[{][?^]|\\[dws]|\][+*{]").search(value):
        return False
    if place is Place.LITERAL:
        return not regex(r"[A-Z][a-z\x80-\xff]+[:?]?|[\x80-\xff]+.?|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+").fullmatch(value)
    if len(value) < 7 or regex(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[A-Za-z_]{3,}=[\w-]+|_\w+|-.*|[^A-Za-z]+").fullmatch(
        value
    ):
        return False
    if regex(r"[\w-]+").fullmatch(value):  # it could be an identifier
        rest = regex(r"(?i)(?:sha|base|aes|rsa|utf|u?int|oauth|md|_v)\d+").sub("", value)
        return bool(regex(r"\d.*\d").search(rest) or (regex(r"\d").search(rest) and _is_chosen(value)))
    return bool(regex(r"\d|[A-Za-z][!@#$%^&*+]+[A-Za-z]|[a-z][A-Z].*[!@#$%]").search(value)) and (
        _is_chosen(value) or bool(regex(r"\d").search(value))
    )


def _is_password_of_words(value: str, place: Place) -> bool:
    if len(value) < 6 or not _is_chosen(value) or regex(r"[/:,'?]|\A[_.-]|\A[A-Z_]+\Z").search(value):
        return False
    if place is Place.LITERAL:
        return not value.istitle() or len(words(value)) > 1  # one capitalised word is a label
    return bool(regex(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){2,}").fullmatch(value)) or (
        place is not Place.PROSE and len(words(value)) >= 3 and not value.islower() and value[0].isupper()
    )
