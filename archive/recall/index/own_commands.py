"""Recognises our own commands in a transcript. If they were indexed, each search would find the searches before it."""

import re

from archive.claude.transcript.passages import Passage

# Commands that print what the archive holds, or that were given a text to look for.
_READING = "search|show|list|stats|export|secrets|memory"
_OWN_COMMAND = re.compile(
    rf"""
    (?: ^ | [;&|(\n] ) [ \t]*                                 # where a command can start
    (?: (?: \w+=\S* | env | do | then | time | timeout\ \w+ ) [ \t]+ ){{0,8}}
    (?: "(?:[^"\n]{{0,999}}/)?archive" | '(?:[^'\n]{{0,999}}/)?archive' | (?:[^\s;&|(]{{0,999}}/)?archive )
    [ \t]+ (?:{_READING}) (?![\w./-])
    """,
    re.VERBOSE,
)
_INNER_SHELL = re.compile(r"""\b(?:ba|z)?sh +-l?c +["']""")
_QUOTED_TEXT = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'""")


class OwnCommands:
    def __init__(self) -> None:
        self._calls: set[str] = set()

    def includes(self, passage: Passage) -> bool:
        """Whether this is such a command or its output. Passages must be shown to this in order."""
        if passage.call and passage.role != "output" and _is_own(passage):
            self._calls.add(passage.call)
        return passage.call in self._calls


def _is_own(passage: Passage) -> bool:
    if "archive" not in passage.text:
        return False
    if passage.tool == "Skill":
        return passage.text.partition("\n")[0] == "archive"
    if passage.tool not in ("Bash", "!"):
        return False
    # A here-document or a quoted text, such as a commit message, only mentions a command.
    command = _INNER_SHELL.sub(";", passage.text.removeprefix("!").partition("<<")[0][:10_000])
    command = _QUOTED_TEXT.sub(lambda quoted: quoted[0] if quoted[0][:-1].endswith("archive") else "''", command)
    return bool(_OWN_COMMAND.search(command))
