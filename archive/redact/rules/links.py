"""The value that a name is given, in whatever syntax."""

import re

from archive.redact.engine.rule import any_of, regex
from archive.redact.judging.values import Place, is_secret
from archive.redact.rules.names import Holds
from archive.redact.rules.prose import in_prose
from archive.redact.rules.spans import LINE_END, NEXT_LINE, QUOTE, Span, bare_value, element_value, quoted_value

_CLOSE = rf"{QUOTE}?\]?(?:\*\*)?"  # of the name: a quote, an index, Markdown's bold
_STRING = rf"(?=[a-zA-Z@]?{QUOTE})"

# What may stand between a name and its value. The first that fits is taken.
_LINKS = {
    # name: NAME, value: …
    "pair": rf"{QUOTE}?,?(?: ?{QUOTE}[Tt]ype{QUOTE}: ?{QUOTE}\w+{QUOTE},)?"
    rf"(?:(?:{NEXT_LINE}(?:sync|type|secure|masked|sensitive): \w+)?{NEXT_LINE}|[ \t]*)"
    rf"{QUOTE}?(?:ParameterValue|[Vv]alue|content(?==)){QUOTE}? ?[:=] ?",
    # --name NAME --value …
    "option": rf"{QUOTE}? --value[ =]",
    # variable "NAME" { default = "…" }
    "default": rf'" \{{[^{{}}]{{0,160}}?\bdefault *= *{_STRING}',
    # NAME: str = "…"
    "typed": rf"(?:\??: ?[\w\[\]<>&'|?. ]{{3,24}}?(?: get\(\))?| string|\[\d*\]| \{{ get;[^{{}}]{{0,16}}\}})"
    rf" ?= ?(?:Field\((?:default=)?)?{_STRING}",
    # The value is on the next line.
    "below": rf"{_CLOSE} ?"
    + any_of(
        rf":(?: [>|][+-]?)?{NEXT_LINE}(?:- )?(?=[^\s\0]{{1,8192}}(?<!:){LINE_END})",
        rf'(?<=")(?:{NEXT_LINE}){{2}}(?=[^\s\0]{{1,200}}{LINE_END})',  # a part of a form
        rf"= ?[(\\]?{NEXT_LINE}{_STRING}",
    ),
    # env.NAME || "…"
    "fallback": rf"{QUOTE}?[\])]? ?(?:\|\||\?\?|\?:|or) ?{_STRING}",
    "compared": rf"{_CLOSE} ?[=!]==? ?{_STRING}",
    "equals": r"=(?![=> ]|\[[\"'])|:-",
    "assigned": rf"{_CLOSE}[ \t]*(?::?:=|=>|\?=|<-|:(?!:)|=(?!=))(?:\*\*)?[ \t]*(?:!!str )?"
    rf"(?:\[(?:{NEXT_LINE})?{_STRING})?",
    # getenv("NAME", "…"), setNAME("…"), find("NAME").fill("…")
    "argument": any_of(
        rf"{QUOTE}, *(?:default ?= ?)?", r"\(", rf"{QUOTE}\)(?: \{{ |\.(?:fill|type|send_keys|sendKeys)\()"
    )
    + _STRING,
    "element": any_of(
        r'"?(?: \w+="[^"\n]{0,200}")?>',
        rf":?</(?:key|t[dh]|dt)>(?:{NEXT_LINE})?<(?:string|td|dd)>",
        rf'"[^<>\n]{{0,40}}>(?:{NEXT_LINE})?<value>',
    )
    + r"\s{0,80}(?:<!\[CDATA\[)?(?=[^<>\0]{1,8192}+>?</)",
    # An option, a row of a table, or just the next word.
    "column": rf"{_CLOSE}(?:[ \t]*(?:\||\.{{4,}}|->)[ \t]*| - |,(?=[^\s,\0]++{LINE_END})|[ \t]+)",
}
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())

# After these, a name and a value with only space between them are a setting.
_SETS = any_of(
    r"(?<![^\s\"'\0])(?:--?|(?:ENV|ARG|SetEnv|#define|setx?|setenv|set -[gxU]+|config(?:ure)? set) [\w./:@-]*)\Z",
    r"login \S+\s+(?:\d+\t\s*|[+-] *)?\Z",  # .netrc
)
_LOOKS_UP = r"(?i)_?(?:access|delete|fetch|find|get|load|lookup|read|require|resolve)"  # by a name
_WORD = r"[A-Z]?[a-z]+|[A-Z]+"
_PAIRS = r"(?i)(?:auth|creds|credentials)\Z"  # names of a user and a password together


def linked_value(text: str, name: Span, held: Holds) -> Span | None:
    if not (link := regex(_LINK).match(text, name[1])):
        return None
    label, before = text[name[0] : name[1]], text[max(name[0] - 60, 0) : name[0]]
    if _is_no_link(link, label, before):
        return None
    in_query = link[0] == "=" and before.endswith(("?", "&"))
    quoted = (element_value if link.lastgroup == "element" else quoted_value)(text, link.end())
    if not (span := quoted or bare_value(text, link.end(), in_query=in_query)):
        return None
    if in_query and label == "key":
        held = Holds.TOKEN
    elif label == "PWD" and before.endswith(";"):  # in a connection string, not the shell's
        held = Holds.PASSWORD
    elif link.lastgroup == "column" and not before.endswith("-"):
        held = in_prose(text, name, held)
    place = Place.BARE if in_query else _place(link, label, before, span, quoted=quoted is not None)
    if is_secret(text[span[0] : span[1]], held, place):
        return span
    user = regex(r"[\w.@-]{2,60}[:/]").match(text, *span) if regex(_PAIRS).search(label) else None
    return (
        (user.end(), span[1]) if user and is_secret(text[user.end() : span[1]], Holds.PASSWORD, Place.PROSE) else None
    )


def _is_no_link(link: re.Match[str], label: str, before: str) -> bool:
    if link.lastgroup == "argument" and link[0][1:2] == ",":  # it may be the next in a list of names
        is_pair = regex(rf"\[{QUOTE}\Z").search(before) and regex(r"[^\s,]+\]").match(link.string, link.end())
        is_variable = label.isupper() or label.islower()
        return not ((is_pair and is_variable) or regex(rf'(?:\(\s*{QUOTE}[\w.#\[=]*|--|"String", ")\Z').search(before))
    if link[0] == "(":
        return bool(regex(_LOOKS_UP).match(label))
    in_arn = label == "secret" and before.endswith(":")
    is_file = before.endswith("/") and link.string[link.end() : link.end() + 1].isdigit()
    is_type = regex(r"[A-Za-z]::\Z").search(before) is not None
    return is_type or (link[0] == ":" and (in_arn or is_file))


def _place(link: re.Match[str], label: str, before: str, span: Span, *, quoted: bool) -> Place:
    how, value = link.lastgroup, link.string[span[0] : span[1]]
    if label == "secret" and before.endswith("--") and regex(r"[a-z]+[_-][a-z]+").fullmatch(value):
        return Place.CODE  # containers mount a secret by its name
    if how == "column":
        is_setting = label in ("requirepass", "masterauth") or regex(_SETS).search(before)
        if not is_setting or (regex(_WORD).fullmatch(value) and not quoted):
            return Place.PROSE
    if how in ("argument", "below", "compared"):
        return Place.PROSE
    if quoted:
        return Place.QUOTED
    is_variable = how == "equals" and (label.isupper() or before.endswith(("--", ";")))
    is_json_number = value.isdigit() and link[0][0] in '"\0'
    if how in ("column", "pair", "option") or is_variable or is_json_number:
        return Place.BARE
    return (
        Place.SETTING
        if link[0].rstrip(" ") == ":" != link[0] and regex(LINE_END).match(link.string, span[1])
        else Place.CODE
    )
