"""Secrets that a command was asked to print, and that stand alone in its output."""

from collections.abc import Iterator

from archive.redact.engine.rule import Finding, Rule, Trigger, followed_by, found, regex
from archive.redact.judging.values import Place, is_secret
from archive.redact.rules.names import Holds, holds
from archive.redact.rules.spans import LINE_END, NEXT_LINE

_BY_NAME = ("echo $", 'echo "$', 'echo \\"$', "printenv ", "cat ", "{.data.", "-field=", "output -raw ")
_NAME = r"""(?:echo "?\$\{?|printenv |cat (?:\S*/)?\.?|\{\.data\.|-field=|output -raw )([\w-]+)"""
_ALWAYS = ("auth token", "print-access-token", "get-login-password", "op read ", "pass show ", "find-generic-password")

# In a terminal the answer is the next line; in a transcript it is all that the next result holds.
_ANSWER = (
    r"[^\n\0]{0,120}(?:\0[^\n]{0,1200}\n[^\n]{0,1200}?\0tool_result\0,\0content\0:\0([^\s\0]+)\n?\0"
    rf"|{NEXT_LINE}([^\s\0=\"]+=*){LINE_END})"
)


def _asked_by_name(text: str, at: int) -> Iterator[Finding]:
    if (name := regex(_NAME).match(text, at)) and (held := holds(name[1])):
        yield from _answer(held, text, name.end())


def _answer(held: Holds, text: str, at: int) -> Iterator[Finding]:
    answer = regex(_ANSWER).match(text, at)
    if answer and (group := answer.lastindex) and is_secret(answer[group], held, Place.PROSE):
        yield found(text, answer.span(group), held.kind)


def _asked(text: str, at: int) -> Iterator[Finding]:
    return _answer(Holds.TOKEN if text.startswith(("auth", "print"), at) else Holds.PASSWORD, text, at)


RULES = (
    Rule(
        [Trigger(command) for command in _BY_NAME],
        _asked_by_name,
        after=3000,
        gate=followed_by(r'(?i)[^\s"]{0,100}?(?:pass|secret|token|key)'),
    ),
    Rule([Trigger(command) for command in _ALWAYS], _asked, after=3000),
)
