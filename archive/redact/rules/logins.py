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
_AT_HOST = r"[\w-]+@(?:\d{1,3}\.){3}\d{1,3}"
_PHONE = r"\d{10,13}"
_USER = rf"(?<![\w./@-])(?<![a-z]://)[`\"']?({_MAIL}|{_AT_HOST}|{_PHONE}|[A-Za-z][\w.-]{{1,30}})[`\"']?"
_PASSWORD = r"[`\"']?((?:[!#-&(-_a-~]|\xc3.){6,100}(?<![,.;:)]))"
_PAIR = rf"(?={_USER}( [/|:] |,? |(?<![\"'])[/:]){_PASSWORD})"
_WITH_A_SIGN = r"(?=[a-z]*[A-Z])(?=\D*\d)(?!\S*\.[a-z]{2})[A-Za-z]\w*[!@#$%^&*][\w!@#$%^&*]*"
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
    start, rest = max(line_start(text, at), at - 100), regex(r"[^\r\n\0]{0,180}").match(text, at)
    for pair in regex(_PAIR).finditer(text, start, rest.end() if rest else at):
        if _is_login(text[start : pair.start()], *pair.groups()):
            yield judged(text, pair.span(3), Holds.PASSWORD, Place.DOUBTFUL)


def _is_login(lead: str, user: str, sign: str, password: str) -> bool:
    """It takes two hints: a typical user, a word such as "login" before it, a slash with spaces, a typical password."""
    if user.isdigit() and password.isdigit():
        return False
    if sign == " ":  # the weakest sign, so the password must be a typical one
        return "@" in user and bool(regex(_WITH_A_SIGN).fullmatch(password)) and can_only_be_password(password)
    if regex(r"(?i)/p(?:ass\w*|wd?)\W{1,5}(?:is )?\Z").search(lead):  # as in "user/pass: jo/X"
        return True
    introduction = any_of(pattern_of("accounts") + r"(?![a-z])", r"(?:\d{1,3}\.){3}\d{1,3}")
    is_introduced = bool(regex(rf"{introduction}(?:(?! fail| error| denied)[^.;=]){{0,40}}\Z").search(lead))
    is_user = "@" in user or user in _ADMINISTRATORS
    if sign == ", ":
        return "@" in user and can_only_be_password(password)
    return (is_user and is_introduced) or (
        (is_user or is_introduced) and (sign == " / " or can_only_be_password(password))
    )


_MAYBE_PASSWORD = r"[\\`\"']*+[^\s\"\\/]*?(?:[0-9!@#$%^&*]|[a-z][A-Z]|-[a-z]+-)"
_PAIR_FOLLOWS = (
    r"[^\n\"]{0,40}?(?<=[ :(,\x9a])[\\`\"']*+[\w.-]{2,30}+"
    rf"(?:[\\`\"']* [/|] |[/:]){_MAYBE_PASSWORD}"
)
_NAME_OR_NUMBER = r"[\\`\"']*+[A-Za-z][a-z]++(?:(?:\.?[A-Z][a-z]{2,}+)++[`\\\s]|\w*\()|\d{1,5}[\s\\)]"
_DOMAINS = (".com", ".org", ".net", ".io", ".dev", ".test")
_USERS = [name + sign for name in (*_ADMINISTRATORS, *_DOMAINS) for sign in (":", " | ", " : ", ", ")]
_BEFORE_A_SPACE = [*(domain + " " for domain in _DOMAINS), *(name + "@" for name in _ADMINISTRATORS)]


def _between_words(raw: bytes, end: int) -> object:
    """Code and prose have many a slash between two names, which have no digits."""
    return raw_regex(_MAYBE_PASSWORD).match(raw, end, end + 100) and not raw_regex(_NAME_OR_NUMBER).match(raw, end)


RULES = (
    Rule(map(Trigger, [" / ", "admin/", "root/", *_USERS]), _after_user, 200, prefilter=_between_words),
    Rule(map(Trigger, _BEFORE_A_SPACE), _after_user, prefilter=followed_by(r"(?:[\d.]{7,15} )?\w{1,40}+[!@#$%^&*]")),
    Rule(triggers_for(_INTRODUCTIONS), _after_user, prefilter=followed_by(_PAIR_FOLLOWS)),
)
