"""The value that a name is given, in whatever syntax, and what else could stand in its place."""

import re

from archive.redact.engine.rule import Finding, Rows, any_of, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.shapes import is_passphrase, is_words
from archive.redact.judging.values import judged
from archive.redact.rules.lists import listed_under
from archive.redact.rules.names import names_an_action
from archive.redact.rules.spans import (
    LINE_END,
    NEXT_LINE,
    QUOTE,
    Span,
    bare_value,
    closes_string,
    element_value,
    grouped_value,
    quoted_value,
)
from archive.redact.rules.surroundings import place_of_words

_CLOSE = rf"{QUOTE}?\]?(?:\*\*)?"  # of the name: a quote, an index, Markdown's bold
_STRING = rf"(?=[a-zA-Z@]?{QUOTE})"

# What may stand between a name and its value. The first that fits is taken.
_LINKS = {
    # --name NAME --value …
    "option": rf"{QUOTE}? --value[ =]",
    # variable "NAME" { default = "…" }
    "default": rf'" \{{[^{{}}]{{0,160}}?\bdefault *= *{_STRING}',
    # NAME: str = "…"
    "typed": rf"(?:\??: ?[\w\[\]<>&'|?. ]{{3,24}}?(?: get\(\))?| string|\[\d*\]| \{{ get;[^{{}}]{{0,16}}\}})"
    rf" ?= ?(?:Field\((?:default=)?)?{_STRING}",
    # The value is on a later line.
    "below": rf"{_CLOSE} ?"
    + any_of(
        rf":(?: [>|][+-]?)?(?:{NEXT_LINE}){{1,3}}(?=[^\s\0]{{1,8192}}(?<!:){LINE_END})",
        rf'(?<=")(?:{NEXT_LINE}){{2}}(?=[^\s\0]{{1,200}}{LINE_END})',  # a part of a form
        rf"= ?[(\\]?{NEXT_LINE}{_STRING}",
    ),
    # env.NAME || "…"
    "fallback": rf"{QUOTE}?[\])]? ?(?:\|\||\?\?|\?:|or) ?{_STRING}",
    "compared": rf"{_CLOSE}\)?(?: ?[=!]==? ?|\.[Ee]quals\(| eq ){_STRING}",
    "equals": r"=(?![=> ]|\[[\"'])|:-",
    "assigned": rf"{_CLOSE}[ \t]*(?:(?::{{1,3}}|[?.+]|\?\?|\|\|)=|=>|<-|:(?!:)|=(?!=))(?:\*\*)?[ \t]*(?:!!str |&\w+ )?"
    rf"(?:\[{_STRING})?",
    # getenv("NAME", "…"), setNAME("…"), find("NAME").fill("…")
    "argument": any_of(
        rf"(?:{QUOTE} ?|(?<=[A-Z])), *(?:default ?= ?)?", r"\(", rf"{QUOTE}\)(?: \{{ |\.(?:fill|type|send_?[kK]eys)\()"
    )
    + _STRING,
    "element": any_of(r'"?(?: \w+="[^"\n]{0,200}")?>', rf":?</(?:key|t[dh]|dt)>(?:{NEXT_LINE})?<(?:string|td|dd)>")
    + rf"(?:{NEXT_LINE}| *)(?:<!\[CDATA\[)?(?=[^<>\0]{{1,8192}}+>?</)",
    # An option, a row of a table, or just the next word.
    "column": rf"{_CLOSE}(?:[ \t]*(?:\||\.{{4,}}|->)[ \t]*| - |,(?=[^\s,\0]++{LINE_END})|[ \t]+)",
}
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())

# After these, a name and a value with only space between them are a setting.
_SETS = any_of(
    r"(?:(?<![^\s\"'\0])--?|\b(?:ENV|ARG|SET|SetEnv|define|setx?|setenv|set -[gxU]+|config(?:ure)? set) [\w./:@-]*)\Z",
    r"login \S+\s+(?:\d+\t\s*|[+-] *)?\Z",  # .netrc
)
_LOOKS_UP = r"(?i)_?(?:access|delete|fetch|find|get|load|lookup|read|require|resolve)"  # by a name
_WORD = r"[A-Z]?[a-z]+|[A-Z]+"
_PAIRS = r"(?i)(?:auth|creds|credentials|userpwd)\Z"  # names of a user and a password together


def linked_value(text: str, name: Span, held: Holds, spoken: Holds | None) -> Finding | Rows | None:
    """`spoken` is what the name means where it is a word of a sentence."""
    label = text[name[0] : name[1]]
    if rows := listed_under(text, name, held):
        return rows
    if not (link := regex(_LINK).match(text, name[1])):
        return None
    how, before = link.lastgroup, text[max(name[0] - 60, 0) : name[0]]
    if _is_no_link(link, label, before) or closes_string(text, link.end()):
        return None
    in_query = link[0] == "=" and before.endswith(("?", "&"))
    quoted = (element_value if how == "element" else quoted_value)(text, link.end())
    if not (span := quoted or grouped_value(text, link.end()) or bare_value(text, link.end(), in_query=in_query)):
        return None
    value = text[span[0] : span[1]]
    place = Place.LITERAL if in_query else _place(link, label, before, value, quoted=quoted is not None)
    if how == "column" and place is Place.DOUBTFUL and "|" not in link[0]:
        if not spoken:
            return None
        held = spoken
        if is_words(value) and not regex(r"[-._ ]").search(value) and link[0] == " ":  # any long word may follow
            return None
    elif held is Holds.PERHAPS_KEY and _is_a_credential(link, label, in_query=in_query, quoted=quoted is not None):
        held = Holds.KEY
    elif label == "PWD" and value[:1] == "/":  # the shell's working directory
        return None
    if held is Holds.PERHAPS_PASSWORD and is_words(value) and not (quoted and is_passphrase(value)):
        return None
    if held is Holds.PASSWORD and how not in ("column", "option") and is_words(value):
        if not (settled := place_of_words(text, name, span, place)):
            return None
        place = settled
    if finding := judged(text, span, held, place):
        return finding
    user = regex(r"[\w.@-]{2,60}[:/]").match(text, *span) if how != "column" and regex(_PAIRS).search(label) else None
    return judged(text, (user.end(), span[1]), Holds.PASSWORD, Place.DOUBTFUL) if user else None


def _is_no_link(link: re.Match[str], label: str, before: str) -> bool:
    if link.lastgroup == "argument" and "," in link[0]:  # it may be the next in a list of names
        is_pair = regex(rf"\[{QUOTE}\Z").search(before) and regex(r"[^\s,]+\]").match(link.string, link.end())
        is_first = regex(rf'(?:\(\s*{QUOTE}[\w.#\[=]*|--|"String", "|[(,] ?)\Z').search(before)
        return not (is_first or (is_pair and (label.isupper() or label.islower())))
    if link[0] == "(":
        return bool(regex(_LOOKS_UP).match(label))
    if before.endswith("::") and before[-3:-2].isalpha():  # a type
        return True
    is_file = before.endswith("/") and link.string[link.end() : link.end() + 1].isdigit()
    return link[0] == ":" and is_file


def _is_a_credential(link: re.Match[str], label: str, *, in_query: bool, quoted: bool) -> bool:
    """Whether "key" alone is one here. As a field of JSON or an attribute, it usually identifies something."""
    is_variable = "=" in link[0] and (label != "key" or (quoted and " " in link[0]))
    return label.lower() == "key" and (in_query or is_variable)


def _place(link: re.Match[str], label: str, before: str, value: str, *, quoted: bool) -> Place:
    how = link.lastgroup
    if how in ("argument", "below", "compared") or (names_an_action(label) and not label.isupper()):
        return Place.DOUBTFUL
    if label == "secret" and before.endswith("--") and regex(r"[a-z]+[_-][a-z]+").fullmatch(value):
        return Place.DOUBTFUL  # containers mount a secret by its name
    if how == "column":
        is_setting = label in ("requirepass", "masterauth") or regex(_SETS).search(before)
        return Place.LITERAL if is_setting and (quoted or not regex(_WORD).fullmatch(value)) else Place.DOUBTFUL
    if quoted or how == "option":
        return Place.LITERAL
    is_variable = how == "equals" and (label.isupper() or before.endswith(("--", ";")))
    is_json_number = value.isdigit() and link[0][0] in '"\0'
    return Place.LITERAL if is_variable or is_json_number else Place.CODE
