"""What a name, such as DB_PASSWORD or apiKey, says about the value that stands under it."""

from functools import lru_cache
from string import ascii_letters, digits

from archive.redact.engine.rule import regex, run_start
from archive.redact.judging import vocabulary
from archive.redact.judging.places import Holds
from archive.redact.judging.randomness import words
from archive.redact.rules.spans import Span

# For patterns of triggers and prefilters: every telling name holds one of these.
TELLING = "(?:pass|pw|psw|secret|token|key|cred)"

_CHARACTERS = ascii_letters + digits + "_-"
_PASSWORD = r"pa?ss?wo?r?ds?|passw"  # and the ways in which people shorten it

# As in isPassword, or in tlsSecret, which names an object in Kubernetes.
_NOT_THE_VALUE = ("has", "hashed", "is")
_STORED_OBJECTS = ("cert", "credentials", "existing", "password", "pull", "tls")

# A random value under a name such as API_KEY_HEADER is no header's name, so it is the key.
_NEVER_RANDOM = ("config", "env", "field", "header", "input", "param", "path", "property", "var", "variable")

# Names written with nothing between their words, as PGPASSWORD and authtoken are. Git's signingkey is an id.
_RUN_TOGETHER = (
    r"(?:(\w+?)(passw(?:or)?d|passphrase|passwort|secret|token|apikey)"
    r"|(admin|bind|db|ftp|key|mail|master|my|mysql|pg|redis|require|root|smtp|sql|ssh|store|user)(pass|pwd?)"
    rf"|({'|'.join(sorted(vocabulary.SECRET_KEYS - {'signing'}))}|p|(?!signing)[a-z]{{4,}})(key)|(master)(auth))"
)


def name_at(text: str, at: int) -> Span | None:
    """The whole name that has a character at `at`, without the hyphens of an option."""
    match = regex(r"-*+([\w-]{1,100}+)(?![\w-])").match(text, run_start(text, at, _CHARACTERS, 101))
    return match.span(1) if match else None


@lru_cache(4096)
def holds(name: str) -> Holds | None:
    parts = [part for word in words(regex(r"(?i)pass[_ ]?word").sub("_password_", name)) for part in _apart(word)]
    while parts and (parts[-1] in vocabulary.NEUTRAL or parts[-1].isdigit()):
        parts.pop()
    for length in range(len(parts), 0, -1):
        if held := _by_last_word(parts[:length]):
            if not vocabulary.ABOUT.isdisjoint(parts[length:]):
                return Holds.PERHAPS_KEY if held is not Holds.PERHAPS_KEY else None
            return held if length == len(parts) else _doubted(held, name)
        if parts[length - 1] in vocabulary.ABOUT and parts[length - 1] not in _NEVER_RANDOM:
            return None
    return None


@lru_cache(4096)
def names_an_action(name: str) -> bool:
    """Whether it could be the name of a message, a route or a switch."""
    return not vocabulary.ACTIONS.isdisjoint(words(name))


def _apart(word: str) -> list[str]:
    match = regex(_RUN_TOGETHER).fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]


def _doubted(held: Holds, name: str) -> Holds:
    """A word that we do not know follows, as in API_KEY_OPENAI, but also in token_offset."""
    if held is Holds.PASSWORD:
        return Holds.RARELY_PASSWORD if "pass" in words(name) and not name.isupper() else Holds.PERHAPS_PASSWORD
    return Holds.KEY if name.isupper() or name.lower().startswith("api") else Holds.PERHAPS_KEY


def _by_last_word(parts: list[str]) -> Holds | None:
    *rest, last = parts
    qualifier = rest[-1] if rest else ""
    if last == "pass" and qualifier in vocabulary.HARMLESS_PASSES:
        return None
    if last in vocabulary.PASSWORD_WORDS or regex(_PASSWORD).fullmatch(last):
        is_other = qualifier in _NOT_THE_VALUE or (last == "secret" and qualifier in _STORED_OBJECTS)
        return Holds.PERHAPS_KEY if is_other else Holds.PASSWORD
    if last == "seed":
        return Holds.KEY if qualifier in vocabulary.SECRET_SEEDS else None
    if last == "api":
        return Holds.PERHAPS_KEY if qualifier else None
    if last == "code":
        return Holds.TOKEN if qualifier in vocabulary.SECRET_CODES else None
    if last in vocabulary.TOKEN_WORDS:
        is_harmless = qualifier in vocabulary.HARMLESS_TOKENS or rest[:1] == ["next"] or rest[-2:] == ["public", "key"]
        return None if is_harmless and last == "token" else Holds.TOKEN
    if last not in ("key", "keys") or qualifier in vocabulary.HARMLESS_KEYS or "public" in rest:
        return None
    if qualifier in ("secret", "api"):  # people make these up too
        return Holds.PASSWORD if qualifier == "secret" and last == "key" else Holds.TOKEN
    # A key that is named after something, as billing_key is, may be a hash or a uuid. A key alone seldom is one.
    return Holds.KEY if qualifier in vocabulary.SECRET_KEYS or (qualifier and last == "key") else Holds.PERHAPS_KEY
