"""Secrets that a person, or a program that talks like one, names in a sentence, in any language of the table."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from operator import attrgetter

from archive.redact.engine.rule import PASSWORD, Finding, Rule, Trigger, any_of, as_bytes, as_text, regex
from archive.redact.judging.languages import LANGUAGES, Language, spellings
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.randomness import is_clearly_random, looks_random, words
from archive.redact.judging.shapes import can_only_be_password, is_hash, is_words
from archive.redact.judging.values import judged
from archive.redact.judging.vocabulary import ABOUT
from archive.redact.rules.prefilters import has_candidate
from archive.redact.rules.spans import GUTTER, NEXT_LINE, Span, bare_value, grouped_value, line_start, quoted_value

_UNSPACED = "\xe3"  # Chinese, Japanese and Korean characters begin with this byte or a greater one
_EDGE = r"(?<![a-z])(?<![\xc3-\xd1][\x80-\xbf])"
_MOST_WORDS = 10  # between the noun and the secret

# Chinese, Japanese and Korean put no space around a secret, so their characters end a word.
_CHARACTER = r"(?:[!-~]|[\xc3-\xdf][\x80-\xbf])"
_UNUSUAL = r"\d|[A-Za-z][!@#$%^&*+]|[a-z][A-Z]|[a-z][-._][A-Za-z]+[-._][A-Za-z]"
_CANDIDATE = (
    r"(?<![^\s\0\x80-\xbf:\"'`(*=>])(?:[a-z]{2,12}:(?!/))?(?![\"'`(*:=)\]}>])"
    rf"(?={_CHARACTER}{{0,64}}?(?:{_UNUSUAL})|[A-Za-z]{{14}}|(?<= is )[a-z]{{8}}"
    r"|(?:[a-z]{4} ){3}[a-z]{4}|(?<=[\"'`])[a-z]+ [a-z]+ )"
    rf"({_CHARACTER}{{3,8192}})"
)
_SENTENCE = r"(?:[^\r\n\0\x02.;]|[.;](?=[^\s\0])){0,300}+"
_ALONE_BELOW = (
    rf"\.?(?:{NEXT_LINE}(?:```\w*)?){{1,4}}+[`*]*(?!\w+=[^=\s])(?=[^\s\0]++[ \t]*(?![^\r\n\0\"])|[a-z]{{4}} )"
)
_NOT_PROSE = r"[\"'][,}\]]|[{}\[\]]|[=<|](?![\s>\"'`*]*\Z)|passw|token\W*\Z"  # or another name, which has its own turn
_OPENING_QUOTES = tuple(as_text(quote.encode()) for quote in ("「", "『", "«", "« ", "„", '"', "`"))
_TRIMMINGS = (
    rf"(?:[\s'*(,>-]|\b(?:[a-z]+ly|just|still|also|set)\b|{'|'.join(_OPENING_QUOTES)}|\xef\xbc\x88|\xe2\x80\xaf)*\Z"
)

# Between a token and its noun, as in "put X in the settings as the maps key".
_PUT_SOMEWHERE = r"[\"'`*]* (?:in|into|to|on)(?: [\w./'`-]+){1,4} as (?:the|my|our|an?)(?: [\w-]+){0,2} "

# After "the password hash" or "the key id", the sentence is about something else.
_OTHER_MATTERS = {word for word in ABOUT if not word.endswith("ed")} - {"at", "reset", "last", "input", "field"}


@cache
def pattern_of(field: str, languages: tuple[Language, ...] = LANGUAGES) -> str:
    """A pattern for any word of this field of the table. Scripts without spaces have no edges of words."""
    listed = spellings(map(attrgetter(field), languages))
    spaced = [re.escape(word) for word in listed if word[0] < _UNSPACED]
    unspaced = [word for word in listed if word[0] >= _UNSPACED]
    return f"(?i:{'|'.join([_EDGE + any_of(*spaced or ['(?!)']), *unspaced])})"


def _ends_with(pattern: str, text: str) -> bool:
    return bool(regex(rf"{pattern}\Z").search(text, max(len(text) - 24, 0)))


def _says_it_changed(lead: str, sentence: str) -> bool:
    return _ends_with(pattern_of("becomes"), lead) and any(
        _ends_with(pattern_of("becomes", (language,)), lead)
        and regex(pattern_of("changes", (language,))).search(sentence)
        for language in LANGUAGES
    )


def said_after(text: str, noun: Span, held: Holds) -> Finding | None:
    """Finds a secret after its noun, as in "the password for staging is X"."""
    at = noun[1]
    if held is Holds.PERHAPS_KEY and _is_harmless_key(text, noun):
        return None
    if not (sentence := regex(_SENTENCE).match(text, at)):
        return None
    candidates = [word.start(1) for word in regex(_CANDIDATE).finditer(text, at, sentence.end() + 1)]
    if below := regex(_ALONE_BELOW).match(text, sentence.end()):
        candidates.append(below.end())
    for start in candidates:
        gap = text[at : min(start, sentence.end())]
        if gap.count(" ") > _MOST_WORDS + 1 or regex(_NOT_PROSE).search(gap) or _is_about_something_else(gap):
            break
        if (span := _word_at(text, start)) and (finding := _announced(text, noun, gap, span, held)):
            return finding
    return _in_next_sentence(text, at, sentence.end()) if held is Holds.PASSWORD else None


def _in_next_sentence(text: str, at: int, end: int) -> Finding | None:
    """Finds a password in a short remark that follows, as in "The password has expired. Try X"."""
    remark = regex(rf"\. (?:[^\s\0]{{1,8}} )?{pattern_of('links')}:? [\"'`]?(?=[!-~])").match(text, end)
    if not remark or regex(_NOT_PROSE).search(text, at, end) or not (span := _word_at(text, remark.end())):
        return None
    return judged(text, span, Holds.RARELY_PASSWORD, Place.DOUBTFUL)


def said_next(text: str, first: Finding | None, held: Holds) -> Iterator[Finding | None]:
    """Finds the further secrets of a sentence, as in "the password is X for staging and Y for production"."""
    if not first or not (sentence := regex(_SENTENCE).match(text, first.end)):
        return
    at = first.end
    for word in regex(_CANDIDATE).finditer(text, at + 1, sentence.end() + 1):
        gap, span = text[at : word.start(1)], _word_at(text, word.start(1))
        if gap.count(" ") > _MOST_WORDS or regex(_NOT_PROSE).search(gap):
            return
        if span and _continues(gap) and _is_unmistakable(text[span[0] : span[1]], held):
            at = span[1]
            yield judged(text, span, held, Place.DOUBTFUL)


def _continues(gap: str) -> bool:
    """Whether a word such as "and" leads to another secret, and not to a user, a machine or an id."""
    lead = regex(_TRIMMINGS).sub("", gap)
    if not lead.strip("\"'`*"):
        return "," in gap
    if not (joined := regex(rf".*{pattern_of('ands')}(?: |(?<![a-z])|\Z)(.*)").match(lead)):
        return False
    rest = joined[1]
    if regex(rf"{pattern_of('accounts')}|{pattern_of('harmless')}").search(rest):
        return False
    is_linked = rest.endswith(":") or _ends_with(pattern_of("links"), rest)
    return not rest or (is_linked and _OTHER_MATTERS.isdisjoint(words(rest)))


def _is_about_something_else(gap: str) -> bool:
    following = regex(r"s? ([a-z]+)[ :]").match(gap.lower())
    return bool(following and following[1] in _OTHER_MATTERS) or bool(regex(pattern_of("harmless")).search(gap))


def _word_at(text: str, start: int) -> Span | None:
    if span := (text[start - 1] in "\"'`" and quoted_value(text, start - 1)) or grouped_value(text, start):
        return span
    closing = r"\*" if text[start - 1] == "*" else r"\*\*(?![A-Za-z\d])"  # of emphasis in Markdown
    word = regex(rf"(?:(?!{closing}){_CHARACTER})+").match(text, start)
    span = word and bare_value(word[0], 0)
    return (start + span[0], start + span[1]) if span else None


def _announced(text: str, noun: Span, gap: str, span: Span, held: Holds) -> Finding | None:
    """After a word such as "is", the value need only look like a secret. Elsewhere it must be unmistakable."""
    value, lead = text[span[0] : span[1]], regex(_TRIMMINGS).sub("", gap)
    # English is also the language of code and logs, which mention hashes and names next to any word.
    is_english = text[max(noun[0] - 8, 0) : span[0]].isascii()
    is_replaced = lead == " from" and text.startswith(" to ", span[1])
    if _names_another_field(lead):
        return None
    if _is_linked(text, noun, gap, lead, span[0]) or (not is_english and gap.endswith(_OPENING_QUOTES)):
        words_between = gap.count(" ")
        if value.isdigit() and words_between > 5:
            return None
        if is_words(value) and (words_between > 8 or not _is_stated(value, gap)):
            return None
    elif (
        text.startswith(":", span[1])
        or (_ends_with(pattern_of("owners"), lead) and not is_replaced)
        or not (
            _is_unmistakable(value, held) if is_english else _is_unmistakable(value, Holds.PASSWORD) or is_hash(value)
        )
    ):
        return None
    if held is Holds.PERHAPS_KEY and (lead or not is_english):
        held = Holds.KEY
    return judged(text, span, held, Place.DOUBTFUL)


def _names_another_field(lead: str) -> bool:
    """Whether the words before a value name something else, as "request_id:" and "with the hash" do."""
    last = regex(r"[\w\"-]*(?= ?[:=]?\Z)").search(lead, max(len(lead) - 40, 0))
    if not last or _ends_with(pattern_of("links"), lead):
        return False
    is_field = lead.endswith((":", "=")) and regex(r'[_"]').search(last[0])
    return bool(is_field) or not _OTHER_MATTERS.isdisjoint(words(last[0])[-1:])


def _is_linked(text: str, noun: Span, gap: str, lead: str, start: int) -> bool:
    if lead.endswith((":", "=")) or _ends_with(pattern_of("links"), lead):
        return True
    if lead not in ("", "'s", "s"):
        is_dash = regex(r"[^ ] {3}\Z").search(gap)  # which decoding turns into a space
        return bool(is_dash) or _says_it_changed(lead, text[max(noun[0] - 60, 0) : start])
    if gap.startswith(","):  # an aside in a sentence, or the next argument of a call
        return bool(regex(r"[a-z] [a-z]+ \Z").search(text, max(noun[0] - 20, 0), noun[0]))
    return noun[1] + len(gap) == start


def _is_stated(value: str, gap: str) -> bool:
    """Whether mere words can be the password here. Other languages have long words, and code has chains of names."""
    return (
        gap.endswith(" is ")
        or not regex(r"[A-Za-z]+|[a-z._]+").fullmatch(value)
        or (not gap.isascii() and not value.isalpha())
    )


def _is_unmistakable(value: str, held: Holds) -> bool:
    if held is Holds.PERHAPS_KEY:
        return False
    if is_hash(value):  # but not that of a commit, nor a uuid
        return len(value) in (32, 48, 64) and looks_random(value)
    return can_only_be_password(value) if held.kind == PASSWORD else is_clearly_random(value)


def _is_harmless_key(text: str, noun: Span) -> bool:
    before = text[max(noun[0] - 32, 0) : noun[0]]
    is_looked_up = text.startswith("key", noun[0]) and _ends_with(pattern_of("owners") + " ", before)
    return is_looked_up or bool(regex(pattern_of("harmless")).search(before))


def said_before(text: str, noun: Span, held: Holds) -> Finding | None:
    """Finds a secret before its noun, as in "use X as the password"."""
    at = noun[0]
    if not at or (text[at - 1] != " " and text[at - 1] < "\x80"):
        return None
    floor = max(at - 200, 0)
    floor = max(line_start(text, at), floor)
    candidates = [word.start(1) for word in regex(_CANDIDATE).finditer(text, floor, at)]
    if not candidates or not (span := _word_at(text[:at], candidates[-1])):
        return None
    lead = regex(GUTTER).match(text, *span) if span[0] == floor else None
    span = (lead.end() if lead else span[0], span[1])
    joins = rf"[\"'`*]* ?{pattern_of('joins')}(?:(?: [\w'-]+){{0,4}} `?|[ \x80-\xff]{{0,24}}(?:API ?)?)"
    if _is_about_something_else(text[noun[1] : noun[1] + 16]):
        return None
    if regex(_PUT_SOMEWHERE).fullmatch(text, span[1], at) and _is_unmistakable(text[span[0] : span[1]], Holds.TOKEN):
        return judged(text, span, held, Place.DOUBTFUL)
    if not regex(joins).fullmatch(text, span[1], at):
        return None
    value, is_direct = text[span[0] : span[1]], not regex(rf"\W* ?{pattern_of('owners')} (?!as )").match(text, span[1])
    is_variable = regex(r"[A-Z\d]+_\w+|[A-Z]{8,}").fullmatch(text, *noun)
    if held is Holds.PASSWORD and (is_direct or is_variable or not regex(r"[a-z\d_.-]+").fullmatch(value)):
        return judged(text, span, held, Place.DOUBTFUL)
    is_likely = _is_unmistakable(value, Holds.TOKEN if held is Holds.PERHAPS_KEY and is_direct else held)
    is_likely = is_likely or (is_direct and held is Holds.TOKEN and is_hash(value) and "-" in value)  # a uuid
    return judged(text, span, held, Place.DOUBTFUL) if is_likely else None


def _beside_noun(held: Holds, text: str, at: int) -> Iterator[Finding | None]:
    if not (noun := regex(_any_noun()).match(text, at)):
        return
    end = noun.end()
    if noun[0][0] < _UNSPACED:  # it may have an ending, and a long one may be the end of a compound
        ending = regex(r"(?:[a-z]|[\xd0\xd1].){0,2}(?![a-z\xd0\xd1])").match(text, end)
        if not ending or not ((len(noun[0]) >= 8 and noun[0][0].isascii()) or regex(_EDGE).match(text, at)):
            return
        end = ending.end()
    yield said_before(text, (at, end), held)
    yield (first := said_after(text, (at, end), held))
    yield from said_next(text, first, held)


@cache
def _any_noun() -> str:
    return any_of(*map(pattern_of, _NOUNS)).replace(_EDGE, "")


def triggers_for(words: Iterable[str]) -> list[Trigger]:
    """Triggers for these words. If JSON has escaped one, its first escape gets the text decoded and searched."""
    literals = list(words)
    escaped = (json.dumps(as_bytes(word).decode()) for word in literals)
    escapes = {match[0] for word in escaped if (match := regex(r"\\u\w{4}").search(word))}
    return [Trigger(literal, caseless=True) for literal in (*literals, *sorted(escapes))]


_NOUNS = {"passwords": Holds.PASSWORD, "tokens": Holds.TOKEN, "keys": Holds.PERHAPS_KEY}

RULES = tuple(
    Rule(
        triggers_for(spellings(map(attrgetter(field), LANGUAGES))), partial(_beside_noun, held), 300, 500, has_candidate
    )
    for field, held in _NOUNS.items()
)
