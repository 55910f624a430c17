"""Which files a shell command or a search took its output from. When in doubt, none."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

_PRINTERS = frozenset({"bat", "cat", "head", "less", "more", "nl", "sort", "strings", "tac", "tail"})
_FILTERS = frozenset({"awk", "egrep", "grep", "jq", "rg", "sed", "yq"})  # their first argument is not a file
_SILENT = frozenset({"cd", "cut", "echo", "ls", "sleep", "tr", "true", "uniq", "wc"})  # they add no secret
_FOR_SECRETS = re.compile(r"(?i)\benv\b|envrc|secret|credential|passw|token|netrc|npmrc|pgpass|\.(pem|key|tfvars)$")
_FILE_NAME = re.compile(r"\.\w[\w.*-]*$|/credentials$")
_MATCH = re.compile(r"([\w@~./][^\s:=]*):")


def absolute_in(folder: str, path: str) -> str:
    """`~` is kept, because the session may come from another machine."""
    return os.path.normpath(path if path.startswith("~/") else os.path.join(folder, path))


def file_of_match(line: str, folder: str) -> str:
    """The file that a search puts in front of a matching line, or ""."""
    match = _MATCH.match(line)
    is_path = match and ("/" in match[1] or "." in match[1]) and not line.startswith("//", match.end())
    return absolute_in(folder, match[1]) if match and is_path else ""


def files_printed_by(command: str, output: Sequence[str], folder: str) -> list[str]:
    """The files that those lines of the command's output came from."""
    named: list[str] = []
    has_other_programs = False
    for program, *arguments in _simple_commands(command):
        operands = [each for each in arguments if not each.startswith("-") and not each.isdigit()]
        if program == "cd" and operands:
            folder = absolute_in(folder, operands[0])
        elif program in ("egrep", "grep", "rg") and (found := {file_of_match(line, folder) for line in output} - {""}):
            return sorted(found)
        elif program in _PRINTERS | _FILTERS:
            # What follows a filter's pattern may be another pattern, or a folder to search.
            paths = operands if program in _PRINTERS else [each for each in operands[1:] if _FILE_NAME.search(each)]
            named += (absolute_in(folder, each) for each in paths if not re.search(r"[$`{]", each))
        elif program not in _SILENT:
            has_other_programs = True
    named = [each for each in dict.fromkeys(named) if each.startswith(("/", "~/"))]
    if len(named) == 1 and not has_other_programs:
        return named
    return [each for each in named if _FOR_SECRETS.search(os.path.basename(each))]


def _simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a list or a pipeline, up to its first redirection."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    try:
        words = list(lexer)
    except ValueError:  # a quotation that is never closed
        return
    for is_separator, group in groupby(words, lambda word: bool(word) and not word.strip("();|&\n")):
        own = list(takewhile(lambda word: not word.startswith((">", "<", "&>")), group))
        if not is_separator and (own := own[own[:1] == ["sudo"] :]):
            yield [os.path.basename(own[0]), *own[1:]]
