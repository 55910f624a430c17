"""Secrets known by the name that they stand under, in any syntax or in an English sentence."""

from collections.abc import Iterator

from archive.redact.engine.rule import SECRET, Finding, Result, Rule, Trigger, regex
from archive.redact.judging.places import Holds
from archive.redact.judging.vocabulary import SECRET_KEYS
from archive.redact.rules.gates import may_hold_list, may_hold_password, may_hold_token
from archive.redact.rules.links import linked_value
from archive.redact.rules.names import holds, name_at
from archive.redact.rules.sentences import said_after, said_before
from archive.redact.rules.spans import Span

_OF_A_THING = r'(?:checksum/|:\d{12}:|(?:resource|data) "|"\w+::\w+::)\Z'  # what follows names a resource or its type
_AFTER_USER = r"(?i)\b(?:user(?:name)?|login|id|account|email)[:= ]{1,3}[\w.@-]+(?:[^\w\0]|and|\d+\t){1,12}\Z"
_OWNED = r"(?i)\b(?:my|the|your|our|db|root|admin|wi-?fi|ssh|sudo|new|temp|la|el|le|mi|mon|der|das|mein) \Z"
_CODE_FOLLOWS = r"[\"'\]]* ?(?:=|\([\"'])|\.\w|(?<![ \0]password)(?<!PASSWORD)\("
_HEADERS = ("authorization", "bearer")  # these have rules of their own
_EVERYDAY_WORDS = ("key", "token", "pass", "secret", "passwd", "code", "codes", "auth", "authentication", "salt")


def _under_name(text: str, at: int) -> Iterator[Result | None]:
    if not (name := name_at(text, at)):
        return
    label = text[name[0] : name[1]]
    is_word = label.lower() in _EVERYDAY_WORDS
    held, spoken = _as_word(text, name) if is_word else (holds(label),) * 2
    if not held:
        return
    if (held >= Holds.PERHAPS_PASSWORD and not is_word) or label.lower() in _HEADERS:
        spoken = None
    if text.endswith(("/", '"', ":"), 0, name[0]) and regex(_OF_A_THING).search(text, max(name[0] - 60, 0), name[0]):
        return
    result = linked_value(text, name, held, spoken)
    if not result and spoken and not regex(_CODE_FOLLOWS).match(text, name[1]):
        result = said_after(text, name, spoken) or said_before(text, name, spoken)
    yield result._replace(kind=SECRET) if isinstance(result, Finding) and SECRET in label.lower() else result


def _as_word(text: str, name: Span) -> tuple[Holds | None, Holds | None]:
    """What a name that is also an everyday word holds in an assignment, and what in a sentence."""
    label, before = text[name[0] : name[1]], text[max(name[0] - 80, 0) : name[0]]
    word = label.lower()
    previous = regex(r"(?<!\w)(?<! -)[A-Za-z]+ \Z").search(before, len(before) - 16) if before[-1:] == " " else None
    qualified = holds(previous[0] + label) if previous else holds(label)
    if word in ("pass", "passwd"):
        if regex(_AFTER_USER).search(before) or regex(_OWNED).search(before):
            return Holds.PASSWORD, Holds.PASSWORD if word == "pass" else None
        is_word = previous or (label == "PASS" and not text.startswith("=", name[1]))
        spoken = Holds.PASSWORD if text.startswith(" is ", name[1]) else None
        return qualified and (
            Holds.RARELY_PASSWORD if is_word and not text.startswith("=", name[1]) else qualified
        ), spoken
    if word == "secret":
        return Holds.PASSWORD, Holds.PASSWORD if text.startswith(" is ", name[1]) else Holds.TOKEN
    if word == "key" and not previous:
        return qualified, qualified if text.startswith(" ", name[1]) or not before[-4:].isascii() else None
    if word == "key" and previous and qualified is Holds.KEY and previous[0].lower().strip() not in SECRET_KEYS:
        return Holds.PERHAPS_KEY, Holds.PERHAPS_KEY  # any word may stand before it
    return qualified, None if word in ("auth", "authentication", "salt") else qualified


def _words(words: str, *endings: str) -> list[Trigger]:
    return [Trigger(word + ending, caseless=True) for word in words.split() for ending in endings or [""]]


# Hyperscan compiles many literals faster than a few patterns, so the ways that a name can end are spelled out.
_SIGNS = "=: \"'\\"
_OTHER_SCRIPTS = "\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xeb\xec\xed\xef"  # as in "token是"
_ENDINGS = (
    *_SIGNS,
    *"_-<>()`*],\t\r\n12",
    *_OTHER_SCRIPTS,
    ".eq",
    ".\n",
    ".\\n",
    "!=",
    "value",
    "text",
    "string",
    "hex",
    "base",
    "data",
    "live",
    "prod",
)
_LISTS = ("=", " =", ": ", ":\n", ":\r", ":\\", ':"', '":[', '": [', '": {', "\\", "':")
_SHORT_PASSWORDS = "pswd psswd pswrd psswrd psword pssword paswd paswrd pasword pword psk senha clave mdp parol haslo"

RULES = (
    # "tokens" alone is in every record's usage.
    Rule(_words("tokens keys secrets", *_LISTS), _under_name, gate=may_hold_list),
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
            *_words("auth creds cred jwt salt pepper bearer _pat -pat _api", *_SIGNS),
            *_words("authentication", '":', '\\":', "=", ":"),
            *(Trigger("Pat" + sign) for sign in _SIGNS),
            *_words("apikey credential authorization auth( bearer, otp_seed mfa_seed wallet_seed"),
            *_words("access auth activation licence license", "_code", "code", " code"),
            *_words("secret", " "),
        ],
        _under_name,
        200,
        300,
        may_hold_token,
    ),
)
