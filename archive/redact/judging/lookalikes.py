"""What stands where a secret would, and is none: placeholders, references, hashes, paths and code."""

from archive.redact.engine.rule import any_of, regex
from archive.redact.judging import vocabulary
from archive.redact.judging.randomness import looks_random, wordiness, words

_MASKED = any_of(
    r"\x02|REDACTED",
    r"\*{3}|\.\.\.|#####|\xe2\x80[\xa2\xa6]|\xe2\x97\x8f",  # the last are a bullet, an ellipsis and a disc
    r"xxxx|XXXX|0000000000",
    r"(?i:example|12345678|abcdefg|abcd1234|abcdef012|abcdef123|abc123def|abc-def|a1b2c3d4|asdfasdf|deadbeef)",
)
_HOLDS_A_REFERENCE = any_of(
    r"[$#%]\{[\w!#][^}]*\}|\{\{.*\}\}|\{[\w.]*\}|%\(\w+\)|<[\w -]{3,}>",
    r"(?:\{\{|\$\([a-z<]+|\$\{[A-Z_]+)\Z",  # cut at a space
    r"(?:a-z|A-Z).*\]|0-9\]|[(\[]\?[=:!]|\\[dws][+*{]|\A\.[*+]/",  # a regular expression
    r"[a-z]{3}=[\"']|[a-z]\{[a-z-]{3,}:",  # the next attribute, or CSS
)
_IS_A_REFERENCE = any_of(
    r"<.*>|\[.*\]|\(.*\)|\{.*\}|[{\[][\"'].*",
    r"%\w+(?:\(.*\))?%|@[\w.]+@|@[A-Z]?[a-z]+(?:\.[A-Za-z]+)+|\\+\(.*\)|![A-Z_]+!|<[?%].*|__\w+__|%[sdvq](?:\W.*)?",
    r"[\\$]*[$@][A-Z_][A-Z_\d]*|\$env:\w+|\$[{(][a-zA-Z{<].*|(?:env|file|var)\(.*",
    r"\$[a-z]{2,}(?:_[a-z]+|[A-Z][a-z]{2,})+\d?|\$[a-z_]+:\$[a-z_]+|(?:id|name|type)=\w.*",
)
_BEGINS_AS_SOMETHING_ELSE = any_of(
    r"[a-z][a-z\d+]{1,15}://|arn:|vault:|[A-Za-z]:\\|\.{1,2}/|~/",  # where a secret is kept
    r"ENC[\[(]|encrypted:|(?:sha\d+|SHA256|md5)[:-]|pbkdf2|scrypt:|(?i:scram-sha-)|\{(?:S?SHA\d*|cipher|bcrypt)\}",
    r"Ag[A-D][\w+/]{100}",  # sealed for Kubernetes
    r"\$(?:\d[abxy]?|y|argon2\w*|apr1|pbkdf2[\w-]*)\$",  # crypt
    r"(?:\w+:)?(?:[\da-fA-F]{2}:){5}",  # a fingerprint
    r"[\da-f]{7,40}\.\.[\da-f]{7}",  # commits
    r"-----|(?:ssh|ecdsa)-|AAAA[BCE]\d[NV]|MFkwEwYH|MII[BC]IjAN|MCowBQYD|age1",  # public keys
    r"pk[_.-]|phc_|pub_|sb_publishable_",  # keys made to be published
    r"toolu_|msg_|req_",
    r"\d{4}-\d\d-\d\d|[v~^>=]{0,2}\d+(?:\.\d+)+(?:[-*x.]|\Z)",  # dates and versions
    r"(?:\d+(?:\.\d+)?(?:px|ms|[smhd]|[KMG]i?B?)|0x[\da-fA-F]{1,8}|0x[\da-fA-F]{40}|#[\da-fA-F]{3,8})\Z",
    r"[\w.+-]+@(?:[a-z][a-z\d-]*\.)+(?:com|org|net|io|dev|test|local|internal|co|de|uk)\Z",
    r"[\w./@-]+\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|sh|md|txt|log|html?|css|json|ya?ml|toml|xml|ini|conf|env"
    r"|pem|key|pub|crt|p12|jks|png|jpe?g|svg|pdf|csv|zip|gz|com|org|net|io)(?::\d+)*\Z",
)
_EXPRESSION = r"[!&*@:$(\[{-]{0,3}[A-Za-z_$][\w$]*(?:[(\[<{]|(?:\??\.|::|->)[A-Za-z_$#])"


def is_lookalike(value: str) -> bool:
    return _is_placeholder(value) or bool(regex(_BEGINS_AS_SOMETHING_ELSE).match(value)) or _is_path(value)


def is_masked(value: str) -> bool:
    """Whether it is a key's shape with the key left out, as docs and logs show it."""
    return bool(regex(_MASKED).search(value))


def is_hash(value: str) -> bool:
    """Whether it has the shape of a digest or a uuid, as many keys also have."""
    return bool(regex(r"(?i)(?:[a-z_-]{0,24}[_:-])?(?:0x)?[0-9a-f-]{16,}").fullmatch(value))


def is_code(value: str) -> bool:
    """Whether it is a call, an index or an attribute."""
    if regex(r"\A(?:null|true|false|self|this)\b|[a-z]>>+\d|!=+[a-z]\.").search(value):
        return True
    if not (start := regex(_EXPRESSION).match(value)):
        return False
    if regex(r"[A-Za-z]+(?:\.[A-Za-z]+|\([a-z]+\)){0,3}\.?\d{2,4}[!?*#@$]?").fullmatch(
        value
    ):  # as people make passwords
        return bool(regex(r"(?i)(?:int|float|sha|base|byte)\d").search(value))
    if regex(r"[(\[<{]").search(value):
        return wordiness(value) > 0.4 or wordiness(start[0]) > 0.7 or not regex(r"\d.*\d").search(value)
    return len(value) < 12 or wordiness(value) > 0.55 or not looks_random(value)


def _is_placeholder(value: str) -> bool:
    if is_masked(value) or len(set(value)) < 3:
        return True
    if regex(_HOLDS_A_REFERENCE).search(value) or regex(_IS_A_REFERENCE).fullmatch(value):
        return True
    if regex(r"\$[A-Za-z_]+\d?").fullmatch(value):
        return wordiness(value) > 0.8
    if vocabulary.STAND_INS.isdisjoint(words(value)):
        return False
    # Chance spells a short word now and then, but not between two separators.
    return wordiness(value) > 0.4 or not vocabulary.STAND_INS.isdisjoint(regex(r"[_.-]").split(value.lower()))


def _is_path(value: str) -> bool:
    if "/" not in value:
        return False
    if regex(r"[\w./@:-]+").fullmatch(value) and not looks_random(value):
        return True
    first = regex(r"(?:\$\w+)?/([\w.@-]+)/").match(value)
    return first is not None and (first[1].islower() or first[1].istitle()) and wordiness(first[1]) == 1
