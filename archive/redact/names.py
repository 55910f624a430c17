"""What a name, such as DB_PASSWORD or apiKey, says about the value that stands under it."""

from enum import Enum, auto
from functools import lru_cache

from archive.redact import vocabulary
from archive.redact.randomness import words
from archive.redact.rule import PASSWORD, TOKEN, regex


class Holds(Enum):
    PASSWORD = auto()  # whatever a person chose
    TOKEN = auto()  # something generated, hashes and uuids included
    PERHAPS = auto()  # a secret only if it can be nothing else

    @property
    def kind(self) -> str:
        return PASSWORD if self is Holds.PASSWORD else TOKEN


# Names written with nothing between their words, as PGPASSWORD and authtoken are.
_RUN_TOGETHER = (
    r"(?:(\w+?)(passw(?:or)?d|passphrase|secret|token|apikey)"
    r"|(admin|db|ftp|key|mail|master|my|pg|require|root|smtp|ssh|store|user)(pass|pwd?)"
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
            # A word that we do not know follows, as in API_KEY_OPENAI, but also in token_offset.
            return held if length == len(parts) or (name.isupper() and held is not Holds.PASSWORD) else Holds.PERHAPS
    return None


def _apart(word: str) -> list[str]:
    match = regex(_RUN_TOGETHER).fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]


def _by_last_word(name: str, parts: list[str]) -> Holds | None:
    *rest, last = parts
    qualifier = rest[-1] if rest else ""
    if last in vocabulary.PASSWORD_WORDS:
        if name in ("PWD", "PASS") or qualifier in ("existing", "hashed", "has", "is", "pull", "render"):
            return Holds.PERHAPS
        return Holds.PASSWORD
    if qualifier in vocabulary.HARMLESS or ("public" in rest and last in ("key", "keys")):
        return None
    if last == "token" and (qualifier == "client" or rest[:1] == ["next"] or "public" in rest):
        return None
    if last in vocabulary.TOKEN_WORDS:
        return Holds.TOKEN
    if last == "key" and qualifier == "secret":  # frameworks let people make these up
        return Holds.PASSWORD
    if last in ("key", "keys"):
        return Holds.TOKEN if qualifier in vocabulary.SECRET_KEYS or name.isupper() else Holds.PERHAPS
    return None
