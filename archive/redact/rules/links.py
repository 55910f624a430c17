"""The value that a name is given, in whatever syntax, and what else could stand in its place."""

import re

from archive.redact.engine.rule import PASSWORD, Finding, any_of, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.randomness import looks_random
from archive.redact.judging.shapes import is_passphrase, is_words
from archive.redact.judging.values import judged
from archive.redact.rules.names import names_an_action
from archive.redact.rules.spans import (
    BREAK,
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
    # A program asks, and shows a hint or a default: NAME (hint) [default]: …
    "prompt": r"(?: ?\([^()\n\0]{1,60}\))? \[[^\[\]\n\0]{0,60}\]: (?=[^\s\0]++[ \t]*" + LINE_END + ")",
    "equals": r"=(?![=> ]|\[[\"'])|:-",
    "assigned": rf"{_CLOSE}[ \t]*(?:(?::{{1,3}}|[?.+]|\?\?|\|\|)=|=>|<-|:(?!:)|=(?!=))(?:\*\*)?[ \t]*(?:!!str |&\w+ )?"
    rf"(?:\[{_STRING})?",
    # getenv("NAME", "…"), setNAME("…"), find("NAME").fill("…")
    "argument": any_of(
        rf"(?:{QUOTE} ?|(?<=[A-Z])), *(?:default ?= ?)?",
        r"\(",
        rf"[\"']?\]?{QUOTE}\)(?: \{{ |\.(?:fill|type|send_?[kK]eys)\()",
    )
    + _STRING,
    "element": any_of(r'"?(?: \w+="[^"\n]{0,200}")?>', rf":?</(?:key|t[dh]|dt)>(?:{NEXT_LINE})?<(?:string|td|dd)>")
    + rf"(?:{NEXT_LINE}| *)(?:<!\[CDATA\[)?(?=(?:[^<>\0]{{1,8192}}+(?:{BREAK})?+){{1,3}}+>?</)",
    # https://host/token/…
    "route": r"/(?=[\w=-]{24,}+(?![.\w+]))",
    # An option, a row of a table, or just the next word.
    "column": rf"{_CLOSE}(?:[ \t]*(?:\||\.{{4,}}|->)[ \t]*| - |,(?=[^\s,\0]++{LINE_END})|[ \t]+)",
}
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())

# After these, a name and a value with only space between them are a setting.
_SETS = any_of(
    r"(?:(?<![^\s\"'\0])--?|\b(?:ENV|ARG|SET|SetEnv|define|setx?|setenv|set -[gxU]+|config(?:ure)? set) [\w./:@-]*)\Z",
    r"login \S+\s+(?:\d+\t\s*|[+-] *)?\Z",  # .netrc
)
_DIRECTIVES = ("requirepass", "masterauth", "auth_pass", "bindpw", "rootpw")
_WORD = r"[A-Z]?[a-z]+|[A-Z]+"
_PAIRS = r"(?i)(?:auth|creds|credentials|userpwd)\Z"  # names of a user and a password together


def linked_value(text: str, name: Span, held: Holds, spoken: Holds | None) -> Finding | None:
    """`spoken` is what the name means if only space stands between it and the value, as in a sentence."""
    if not (link := regex(_LINK).match(text, name[1])):
        return None
    how, label, before = link.lastgroup, text[name[0] : name[1]], text[max(name[0] - 60, 0) : name[0]]
    if (how == "argument" and _is_list_of_names(link, label, before)) or closes_string(text, link.end()):
        return None
    in_query = link[0] == "=" and before.endswith(("?", "&"))
    quoted = (element_value if how == "element" else quoted_value)(text, link.end())
    if not (span := quoted or grouped_value(text, link.end()) or bare_value(text, link.end(), in_query=in_query)):
        return None
    value = text[span[0] : span[1]]
    if how == "route":
        segment = regex(r"[\w=-]+").match(text, link.end())
        is_path = before[-1:] == "/" and not (len(label) > 12 and looks_random(label))  # base64 has slashes too
        return judged(text, segment.span(), Holds.PERHAPS_KEY, Place.DOUBTFUL) if segment and is_path else None
    if label == "PWD" and value[0] == "/":  # the shell's working directory
        return None
    place = Place.LITERAL if in_query else _place(link, label, before, value, quoted=quoted is not None)
    if how == "column" and place is Place.DOUBTFUL and "|" not in link[0]:
        # Any long word may be the next one in a sentence.
        return judged(text, span, spoken, place) if spoken and not (value.isalpha() and is_words(value)) else None
    if held is Holds.PERHAPS_KEY and _is_a_credential(link, label, in_query=in_query, quoted=quoted is not None):
        held = Holds.KEY
    if " " in value and (inner := _token_inside(text, span)):
        return inner
    if held.kind == PASSWORD and how not in ("column", "option") and is_words(value):
        is_likely = held is Holds.PASSWORD or (place is Place.LITERAL and is_passphrase(value))
        settled = place_of_words(text, name, span, place) if is_likely else None
        return judged(text, span, held, settled) if settled else None
    return judged(text, span, held, place) or _after_user(text, label, span)


def _token_inside(text: str, span: Span) -> Finding | None:
    """A token after other words in one value, as in "Basic X" or "account-7 X"."""
    token = regex(r" ([\w+/=.~-]{20,})\W?\Z").search(text, *span)
    return judged(text, token.span(1), Holds.TOKEN, Place.DOUBTFUL) if token else None


def _after_user(text: str, label: str, span: Span) -> Finding | None:
    """The password in a value such as that of BASIC_AUTH=jo:X."""
    user = regex(_PAIRS).search(label) and regex(r"[\w.@-]{2,60}[:/]").match(text, *span)
    return judged(text, (user.end(), span[1]), Holds.PASSWORD, Place.DOUBTFUL) if user else None


def _is_list_of_names(link: re.Match[str], label: str, before: str) -> bool:
    """After a comma, the value follows only a first argument, an option, or the first of a pair."""
    is_pair = regex(rf"\[{QUOTE}\Z").search(before) and regex(r"[^\s,]+\]").match(link.string, link.end())
    is_first = regex(rf'(?:\(\s*{QUOTE}[\w.#\[=]*|--|"String", "|[(,] ?)\Z').search(before)
    return "," in link[0] and not (is_first or (is_pair and (label.isupper() or label.islower())))


def _is_a_credential(link: re.Match[str], label: str, *, in_query: bool, quoted: bool) -> bool:
    """Whether "key" alone is one here. As a field of JSON or an attribute, it usually identifies something."""
    is_variable = "=" in link[0] and (label != "key" or (quoted and " " in link[0]))
    return label.lower() == "key" and (in_query or is_variable)


def _place(link: re.Match[str], label: str, before: str, value: str, *, quoted: bool) -> Place:
    how = link.lastgroup
    if how in ("argument", "below", "compared", "prompt") or (names_an_action(label) and not label.isupper()):
        return Place.DOUBTFUL
    if label == "secret" and before.endswith("--") and regex(r"[a-z]+[_-][a-z]+").fullmatch(value):
        return Place.DOUBTFUL  # containers mount a secret by its name
    if how == "column":
        is_setting = label in _DIRECTIVES or regex(_SETS).search(before)
        return Place.LITERAL if is_setting and (quoted or not regex(_WORD).fullmatch(value)) else Place.DOUBTFUL
    if quoted or how == "option":
        return Place.LITERAL
    is_variable = how == "equals" and (label.isupper() or before.endswith(("--", ";")))
    is_json_number = value.isdigit() and link[0][0] in '"\0'
    return Place.LITERAL if is_variable or is_json_number else Place.CODE
