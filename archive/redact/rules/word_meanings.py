"""What a name means where it stands. "Pass" and "key" are also everyday words, and "secret" names other things too."""

from typing import NamedTuple

from archive.redact.engine.rule import regex
from archive.redact.judging.places import Holds
from archive.redact.judging.vocabulary import SECRET_KEYS
from archive.redact.rules.names import holds
from archive.redact.rules.spans import Span


class Meaning(NamedTuple):
    assigned: Holds | None  # where syntax gives the name a value
    spoken: Holds | None  # in a sentence


class Usage(NamedTuple):
    name: str
    reason: str
    example: str  # with the word between angle quotes
    meaning: Meaning
    before: str = ""  # a pattern for the text that ends at the word
    after: str = ""  # a pattern for the word and what follows it


_NOTHING = Meaning(None, None)
_PASSWORD = Meaning(Holds.PASSWORD, Holds.PASSWORD)
_OWNERS = "my|the|your|our|db|root|admin|wi-?fi|ssh|sudo|new|temp|la|el|le|mi|mon|der|das|mein"
_A_WORD = r"(?<!\w)(?<! -)[A-Za-z]+ "  # but not an option
_DOTTED = r"[a-z]{3,}\.key(?= ?[=:] ?\w)"  # as in a file of properties

# fmt: off
# For each word, the first usage that fits. If none does, the word is read as a name, with the word before it.
USAGES = {
    "pass": (
        Usage("login", "It follows a user's name.", "user jo, ‹pass› X", _PASSWORD,
              r"(?i:\b(?:user(?:name)?|login|id|account|email))[:= ]{1,3}[\w.@-]+(?:[^\w\0]|and|\d+\t){1,12}"),
        Usage("remote login", "It follows a user at a machine.", "ssh jo@10.0.0.4 ‹pass› X", _PASSWORD,
              r"\w@[\w-]+(?:\.[\w-]+)+,? "),
        Usage("noun", "It belongs to someone or something.", "my ‹pass› X", _PASSWORD, rf"(?i:\b(?:{_OWNERS})) "),
        Usage("statement", "A verb is not followed by \"is\".", "the bank ‹pass› is X", _PASSWORD, after=r"\w+ is "),
        Usage("verb", "Inputs and tests pass.", "that would ‹pass›: X", Meaning(Holds.RARELY_PASSWORD, None), _A_WORD,
              r"\w+\b(?!=)"),
        Usage("verdict", "Test runners print it.", "--- ‹PASS›: X", Meaning(Holds.RARELY_PASSWORD, None),
              after=r"PASS(?!=)"),
        Usage("field", "Alone it names a setting, but begins no sentence about one.", "‹pass›: X",
              Meaning(Holds.PASSWORD, None)),
    ),
    "passwords": (
        Usage("statement", "The passwords follow.", "the ‹passwords› are X", _PASSWORD, after=r"\w+ are "),
        Usage("topic", "Otherwise it is a subject, a table or a list.", "hash ‹passwords› with X",
              Meaning(Holds.PERHAPS_PASSWORD, None)),
    ),
    "passwd": (
        Usage("statement", "A command is not followed by \"is\".", "‹passwd› is X", _PASSWORD, after=r"\w+ is "),
        Usage("command", "In a sentence it is a command or a file.", "sudo ‹passwd› X", Meaning(Holds.PASSWORD, None)),
    ),
    "secret": (
        Usage("statement", "It may be one that a person chose.", "the ‹secret› is X", _PASSWORD, after=r"\w+ is "),
        Usage("object", "Other sentences give the name of a stored secret, so only a token counts.",
              "create ‹secret› X", Meaning(Holds.PASSWORD, Holds.TOKEN)),
    ),
    "key": (
        Usage("database", "A uuid identifies a row.", "primary ‹key› is 5d1c2a7e-0b3f-X", _NOTHING, "(?i:primary) ",
              r"\w+ (?:is )?\w{8}-\w{4}-"),
        Usage("possession", "People hand over a credential with these words.", "use this ‹key› X",
              Meaning(Holds.KEY, Holds.KEY), r"(?i:\b(?:my|our|(?:use|try|with) this|here(?:'s| is) the)) "),
        Usage("loose noun", "Most words that stand before it do not make it a credential.", "the billing ‹key› X",
              Meaning(Holds.PERHAPS_KEY, Holds.PERHAPS_KEY),
              rf"(?<!\w)(?!(?i:secret|{'|'.join(sorted(SECRET_KEYS))}) )[A-Za-z]+ "),
        Usage("field", "Alone it names a field of any map.", "‹key›: X", Meaning(Holds.PERHAPS_KEY, None),
              r"(?<![A-Za-z\x80-\xff] )(?<![\x80-\xff])", r"\w+\b(?! )"),
    ),
    **dict.fromkeys(("auth", "authentication", "salt"), (
        Usage("topic", "A sentence with it is about the subject.", "‹auth› X", Meaning(Holds.TOKEN, None)),
    )),
    **dict.fromkeys(("authorization", "bearer"), (
        Usage("header", "Headers have rules of their own.", "‹Bearer› X", Meaning(Holds.TOKEN, None)),
    )),
    "keys": (),
    "token": (),
    "code": (),
}

# For any name.
OTHER_THINGS = (
    Usage("annotation", "Helm puts the hash of a secret under it.", "checksum/‹secret›: X", _NOTHING, "checksum/"),
    Usage("ARN", "The secret's name follows.", "arn:aws:sm:eu:123456789012:‹secret›:X", _NOTHING, r":\d{12}:"),
    Usage("resource", "It is the type of a resource, whose name follows.", 'data "‹aws_secret›" "X"', _NOTHING,
          r'(?:resource|data) "'),
    Usage("type", "It ends a qualified name.", "AWS::AppSync::‹ApiKey›: X", _NOTHING, r"[A-Za-z]::"),
    Usage("file", "A line number follows it.", "src/auth/‹password›:12:X", _NOTHING, "/", r"[\w-]+:\d"),
    Usage("lookup", "Its argument is the name of a secret.", '.‹getSecret›("X")', _NOTHING,
          after=r"(?i:_?(?:access|delete|fetch|find|get|load|lookup|read|require|resolve))\w*\("),
)
# fmt: on


def usage_of(text: str, name: Span) -> Usage | None:
    start, end = name
    may_be_other = text.endswith(("/", ":", 'resource "', 'data "'), 0, start) or text.startswith("(", end)
    for usage in (*(OTHER_THINGS if may_be_other else ()), *USAGES.get(text[start:end].lower(), ())):
        if regex(usage.after).match(text, start) and regex(rf"{usage.before}\Z").search(
            text, max(start - 80, 0), start
        ):
            return usage
    return None


def meaning_of(text: str, name: Span) -> Meaning:
    label, qualifier = text[name[0] : name[1]], ""
    if label.lower() in USAGES and text.endswith(" ", 0, name[0]):
        previous = regex(rf"{_A_WORD}\Z").search(text, max(name[0] - 16, 0), name[0])
        qualifier = previous[0] if previous else ""
    elif label == "key" and (setting := regex(_DOTTED).search(text, max(name[0] - 24, 0), name[1] + 4)):
        return Meaning(holds(setting[0]), None)
    if not (held := holds(qualifier + label)):
        return _NOTHING  # as in "cache key" and "second pass"
    if usage := usage_of(text, name):
        return usage.meaning
    # A name in code that only perhaps holds a secret is not how a sentence would speak of one.
    return Meaning(held, held if held < Holds.PERHAPS_PASSWORD or label.lower() in USAGES else None)
