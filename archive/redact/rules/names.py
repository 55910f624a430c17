"""What a name, such as DB_PASSWORD or apiKey, says about the value that stands under it."""

from enum import Enum, auto
from functools import lru_cache

from archive.redact.engine.rule import PASSWORD, TOKEN, regex
from archive.redact.judging import vocabulary
from archive.redact.judging.randomness import words


class Holds(Enum):
    PASSWORD = auto()  # whatever a person chose
    TOKEN = auto()  # something generated, or made up to look so
    KEY = auto()  # something generated, hashes and uuids included
    PERHAPS_PASSWORD = auto()  # these two are a secret only if they can be nothing else
    PERHAPS_KEY = auto()

    @property
    def kind(self) -> str:
        return PASSWORD if self in (Holds.PASSWORD, Holds.PERHAPS_PASSWORD) else TOKEN


# As in isPassword, or in tlsSecret, which names an object in Kubernetes.
_NOT_THE_VALUE = ("cert", "credentials", "existing", "has", "hashed", "is", "password", "pull", "tls")

# Names written with nothing between their words, as PGPASSWORD and authtoken are.
_RUN_TOGETHER = (
    r"(?:(\w+?)(passw(?:or)?d|passphrase|secret|token|apikey)"
    r"|(admin|bind|db|ftp|key|mail|master|my|pg|require|root|smtp|ssh|store|user)(pass|pwd?)"
    r"|(access|app|auth|license|master|priv|private|secret)(key)|(master)(auth))"
)


@lru_cache(4096)
def holds(name: str) -> Holds | None:
    parts = [part for word in words(name) for part in _apart(word)]
    while parts and (parts[-1] in vocabulary.NEUTRAL or parts[-1].isdigit()):
        parts.pop()
    for length in range(len(parts), 0, -1):
        if parts[length - 1] in vocabulary.ABOUT:
            return None
        if held := _by_last_word(name, parts[:length]):
            return held if length == len(parts) else _doubted(held, name)
    return None


def _apart(word: str) -> list[str]:
    match = regex(_RUN_TOGETHER).fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]


def _doubted(held: Holds, name: str) -> Holds:
    """A word that we do not know follows, as in API_KEY_OPENAI, but also in token_offset."""
    if held is Holds.PASSWORD:
        return Holds.PERHAPS_PASSWORD
    return Holds.KEY if name.isupper() or name.lower().startswith("api") else Holds.PERHAPS_KEY


def _by_last_word(name: str, parts: list[str]) -> Holds | None:
    *rest, last = parts
    qualifier = rest[-1] if rest else ""
    if last == "pass" and qualifier in vocabulary.HARMLESS_PASSES:
        return None
    if last in vocabulary.PASSWORD_WORDS:
        is_another_thing = name in ("PWD", "PASS") or qualifier in _NOT_THE_VALUE
        return Holds.PERHAPS_KEY if is_another_thing else Holds.PASSWORD
    if last == "seed" and qualifier in ("totp", "otp", "mfa", "wallet"):
        return Holds.KEY
    if last in vocabulary.TOKEN_WORDS:
        is_harmless = qualifier in vocabulary.HARMLESS_TOKENS or rest[:1] == ["next"] or rest[-2:] == ["public", "key"]
        return None if is_harmless and last == "token" else Holds.TOKEN
    if last not in ("key", "keys") or qualifier in vocabulary.HARMLESS_KEYS or "public" in rest:
        return None
    if qualifier in ("secret", "api"):  # people make these up too
        return Holds.PASSWORD if qualifier == "secret" else Holds.TOKEN
    return Holds.KEY if qualifier in vocabulary.SECRET_KEYS or name.isupper() else Holds.PERHAPS_KEY
