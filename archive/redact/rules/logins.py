"""A password that follows a user's name with no keyword of its own, as in "test user: kim@example.com / X"."""

from collections.abc import Iterator

from archive.redact.engine.rule import Finding, Rule, Trigger, any_of, followed_by, raw_regex, regex
from archive.redact.judging.languages import LANGUAGES, spellings
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.shapes import can_only_be_password
from archive.redact.judging.values import judged
from archive.redact.rules.sentences import pattern_of, triggers_for
from archive.redact.rules.spans import line_start

_MAIL = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"
_USER = rf"(?<![\w./@-])(?<![a-z]://)[`\"']?({_MAIL}|[A-Za-z][\w.-]{{1,30}})[`\"']?"
_PASSWORD = r"[`\"']?((?:[!#-&(-_a-~]|\xc3.){6,100}(?<![,.;:)]))"
_ADMINISTRATORS = ("admin", "administrator", "root")
_IN_ENGLISH = ("creds", "credentials", "login", "log in", "sign in", "logged in", "account:", "user:", "/pass", "/pw")
_INTRODUCTIONS = [
    *_IN_ENGLISH,
    *(
        word + end
        for word in spellings(language.accounts for language in LANGUAGES[1:])
        for end in ([" ", ":"] if word.isascii() else [""])
    ),
]


def _after_user(text: str, at: int) -> Iterator[Finding | None]:
    """Only a mail address, an administrator, or words such as "login" before it, make a pair of words a login."""
    start, line = max(line_start(text, at), at - 100), regex(r"[^\r\n\0]{0,180}").match(text, at)
    for pair in regex(rf"(?={_USER}( [/|] |(?<![\"'])[/:]){_PASSWORD})").finditer(
        text, start, line.end() if line else at
    ):
        lead, is_spaced = text[start : pair.start()], len(pair[2]) > 1
        introduced = any_of(pattern_of("accounts") + r"(?![a-z])", r"(?:\d{1,3}\.){3}\d{1,3}")
        is_introduced = regex(rf"{introduced}(?:(?! fail| error| denied)[^.;=]){{0,40}}\Z").search(lead)
        is_user = "@" in pair[1] or pair[1] in _ADMINISTRATORS
        is_likely = is_spaced and (is_user or is_introduced) and (pair[2] == " / " or (is_user and is_introduced))
        is_likely = is_likely or regex(r"(?i)/p(?:ass\w*|wd?)\W{1,5}(?:is )?\Z").search(lead)
        if is_likely or (is_user and is_introduced) or ((is_user or is_introduced) and can_only_be_password(pair[3])):
            yield judged(text, pair.span(3), Holds.PASSWORD, Place.DOUBTFUL)


_MAYBE_PASSWORD = r"[\\`\"']*+[^\s\"\\/]*?(?:[0-9!@#$%^&*]|[a-z][A-Z]|-[a-z]+-)"
_PAIR_FOLLOWS = (
    r"[^\n\"]{0,40}?(?<=[ :(,\x9a])[\\`\"']*+[\w.-]{2,30}+"
    rf"(?:[\\`\"']* [/|] |[/:]){_MAYBE_PASSWORD}"
)
_USERS = [
    name + sign for name in (*_ADMINISTRATORS, ".com", ".org", ".net", ".io", ".dev", ".test") for sign in (":", " | ")
]


def _between_words(raw: bytes, end: int) -> object:
    """Code and prose have many a slash between two names, which have no digits."""
    unusual = raw_regex(_MAYBE_PASSWORD).match(raw, end, end + 100)
    return unusual and not raw_regex(
        r"[\\`\"']*+[A-Za-z][a-z]++(?:(?:\.?[A-Z][a-z]{2,}+)++[`\\\s]|\w*\()|\d{1,5}[\s\\)]"
    ).match(raw, end)


RULES = (
    Rule(map(Trigger, [" / ", "admin/", "root/", *_USERS]), _after_user, 200, gate=_between_words),
    Rule(triggers_for(_INTRODUCTIONS), _after_user, gate=followed_by(_PAIR_FOLLOWS)),
)
