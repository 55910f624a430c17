"""Secrets that a person, or a program that talks like one, names in a sentence."""

from collections.abc import Iterator

from archive.redact.engine.rule import PASSWORD, Finding, Rule, Trigger, any_of, as_text, found, regex
from archive.redact.judging.lookalikes import is_code, is_hash
from archive.redact.judging.randomness import looks_random
from archive.redact.judging.values import Place, is_joined_words, is_secret
from archive.redact.judging.vocabulary import ABOUT
from archive.redact.rules.names import Holds
from archive.redact.rules.spans import GUTTER, Span, bare_value, quoted_value
from archive.redact.secrets import Confidence

# Words that announce the secret, and words after which it may merely come.
_LINKS = ("is", "was", "to", "be", "now", "it's", "try", "enter", "ist", "lautet", "holds", "=")
_LEADS = (*_LINKS, "are", "use", "using", "its", "as", "reads", "of", "says", "value", "-", "=>", ",")

# After "the password hash" or "the key id", the sentence is about something else.
_OTHER_MATTERS = {word for word in ABOUT if not word.endswith("ed")} - {"at", "reset", "last", "input", "field"}

# Without such a verb, "to" says where the password went.
_CHANGES = r"(?i)\b(?:(?:re)?set|chang|updat|rotat|switch|default|equal|revert)[^\n\0]*\Z"
_ASIDE = r"[a-z]+ly|just|still|also|set"
# The end of a sentence or of a string, a marker, or another name, which will have its own turn.
_ENDS_THE_MATTER = r"[.;]\Z|[\"'][,}\]]|\x02|passw|token\W*\Z"
_ALONE_BELOW = rf"(?<=:)[ \t]*(?:(?:\r?\n|\0,\0){GUTTER}(?:```\w*)?){{1,3}}+(?=[^\s\0]++(?![^\r\n\0]))"
_NEXT_WORD = any_of(r"[ \t]++(?![\r\n])", _ALONE_BELOW) + r"(?:\*\*|\()?([^\s\0]{1,256})"
_JOINS = any_of(
    r" (?:as|in as|is|for|was|\(that's) (?:the|my|our|a|your|its|his|her)(?: [\w-]+){0,2} \Z",
    r" (?:when|if|at) [a-z ]{0,24}(?:for|the) \Z",  # when it asks for one
    r" (?:as|in|into|for) `?\Z",  # before a variable's name
)
_PREVIOUS_WORD = r"(?<![^\s\0\"'`:])[+-]?([^\s\0\"'`:]{6,200})[\"'`]?\Z"
_AFTER_USER = r"(?i)(?:user(?:name)?|login):? \S+ (?:and )?\Z"


def in_prose(text: str, name: Span, held: Holds) -> Holds:
    """In a sentence, "secret", "pass" and "passwd" seldom name a password."""
    if text[name[0] : name[1]].lower() not in ("secret", "pass", "passwd") or text.startswith(" is ", name[1]):
        return held
    return held if regex(_AFTER_USER).search(text, max(name[0] - 60, 0), name[0]) else Holds.TOKEN


def said_after(text: str, name: Span, held: Holds) -> Span | None:
    """As in "the password for staging is X"."""
    at, held = name[1], in_prose(text, name, held)
    if closer := regex(r"(?:'s|[\"'`*)]{0,2})[:,?]?(?:\*\*)?").match(text, at):
        at = closer.end()
    previous = ":"
    if text.endswith(",", 0, at):  # after a quote or a bracket, it is a list that goes on
        previous = "," if at == name[1] + 1 else ""
    for distance in range(10):
        if not (word := regex(_NEXT_WORD).match(text, at)):
            break
        if not distance and word[0].lower().strip(" :") in _OTHER_MATTERS:
            break
        announced = previous in _LINKS or _introduces(previous)
        if len(word[1]) >= 6 and (announced or previous in _LEADS):
            start, end = quoted_value(text, word.start(1)) or bare_value(text, word.start(1)) or (0, 0)
            value = text[start:end].removesuffix("**")
            is_expression = text.endswith((":", "="), 0, at) and (is_code(value) or is_joined_words(value))
            is_recipient = previous == "to" and not regex(_CHANGES).search(text, max(name[0] - 60, 0), at)
            if is_recipient and not looks_random(value):
                break
            if not is_expression and _fits(
                value, held, direct=announced and (distance <= 4 or previous not in ("to", "be"))
            ):
                return start, start + len(value)
        if regex(_ENDS_THE_MATTER).search(word[1]):
            break
        at = word.end()
        if not regex(_ASIDE).fullmatch(word[1]):
            previous = word[1].lower()
    return None


def _introduces(word: str) -> bool:
    """As "staging:" does, and unlike "request_id:", which begins the next field."""
    if not word.endswith(":") or regex(r'[_"]').search(word):
        return False
    return word[:-1].rpartition("-")[2] not in ABOUT


def said_before(text: str, name: Span, held: Holds) -> Span | None:
    """As in "use X as the password"."""
    at, held = name[0], in_prose(text, name, held)
    if not (joins := regex(_JOINS).search(text, max(at - 60, 0), at)):
        return None
    if joins[0].count(" ") == 2 and not regex(r"[A-Z\d]+_\w+|[A-Z]{8,}").fullmatch(text, *name):
        return None
    word = regex(_PREVIOUS_WORD).search(text, max(joins.start() - 210, 0), joins.start())
    return word.span(1) if word and _fits(word[1], held, direct=held is Holds.PASSWORD) else None


def _fits(value: str, held: Holds, *, direct: bool) -> bool:
    """Further from its name, a hash is more likely a commit, and a run of words more likely a name."""
    is_doubtful = held is Holds.PERHAPS_KEY or is_hash(value) or regex(r"[a-z_-]+\d?\Z|.*[= ].").match(value)
    return (direct or not is_doubtful) and is_secret(value, held, Place.PROSE)


def _in_other_language(text: str, at: int) -> Iterator[Finding]:
    link = regex(rf"(?i)(?:{'|'.join(_FOREIGN)})[\"'\0]?(?:[ :=]*(?:{'|'.join(_IS)}))?").match(text, at)
    start = regex(r"[ :=]*").match(text, link.end()) if link else None
    span = start and (quoted_value(text, start.end()) or bare_value(text, start.end()))
    if span and text[span[0]].isascii() and is_secret(text[span[0] : span[1]], Holds.PASSWORD, Place.PROSE):
        yield found(text, span, PASSWORD, Confidence.DOUBTFUL)


_FOREIGN = [
    as_text(word.encode())
    for word in ("contraseña", "mot de passe", "hasło", "пароль", "Пароль", "密码", "密碼", "パスワード", "비밀번호")
]
_IS = [as_text(word.encode()) for word in ("es ", "est ", "to ", "是", "为", "は", "는")]

# As they begin where JSON escapes them.
_ESCAPED = ("contrase\\", "u043f\\", "u041f\\", "u5bc6\\", "u30d1\\", "ube44\\")

RULE = Rule([Trigger(word, caseless=True) for word in (*_FOREIGN, *_ESCAPED)], _in_other_language)
