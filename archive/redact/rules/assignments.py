"""Secrets known by the name that they stand under, in any syntax or in an English sentence."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from archive.redact.engine.rule import SECRET, Result, Rule, Trigger, any_of, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.values import judged
from archive.redact.rules.links import linked_value
from archive.redact.rules.lists import listed_under
from archive.redact.rules.names import holds, name_at, names_an_action
from archive.redact.rules.prefilters import may_hold_list, may_hold_password, may_hold_token, token_follows
from archive.redact.rules.sentences import said_after, said_before, said_next
from archive.redact.rules.word_meanings import meaning_of

# An assignment, a member or a call, unlike a remark as in "the password (X)" or "PASSWORD(X)".
_CODE_FOLLOWS = any_of(
    r"[\"'\]]* ?(?:=|\([\"'])|\.\w|(?<![ \0]password)(?<!PASSWORD)\(",
    r"[\"']: [bru][\"']",  # a string with a prefix
    r"(?:(?<=[a-z]Password)|(?<=[a-z]Token)|(?<=[a-z]Secret)|(?<=[a-z]Key)), \w+,",  # a list of names
)


_JSON_ENTRY = r'"([\w-]{1,60})": ?"([\w+/=.-]{20,200})"[,}\s]'


def _under_name(text: str, at: int) -> Iterable[Result]:
    """A token in JSON takes a short way to the same result, because a dump may hold very many."""
    entry = regex(_JSON_ENTRY).match(text, text.rfind('"', max(at - 60, 0), at))
    is_token = entry and entry.start(1) <= at < entry.end(1) and _holds_one_token(entry[1])
    if entry and is_token and (finding := judged(text, entry.span(2), Holds.TOKEN, Place.LITERAL)):
        return (finding,)
    return _in_any_syntax(text, at)


@lru_cache(256)
def _holds_one_token(name: str) -> bool:
    is_plain = not (names_an_action(name) or name.lower().endswith("s") or SECRET in name.lower())
    return is_plain and holds(name) is Holds.TOKEN


def _in_any_syntax(text: str, at: int) -> Iterator[Result]:
    if not (name := name_at(text, at)):
        return
    assigned, spoken = meaning_of(text, name)
    if not assigned:
        return
    if rows := listed_under(text, name, assigned):
        yield rows
        return
    findings = [linked_value(text, name, assigned, spoken)]
    if spoken and not regex(_CODE_FOLLOWS).match(text, name[1]):
        first = findings[0] or said_after(text, name, spoken)
        further = said_next(text, first, spoken) if text.startswith(" ", name[1]) else ()
        findings = [first, *further, said_before(text, name, spoken)]
    for finding in filter(None, findings):
        yield finding._replace(kind=SECRET) if SECRET in text[name[0] : name[1]].lower() else finding


def _words(words: str, *endings: str) -> list[Trigger]:
    return [Trigger(word + ending, caseless=True) for word in words.split() for ending in endings or [""]]


# Hyperscan compiles many literals faster than a few patterns, so the ways that a name can end are spelled out.
_SIGNS = "=: \"'\\"
_OTHER_SCRIPTS = "\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xeb\xec\xed\xef"  # as in "token是"
_NEXT_WORDS = ("value", "text", "string", "hex", "base", "data", "live", "prod")  # as in tokenValue
_ENDINGS = (*_SIGNS, *"_-<>()`*]/,\t\r\n12", ".eq", ".\n", ".\\n", "!=", *_NEXT_WORDS, *_OTHER_SCRIPTS)
_LISTS = ("=", " =", ": ", ":\n", ":\r", ":\\", ':"', '":[', '": [', '": {', "\\", "':", "]")
_SHORT_PASSWORDS = "pswd psswd pswrd psswrd psword pssword paswd paswrd pasword pword psk senha clave mdp parol haslo"

RULES = (
    # "tokens" alone is in every record's usage.
    Rule(_words("tokens keys secrets", *_LISTS), _under_name, prefilter=may_hold_list),
    Rule(_words("tokens keys secrets", " are "), _under_name, 200, 300, may_hold_token),
    Rule(_words("passw passphrase passcode kennwort contrasena wachtwoord"), _under_name, 200, 300),
    Rule(
        [
            *_words("secret", *_ENDINGS),
            *_words("pass pwd pw", *_SIGNS, *"_>`*,\t", *_OTHER_SCRIPTS),
            *_words(_SHORT_PASSWORDS, *_SIGNS),
            *_words("senha clave", "_"),
        ],
        _under_name,
        200,
        300,
        may_hold_password,
    ),
    Rule(
        [
            *_words("token key", *_ENDINGS),
            *_words("creds cred jwt _pat -pat", *_SIGNS),
            *(Trigger("Pat" + sign) for sign in _SIGNS),
            *_words("apikey credential otp_seed mfa_seed wallet_seed"),
            *_words("access auth activation licence license", "_code", "code", " code"),
            *_words("secret", " "),
        ],
        _under_name,
        200,
        300,
        may_hold_token,
    ),
    Rule(
        [
            *_words("auth salt pepper _api", *_SIGNS),
            *_words("bearer", *_SIGNS.replace(" ", ""), " ="),
            *_words("authentication", '":', '\\":', "=", ":"),
            *_words("authorization auth( bearer,"),
        ],
        _under_name,
        prefilter=token_follows,  # no sentence names a secret with these
    ),
)
