"""Whether mere words under a name such as "password" are a password, or a label, a message or a variable.

The words cannot tell, in any language. The name and the entries around it often can.
"""

from archive.redact.engine.rule import any_of, regex
from archive.redact.judging.places import Place
from archive.redact.judging.randomness import randomness
from archive.redact.rules.names import names_an_action
from archive.redact.rules.spans import GUTTER, LINE_END, Span, line_start

_REACH = 200
_NEXT_RECORD = "}\n{\0"  # what another message holds says nothing about this one
_MESSAGE = r"[\w\]\"'\0] ?(?::|=>?) ?[\"'\0]?(?:[A-Za-z][a-z']*+[,:]? [a-z]{2,} ?[a-z]|[A-Za-z ]{0,30}[\xc3-\xef])"
_CONNECTION = any_of(
    r"(?i:port)\W{1,5}\d{2,5}\b",
    r"(?i:host|server)\w*\W{1,5}(?:localhost|db\b|[a-z\d][\w-]*\.[a-z\d]+[\w.-]*[\"'\s\0,])",
    r"(?i:user(?:name)?|login|email)\W{1,5}(?:(?:root|admin|postgres|sa)\b|[\w.]+@)",
)


def place_of_words(text: str, name: Span, value: Span, place: Place) -> Place | None:
    """The place of such a value, given the one that its syntax suggests. None if it is surely no secret."""
    label, words = text[name[0] : name[1]], text[value[0] : value[1]]
    link, lead = text[name[1] : value[0]], text[line_start(text, name[0]) : name[0]]
    before = text[max(name[0] - _REACH, 0) : name[0]].rpartition(_NEXT_RECORD)[2]
    after = text[value[1] : value[1] + _REACH].partition(_NEXT_RECORD)[0]
    around = f"{before}\n{after}"
    is_variable = (
        place is Place.LITERAL and link in ("=", '="', "='") and (label.isupper() or lead.endswith(("--", ";")))
    )
    if is_variable and words.isascii() and words.islower():
        return place
    if names_an_action(label) or len(regex(_MESSAGE).findall(around)) > 1:
        return None
    if is_variable:  # or an entry of an INI file of translations, whose values have quotes
        return place if link == "=" or (words.isascii() and " " not in words) else Place.DOUBTFUL
    is_property = link == "=" and regex(rf"{GUTTER}(?<![ \t]{{2}})[\w.]*").fullmatch(lead)
    is_setting = (is_property or link.startswith(": ")) and regex(LINE_END).match(text, value[1])
    if place is Place.CODE and not is_setting:
        return None if regex(r"[\w.]+").fullmatch(words) else Place.DOUBTFUL
    if label.lower().endswith("secret") or not words.isascii() or " " in words:
        return Place.DOUBTFUL
    if regex(_CONNECTION).search(around) and not regex(r"[._]").search(words):
        return Place.LITERAL
    # A label has one capital at its start, and a variable has no quotes.
    if words.islower():
        is_literal = place is Place.LITERAL or label.isupper() or is_property or randomness(words) > 4
    else:
        is_literal = place is Place.LITERAL and words.isalpha() and not (words.istitle() or words.isupper())
    return Place.LITERAL if is_literal else Place.DOUBTFUL
