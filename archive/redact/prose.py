"""Secrets that a person, or a program that talks like one, names in a sentence."""

from collections.abc import Iterator

from archive.redact.names import Holds
from archive.redact.rule import PASSWORD, Finding, Rule, Trigger, as_text, found, regex
from archive.redact.spans import GUTTER, bare_value, quoted_value
from archive.redact.values import Place, is_hash, is_secret

# A word after which the secret itself may come.
_LEADS = (
    r"(?i)(?:is|was|are|to|be|now|use|try|using|it's|its|as|still|just|currently|reads|of|says|here|remains"
    r"|ist|lautet|es|est|\xc3\xa9|-{1,2}|[-=]>|=|.*:)"
)
_LINKS = ("is", "was", "to", "be", "now", "it's", "still", "ist", "=")
_WORD = rf"(?:[ \t]++(?![\r\n])|(?<=:)[ \t]*(?:(?:\r?\n|\0,\0){GUTTER}(?:```\w*)?){{1,3}}+(?=[^\s\0]+(?![^\r\n\0])))(?:\*\*|\()?([^\s\0]+)"
_BEFORE = (
    r"(?i)(?<![^\s\0\"'`:])[+-]?([^\s\0\"'`:]{6,200})[\"'`]? (?:as|is|for|was|\(that's) (?:the|my|our|a|your|its|his|her)"
    r"(?: [\w-]+){0,2} \Z"
)


def in_sentence(text: str, name: tuple[int, int], held: Holds) -> tuple[int, int] | None:
    """The value that the sentence gives for the name: "the password for staging is X", "use X as the key"."""
    held = in_prose(text, name, held)
    return _after(text, name[1], held) or _before(text, name[0], held)


def in_prose(text: str, name: tuple[int, int], held: Holds) -> Holds:
    """In a sentence, "secret" and "pass" are everyday words that seldom name a password."""
    if text[name[0] : name[1]].lower() not in ("secret", "pass") or text.startswith(" is ", name[1]):
        return held
    return (
        held
        if regex(r"(?i)(?:user(?:name)?|login):? \S+ (?:and )?\Z").search(text, max(name[0] - 60, 0), name[0])
        else Holds.TOKEN
    )


def _after(text: str, at: int, held: Holds) -> tuple[int, int] | None:
    if closer := regex(r"(?:'s|[\"'`*)]{0,2})[:,?]?(?:\*\*)?").match(text, at):
        at = closer.end()
    previous = "," if text.endswith(",", 0, at) else ":"
    for distance in range(10):
        if not (word := regex(_WORD).match(text, at)):
            return None
        at = word.end()
        if len(word[1]) >= 6:
            quoted = quoted_value(text, word.start(1))
            if regex(_LEADS).fullmatch(previous) and (span := quoted or bare_value(text, word.start(1))):
                value = text[span[0] : span[1]].removesuffix("**")
                linked = previous in _LINKS or previous.endswith(":")
                if _fits(value, held, direct=linked and (distance <= 4 or previous not in ("to", "be"))):
                    return span[0], span[0] + len(value)
        if word[1].endswith((".", ";")):
            return None
        previous = word[1]
    return None


def _before(text: str, at: int, held: Holds) -> tuple[int, int] | None:
    if not regex(r" (?:as|is|for|was|\(that's) ").search(text, max(at - 40, 0), at):
        return None
    match = regex(_BEFORE).search(text, max(at - 240, 0), at)
    return match.span(1) if match and _fits(match[1], held, direct=held is Holds.PASSWORD) else None


def _fits(value: str, held: Holds, *, direct: bool) -> bool:
    """Further from its name, a hash is more likely a commit and a run of words more likely a name."""
    if not direct and (
        held is Holds.PERHAPS or is_hash(value) or " " in value or regex(r"[a-z_-]+\d?|.*=.+").fullmatch(value)
    ):
        return False
    return is_secret(value, held, Place.PROSE)


def _in_other_language(text: str, at: int) -> Iterator[Finding]:
    link = regex(rf"(?i)(?:{'|'.join(_FOREIGN)})[\"'\0]?(?:[ :=]*(?:{'|'.join(_IS)}))?").match(text, at)
    start = regex(r"[ :=]*").match(text, link.end()) if link else None
    span = start and (quoted_value(text, start.end()) or bare_value(text, start.end()))
    if span and text[span[0]].isascii() and is_secret(text[span[0] : span[1]], Holds.PASSWORD, Place.PROSE):
        yield found(text, span, PASSWORD)


_FOREIGN = [
    as_text(word.encode())
    for word in ("contraseña", "mot de passe", "hasło", "пароль", "Пароль", "密码", "密碼", "パスワード", "비밀번호")
]
_IS = [as_text(word.encode()) for word in ("es ", "est ", "to ", "是", "为", "は", "는")]

# As they begin where JSON escapes them.
_ESCAPED = ("contrase\\", "u043f\\", "u041f\\", "u5bc6\\", "u30d1\\", "ube44\\")

RULE = Rule([Trigger(word, caseless=True) for word in (*_FOREIGN, *_ESCAPED)], _in_other_language)
