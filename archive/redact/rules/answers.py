"""Secrets that stand alone in the output of a command that was asked for one, or in a file that is named for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from archive.redact.engine.rule import Finding, Question, Rule, Trigger, followed_by, match_around, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.shapes import is_words
from archive.redact.judging.values import judged
from archive.redact.rules.names import TELLING, holds
from archive.redact.rules.spans import LINE_END, NEXT_LINE

# Commands that print the variable, the field or the file that follows.
_BY_NAME = (
    *("echo $", 'echo "$', 'echo \\"$', "printenv ", "cat ", "Get-Content ", "{.data.", "-field=", "-field "),
    *("output -raw ", "terraform output ", "config:get ", "config get ", "configure get ", "config --get "),
)
_NAME = r"[^$]{0,6}\$\{?(?:env:)?(\w+)|(?:printenv|.*?(?:field|raw|output|get)|\{\.data)[ .=](?!-)([\w./:-]+)"
_FILE = r"(?:cat|Get-Content|file_path)[\"'\0: ]+([^\s\"'\0|;&)<>]+)"
_WRITTEN = r"""\w+ (?:-n |['"]%s['"] )?['"]?([^\s'"\0]{1,400})['"]? ?> ?([^\s"'\0|;&)<>]+)"""

_TOKEN_COMMANDS = (
    "auth token",
    "auth:token",
    "print-access-token",
    "print-identity-token",
    "get-access-token",
    "kubectl create token ",
    "account keys list ",
)
_PASSWORD_COMMANDS = (
    *("get-login-password", "op read ", "op item get ", "pass show ", "bw get ", "keyring get ", "secret-tool lookup "),
    *("find-generic-password", "find-internet-password", "get-secret-value", "ssm get-parameter", "versions access "),
    *("vault kv get ", "vault read ", "get secret ", "get secrets ", "Get-Secret ", "Get-AzKeyVaultSecret "),
    *("credential show ", "initial-password"),
    *(f"{noun} {verb} " for noun in ("secret", "secrets") for verb in ("get", "access", "show", "read", "reveal")),
)
_SUMMARISED = r"[^\n\0;&]*\| ?(?:wc|sha\d*sum|shasum|md5|cksum)"

_WORD = r"[\"']?([^\s\0\"]+?)[\"']?[ \t]*"
_OUTPUT = r"\0(?:content|text)\0: ?\0([^\0]*)"
_FIELD_FOLLOWS = (
    rf"(?i)(?:(?:-\S{{1,20}}+|e|get|[\d.]++) ){{0,8}}+[\\\"'^]*+[\w.:\[\]-]{{0,60}}?{TELLING}[\w-]*+(?!\\\\\|)"
)


class Query(NamedTuple):
    """A command that prints one field of a document or a database. Its pattern's group is the name of that field."""

    triggers: tuple[str, ...]
    pattern: str
    example: str
    before: int = 0  # how far ahead of a trigger the pattern may begin
    prefilter: str = _FIELD_FOLLOWS


QUERIES = (
    Query(
        ("jq ", "yq "), r"\w+ (?:-\S+ |e )*[\"']?[\w.\[\]]*\.([\w-]+)[\"']?(?: [\w./~-]+)?", "jq -r .api_token a.json"
    ),
    Query(
        ("| cut -d", "|cut -d"),  # much rarer than grep
        r"grep (?:-\w+ )*[\"']?\^?(\w+)=?[\"']?(?: [\w./~-]+)?"
        r" ?\| ?cut -d ?[\"']?=[\"']? -f ?2-?(?: ?\| ?tr [^|;&\n\0]+)?",
        "grep DB_PASSWORD .env | cut -d= -f2",
        before=120,
        prefilter=r"[ \\\"']*=",
    ),
    Query(("redis-cli ",), r"redis-cli (?:\S+ ){0,6}?(?i:get) ([\w:.-]+)", "redis-cli get app:api_token"),
    Query(
        ("select ", "SELECT "),
        r"\w+ (?:\w+\.)?(\w+) (?i:from) [^\n\0|&)]+",
        "psql -tAc 'select api_key from users limit 1'",
    ),
)


@dataclass(frozen=True)
class _Answer:
    """Reads the lines of a tool's result that are one word each."""

    held: Holds

    def __call__(self, record: str, call: str) -> Iterator[Finding]:
        at = record.find(call)
        outputs = regex(_OUTPUT).finditer(record)
        if not (output := min(outputs, key=lambda m: max(m.start() - at, at - m.end()), default=None)):
            return
        shown = output[1].partition("<system-reminder>")[0]
        lines = list(regex(rf"(?m)^(?: *\d+\t)?[ \t]*{_WORD}\r?$").finditer(shown))
        is_all = len(lines) == 1 and not regex(r"[^\s\d]").search(shown.replace(lines[0][0], ""))
        for line in lines:
            span = (output.start(1) + line.start(1), output.start(1) + line.end(1))
            if finding := _printed(record, span, self.held, certain=is_all):
                yield finding


def _printed(text: str, span: tuple[int, int], held: Holds, *, certain: bool) -> Finding | None:
    value = text[span[0] : span[1]]
    if (regex(r"[\w.-]+[=:][^=]").match(value) and not certain) or regex(r"[A-Z_]+=[^=]").match(value):
        return None  # it has a name of its own, which decides
    return judged(text, span, held, Place.LITERAL if certain and not is_words(value) else Place.DOUBTFUL)


def _answers(text: str, at: int, held: Holds) -> Iterator[Finding | Question | None]:
    """In a terminal the answer is the next line. In a transcript it is the result of the call."""
    if regex(_SUMMARISED).match(text, at):
        return
    if below := regex(rf"[^\n\0]{{0,300}}{NEXT_LINE}{_WORD}{LINE_END}").match(text, at):
        yield _printed(text, below.span(1), held, certain=False)
    before = text[max(text.rfind("\0tool_use\0", 0, at) - 80, 0) : at]
    if call := regex(r"\0id\0: ?\0([\w-]+)\0(?:,[^{}]*)?\0name\0[^{}]*\{[^{}]*?\0(?:command|file_path)").search(
        before + text[at : at + 9]
    ):
        yield Question(call[1], _Answer(held))


def _asked_by_name(text: str, at: int) -> Iterator[Finding | Question | None]:
    if path := regex(_FILE).match(text, at):
        held = _in_file(path[1])
    else:
        held = holds(name[1] or name[2]) if (name := regex(_NAME).match(text, at)) else None
    if held:
        yield from _answers(text, at, held)


def _queried(query: Query, text: str, at: int) -> Iterator[Finding | Question | None]:
    """Only a query that ends its line is printed. Any other feeds a variable or a further command."""
    name = match_around(query.pattern + LINE_END, text, at, query.before)
    if name and (held := holds(name[1])):
        yield from _answers(text, at, held)


def _written_to_file(text: str, at: int) -> Iterator[Finding | None]:
    if (command := regex(_WRITTEN).match(text, at)) and (held := _in_file(command[2])):
        yield _printed(text, command.span(1), held, certain=True)


def _in_file(path: str) -> Holds | None:
    """What a file holds, by its name. Source code about passwords has another ending."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    stem = regex(r"\.?([\w-]+(?:\.(?:key|token|secret|pass|password|pw))?)(?:\.txt)?").fullmatch(name)
    if not stem or path == "/etc/passwd":
        return None
    held = holds(stem[1])
    if not held and folder.endswith("secrets") and not name.startswith("."):
        return Holds.PASSWORD
    return Holds.KEY if held is Holds.PERHAPS_KEY else held


def _asked_for(held: Holds, commands: tuple[str, ...]) -> Rule:
    return Rule(map(Trigger, commands), lambda text, at: _answers(text, at, held), 1000, 600)


_NAME_FOLLOWS = rf'(?i)[^\s"]{{0,200}}?{TELLING}'
_WRITERS = (Trigger("echo ", "[^ >]+ ?>"), Trigger("echo -n "), Trigger("printf "))
_FILE_FOLLOWS = rf"(?:(?:[^\s>]{{1,400}}+ ?){{1,2}}+>)? ?(?i:\S{{0,200}}?{TELLING})"

RULES = (
    Rule(map(Trigger, _BY_NAME), _asked_by_name, 1000, 600, followed_by(_NAME_FOLLOWS)),
    Rule([Trigger("file_path", rf'": ?"[^"]*(?i:{TELLING})[\w/-]*(?:\.txt)?"')], _asked_by_name, 600),
    *(
        Rule(map(Trigger, query.triggers), partial(_queried, query), 1000, 600, followed_by(query.prefilter))
        for query in QUERIES
    ),
    Rule(_WRITERS, _written_to_file, after=600, prefilter=followed_by(_FILE_FOLLOWS)),
    _asked_for(Holds.TOKEN, _TOKEN_COMMANDS),
    _asked_for(Holds.PASSWORD, _PASSWORD_COMMANDS),
)
