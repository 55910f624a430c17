"""Prepares a document for other people: without the turns that were left out, or without the user's name."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, cast

import msgspec

from archive.claude.transcript.records import Record
from archive.claude.transcript.summarizing import Facts
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Text, Turn
from archive.render import wording
from archive.render.document import Document
from archive.render.terminal_text import printable

Value = TypeVar("Value")

_HOME = re.compile(
    r"(?:[A-Za-z]:|/mnt/\w|/\w|/var|/usr|/export|/data|/nfs)?[/\\](?:home|Users)[/\\]([^/\\]+)|/(root)(?![^/])"
)
# These names identify nobody, and they are ordinary words in a conversation.
_COMMON_NAMES = frozenset({
    "admin", "administrator", "app", "claude", "coder", "debian", "dev", "developer", "docker", "git", "guest", "home",
    "me", "node", "public", "root", "runner", "shared", "test", "ubuntu", "user", "vagrant", "vscode",
})  # fmt: skip
_TEXT_FIELDS = ("text", "name", "tool", "input")
# A word also starts after an escape, as in quoted JSON, a URL or a colour code that is spelled out.
_ESCAPES = (r"\\[nrt]", r"\\x\w\w", r"\\u\w{4}", r"%[0-9][0-9a-f]", r"[\[;]\dm", r"[\[;]\d\dm")
_WORD_START = "(?:(?<![a-z0-9])" + "".join(f"|(?<={each})" for each in _ESCAPES) + ")"
_WORD_END = r"(?:(?![a-z0-9])|(?=s-(?:i?mac|mbp|air)))"  # macOS names a computer like Kims-MacBook-Pro


def excerpt(document: Document) -> Document:
    """A part of a session, with a title and a header that describe only that part."""
    if not (part := document.part):
        return document

    def turns() -> Iterator[Turn]:
        return (turn for turn in document.turns() if not _reveals_more(turn, part))

    facts = Facts(document.session_id)
    for turn in turns():
        at = turn.envelope
        record = Record(timestamp=at.timestamp, git_branch=at.git_branch, cwd=document.summary.project)
        facts.add_records([record], at.agent)
        facts.add_turn(msgspec.structs.replace(turn, envelope=msgspec.structs.replace(at, inherited=False)))
    summary = facts.summary("")
    summary = msgspec.structs.replace(
        summary,
        title=summary.title or f"Turn{'s' * (len(part) > 1)} {wording.turn_range(part)}",
        basis=document.summary.basis,
        worktrees=document.summary.worktrees,
    )
    return replace(document, summary=summary, turns=turns)


def _reveals_more(turn: Turn, part: range) -> bool:
    """A summary retells the turns before it, and an unattached file may come from any turn."""
    return turn.envelope.unattached or (part.start > 1 and isinstance(turn, Text) and turn.kind in ("summary", "recap"))


class Anonymizer:
    """Replaces each home folder that the given paths show by `~`, and its user name by `user`."""

    def __init__(self, paths: Iterable[str], home: str = "") -> None:
        """`home` is a home folder that is known, and so need not be in a usual place."""
        homes = {found[0]: found[1] or found[2] for path in paths if (found := _HOME.match(path))}
        homes |= {home: posixpath.basename(home)} if home else {}
        names = {name for name in homes.values() if name.lower() not in _COMMON_NAMES}
        folders = [r"(?:\\?/|\\+)".join(map(re.escape, re.split(r"[/\\]", home))) for home in homes]
        # Claude Code turns the punctuation of a name into dashes in its folder names.
        words = [r"(?:\\?[\W_]|%20)".join(map(re.escape, re.split(r"[\W_]", name))) for name in names]
        words += [re.escape(re.sub("[ .]", "", name)[:6]) + r"~\d" for name in names]  # short names on Windows
        self._homes = re.compile(rf"(?<![.<]){_WORD_START}(?:{_any_of(folders)})(?![\w-]|\.\w)", re.IGNORECASE)
        self._names = re.compile(rf"{_WORD_START}(?:{_any_of(words)}){_WORD_END}", re.IGNORECASE)
        self._any = re.compile(_any_of([*folders, *words]), re.IGNORECASE)

    @classmethod
    def of(cls, summary: Summary, claude_dir: str = "", repository: str = "") -> "Anonymizer":
        paths = [summary.project, *summary.folders, *summary.worktrees.values(), *summary.file_turns]
        home = claude_dir.removesuffix("/.claude")
        is_home = home != claude_dir and summary.project.startswith(f"{home}/")
        return cls([*paths, claude_dir, repository], home if is_home else "")

    def document(self, document: Document) -> Document:
        fields = {name: self.clean(value) for name, value in msgspec.to_builtins(document.summary).items()}
        summary = msgspec.convert(fields, Summary)
        return replace(document, summary=summary, turns=lambda: map(self._turn, document.turns()))

    def clean(self, value: Value) -> Value:
        """A string, or plain data with strings in it."""
        if isinstance(value, str):
            shown = printable(value) if "\x1b" in value else value  # a terminal escape can be inside a name
            is_found = self._any.search(value) or (shown != value and self._any.search(shown))
            return cast(Value, self._names.sub("user", self._homes.sub("~", shown)) if is_found else value)
        if isinstance(value, dict):
            return cast(Value, {self.clean(key): self.clean(item) for key, item in value.items()})
        return cast(Value, [*map(self.clean, value)]) if isinstance(value, (list, tuple)) else value

    def _turn(self, turn: Turn) -> Turn:
        at = turn.envelope
        changes: dict[str, Any] = {
            name: self.clean(getattr(turn, name)) for name in _TEXT_FIELDS if hasattr(turn, name)
        }
        envelope = msgspec.structs.replace(at, agent=self.clean(at.agent), git_branch=self.clean(at.git_branch))
        return msgspec.structs.replace(turn, envelope=envelope, **changes)


def _any_of(patterns: list[str]) -> str:
    return "|".join(sorted(patterns, key=len, reverse=True)) or "(?!)"
