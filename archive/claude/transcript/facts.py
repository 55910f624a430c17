"""Gathers a session's summary while its records and turns go by."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from archive.claude.files.layout import project_of
from archive.claude.transcript.records import Record, batches
from archive.claude.transcript.summary import Summary
from archive.claude.transcript.turns import Call, Result, Text
from archive.content import Content

_TITLE_LENGTH, _PROMPT_LENGTH = 200, 2000
_CHANGING = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})
_FILE_TOOLS = _CHANGING | {"Read", "NotebookRead"}
_COMMITTING = re.compile(r"git\b[^\n]{0,200}?\b(?:commit|cherry-pick|revert)\b")
_ANNOUNCED = re.compile(r"^\[[^\s\]]+(?: HEAD| \([^)\n]{1,30}\))? ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
_LOGGED = re.compile(r"^([0-9a-f]{7,40}) (?:\(HEAD[^)\n]*\) )?(.+)", re.MULTILINE)
# Typed on the way to the work, so they say nothing of it.
_HOUSEKEEPING = re.compile(
    r"/(clear|compact|config|context|cost|effort|exit|fast|help|hooks|ide|login|logout|mcp|model|permissions"
    r"|plugins?|quit|rename|resume|status|theme|usage)( |$)"
)


def moment(timestamp: str) -> float | None:
    """A record's timestamp in seconds since the epoch, if it is one that any time zone can show."""
    with suppress(ValueError):
        if 1970 < (time := datetime.fromisoformat(timestamp)).year < 9999:
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return None


class Facts:
    def __init__(self) -> None:
        self._custom_title = self._ai_title = self._opening = self._any_prompt = ""
        self._summaries: dict[str, str] = {}  # by the uuid of the last record that each describes
        self._span: list[float] = []
        self._folders: dict[str | None, None] = {}
        self._branches: dict[str | None, None] = {}
        self._read: dict[str, None] = {}
        self._changed: dict[str, None] = {}
        self._commits: dict[str, str] = {}
        self._open: dict[str, tuple[str, str]] = {}  # call id -> the tool, and its path or command
        self._prompts = 0

    def records(self, batch: list[Record], agent: str) -> None:
        stamps = sorted([record.timestamp for record in batch if record.timestamp])
        times = [*self._span, *_first_moment(stamps), *_first_moment(reversed(stamps))]
        self._span = [min(times), max(times)] if times else []
        if agent:
            return
        self._folders.update({record.cwd: None for record in batch})
        self._branches.update({record.git_branch: None for record in batch})
        for record in [record for record in batch if not record.message and not record.data]:
            self._custom_title = record.custom_title or self._custom_title
            self._ai_title = record.ai_title or self._ai_title
            if record.type == "summary":
                self._summaries[record.leaf_uuid] = record.summary
            elif record.attachment and record.attachment.type == "file":  # named with @ in a prompt
                self._read[record.attachment.filename] = None

    def text(self, turn: Text) -> None:
        if turn.kind == "prompt":
            self._prompts += 1
            self._any_prompt = self._any_prompt or turn.text
        if not self._opening and turn.kind in ("prompt", "plan") and not _HOUSEKEEPING.match(turn.text):
            self._opening = turn.text[:_PROMPT_LENGTH]

    def call(self, call: Call) -> None:
        if call.tool in _FILE_TOOLS:
            if isinstance(path := call.input.get("file_path") or call.input.get("notebook_path"), str):
                self._open[call.id] = (call.tool, path)
        elif isinstance(command := call.input.get("command"), str) and _COMMITTING.search(command):
            self._open[call.id] = (call.tool, command)

    def result(self, result: Result) -> None:
        if not (opened := self._open.pop(result.call, None)):
            return
        tool, subject = opened
        if tool not in _FILE_TOOLS:
            # A quiet commit shows only in a log that follows it, by the subject that the command gave it.
            logged = _LOGGED.search(result.text)
            quiet = [(logged[1], logged[2])] if logged and logged[2] in subject else []
            self._commits.update(_ANNOUNCED.findall(result.text) or quiet)
        elif not result.failed:
            (self._changed if tool in _CHANGING else self._read)[subject] = None

    def summary(self, custom_title: str, path: str, transcript: Content) -> Summary:
        for call in list(self._open):  # with no result on record, it may well have run
            self.result(Result("", "", call, ""))
        opening = self._opening or self._any_prompt[:_PROMPT_LENGTH]
        title = self._custom_title or custom_title or self._ai_title or self._own_summary(transcript)
        plan = re.match(r"Implement the following plan:\s+#+ (.+)", opening)
        return Summary(
            title=" ".join((title or (plan[1] if plan else opening)).split())[:_TITLE_LENGTH],
            first_prompt=opening,
            project=project_of(path, list(filter(None, self._folders))),
            started=min(self._span, default=None),
            ended=max(self._span, default=None),
            branches=[each for each in self._branches if each and each != "HEAD"],  # as recorded outside a repository
            read=list(filter(None, self._read)),
            changed=list(self._changed),
            commits=[(commit, subject.strip()) for commit, subject in self._commits.items()],
            prompts=self._prompts,
        )

    def _own_summary(self, transcript: Content) -> str:
        """Older clients wrote summaries of other sessions into a transcript too."""
        own = self._summaries.get("", "")
        for batch in batches(transcript, Record) if self._summaries else ():
            for record in batch:
                own = self._summaries.get(record.uuid, own) if record.uuid else own
        return own


def _first_moment(stamps: Iterable[str]) -> list[float]:
    return next(([time] for time in map(moment, stamps) if time), [])
