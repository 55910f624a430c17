"""The evidence about a value apart from the value itself: what its name says, and what its place allows."""

from enum import IntEnum, auto

from archive.redact.engine.rule import PASSWORD, TOKEN


class Holds(IntEnum):
    """What a name or a command says that the value is."""

    PASSWORD = auto()  # whatever a person chose
    TOKEN = auto()  # something generated, or made up to look so
    KEY = auto()  # something generated, hashes and uuids included
    PERHAPS_PASSWORD = auto()  # this and those below have names with other meanings, so any place is doubtful
    PERHAPS_KEY = auto()
    RARELY_PASSWORD = auto()  # "pass" as a word

    @property
    def kind(self) -> str:
        return TOKEN if self in (Holds.TOKEN, Holds.KEY, Holds.PERHAPS_KEY) else PASSWORD


class Place(IntEnum):
    """What else than a secret could stand where the value does."""

    LITERAL = auto()  # nothing else: NAME=value, a URL's password, a password column
    CODE = auto()  # only code: after `password =`, without quotes
    DOUBTFUL = auto()  # any word: a sentence, or an entry that may be a translation
