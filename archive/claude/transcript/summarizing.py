"""Builds a session's summary from its records and turns as they are read."""

import re
from collections.abc import Iterable

from archive.claude.files.layout import project_of, slug_of
from archive.claude.transcript import git_activity
from archive.claude.transcript.git_activity import GitActivity, Run
from archive.claude.transcript.records import Ids, Record, batches, moment
from archive.claude.transcript.summary import PullRequest, Summary
from archive.claude.transcript.turns import Call, Result, Text, Turn
from archive.content import Content
from archive.units import shortened

_GIVEN_TITLE_LENGTH, _TITLE_LENGTH, _PROMPT_LENGTH = 200, 80, 2000
_CHANGING = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})
_FILE_TOOLS = _CHANGING | {"Read", "NotebookRead"}
# Claude Code's plans and memory, in its usual folder or in one like ~/.claude-work.
_NOTE = re.compile(r"[/\\]\.claude[\w.-]*[/\\](?:plans[/\\][^/\\]+\.md$|projects[/\\][^/\\]+[/\\]memory[/\\])")
# Commands that set up Claude Code, and so say nothing about the work.
_HOUSEKEEPING = re.compile(
    r"/(add-dir|agents|clear|compact|config|context|cost|doctor|effort|exit|fast|help|hooks|ide|login|logout|mcp|memory"
    r"|model|new|permissions|plugins?|quit|rename|resume|skills|status|theme|usage)( |$)"
)
_PLAN_HEADING = re.compile(r"Implement the following plan:\s+(?:#+ (.+))?")


def is_housekeeping(prompt: str) -> bool:
    return bool(_HOUSEKEEPING.match(prompt))


def gist(prompt: str, length: int) -> str:
    """A prompt in one short line. A plan is named by its heading."""
    plan = _PLAN_HEADING.match(prompt)
    return shortened((plan[1] or prompt[plan.end() :]) if plan else prompt, length)


class Facts:
    """Records that were copied from another session describe this one only if it has no messages of its own."""

    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._own, self._inherited = _Collected(), _Collected()
        self._handed_over: Text | None = None  # an inherited prompt that has no reply yet
        self._prompts = self._leading_housekeeping = self._last_turn = 0

    def add_records(self, batch: list[Record], agent: str) -> None:
        own = ("", self._session_id)
        if not agent and (inherited := [record for record in batch if record.session_id not in own]):
            self._inherited.add_records(inherited, agent)
            batch = [record for record in batch if record.session_id in own]
        self._own.add_records(batch, agent)

    def add_turn(self, turn: Turn) -> None:
        self._last_turn = max(self._last_turn, turn.number)
        is_prompt = type(turn) is Text and turn.kind == "prompt" and not turn.envelope.agent
        if type(turn) is Text and is_prompt:
            self._leading_housekeeping += self._prompts == self._leading_housekeeping and is_housekeeping(turn.text)
            self._prompts += 1
        if turn.envelope.inherited:
            self._inherited.add_turn(turn)
            self._handed_over = turn if type(turn) is Text and is_prompt else None
            return
        if self._handed_over and not is_prompt:  # as when a plan is carried into a new session
            self._own.add_turn(self._handed_over)
        self._handed_over = None
        self._own.add_turn(turn)

    def summary(self, path: str, transcript: Content = (), custom_title: str = "") -> Summary:
        facts = self._own if self._own.has_messages or not self._inherited.has_messages else self._inherited
        prompts = self._prompts - self._leading_housekeeping or self._prompts
        return facts.summary(path, transcript, custom_title, prompts, self._last_turn)


class _Collected:
    def __init__(self) -> None:
        self.has_messages = False
        self._custom_title = self._ai_title = self._opening = self._any_opening = ""
        self._summaries: dict[str, str] = {}  # by the uuid of the last record that each describes
        self._span: list[float] = []
        self._folders: dict[str | None, None] = {}
        self._subagent_folders: dict[str | None, None] = {}
        self._git_branches: dict[str | None, None] = {}
        self._slugs: set[str | None] = set()
        self._read: dict[str, int] = {}
        self._changed: dict[str, int] = {}
        self._git = GitActivity()
        self._unanswered: dict[str, Call] = {}  # only the calls that matter here, with only their subject

    def add_records(self, batch: list[Record], agent: str) -> None:
        stamps = sorted([record.timestamp for record in batch if record.timestamp])
        times = [*self._span, *_first_moment(stamps), *_first_moment(reversed(stamps))]
        self._span = [min(times), max(times)] if times else []
        (self._subagent_folders if agent else self._folders).update({record.cwd: None for record in batch})
        if agent:
            return
        self.has_messages = self.has_messages or any(record.message for record in batch)
        self._git_branches.update({record.git_branch: None for record in batch})
        self._slugs.update({record.slug for record in batch})
        for record in [record for record in batch if not record.message and not record.data]:
            self._custom_title = record.custom_title or self._custom_title
            self._ai_title = record.ai_title or self._ai_title
            if record.type == "summary":
                self._summaries[record.leaf_uuid] = record.summary
            elif record.attachment and record.attachment.type == "file":  # named with @ in a prompt
                self._read.setdefault(record.attachment.filename, 0)
            elif 0 < record.pr_number < 2**31:
                linked = PullRequest(record.pr_number, record.pr_url)
                self._git.pull_requests.setdefault(record.pr_url or str(record.pr_number), linked)
            elif (worktree := record.worktree_session) and worktree.worktree_path and worktree.original_cwd:
                self._git.worktrees[worktree.worktree_path] = worktree.original_cwd

    def add_turn(self, turn: Turn) -> None:
        if type(turn) is Call:
            self._add_call(turn)
        elif type(turn) is Result:
            if call := self._unanswered.pop(turn.call, None):
                self._finish(call, turn.text, turn.failed)
        elif type(turn) is Text:
            self._add_text(turn)

    def _add_text(self, turn: Text) -> None:
        if not self._opening and turn.kind in ("prompt", "teammate", "brief", "plan"):
            if turn.kind == "prompt" and not is_housekeeping(turn.text) and turn.text not in ("[Image]", "[Document]"):
                self._opening = turn.text[:_PROMPT_LENGTH]
            self._any_opening = self._any_opening or turn.text[:_PROMPT_LENGTH]
        elif turn.kind == "memory":
            self._any_opening += f", {turn.name}" if self._any_opening else f"Memory: {turn.name}"
        # The output of a `!` command is the next turn, unless it printed nothing.
        if typed := self._unanswered.pop("!", None):
            self._finish(typed, turn.text if turn.kind == "output" else "", False)
        if turn.call and turn.kind == "prompt":
            self._add_call(Call(turn.envelope, "!", "Bash", {"command": turn.text[1:]}, turn.number))

    def _add_call(self, call: Call) -> None:
        is_file = call.tool in _FILE_TOOLS
        subject = (
            call.input.get("file_path") or call.input.get("notebook_path") if is_file else call.input.get("command")
        )
        if call.tool.endswith("create_pull_request"):
            subject = "gh pr create"
        if isinstance(subject, str) and (is_file or git_activity.is_relevant(subject)):
            self._unanswered[call.id] = Call(call.envelope, call.id, call.tool, {"subject": subject}, call.number)

    def _finish(self, call: Call, output: str, failed: bool) -> None:
        subject = call.input["subject"]
        if call.tool not in _FILE_TOOLS:
            self._git.add(Run(subject, call.envelope.cwd, output, failed, call.number))
        elif not failed:
            (self._changed if call.tool in _CHANGING else self._read).setdefault(subject, call.number)

    def summary(self, path: str, transcript: Content, custom_title: str, prompts: int, turns: int) -> Summary:
        for call in self._unanswered.values():  # with no result on record, it may well have run
            self._finish(call, "", False)
        opening = self._opening or self._any_opening[:_PROMPT_LENGTH]
        title = self._custom_title or custom_title or self._ai_title or self._own_summary(transcript)
        folders = list(filter(None, self._folders)) or list(filter(None, self._subagent_folders))
        project = project_of(path, folders)
        files = {file: turn for file, turn in (self._read | self._changed).items() if file}
        notes = dict.fromkeys(filter(self._is_note, files))
        return Summary(
            title=shortened(title, _GIVEN_TITLE_LENGTH) or gist(opening, _TITLE_LENGTH),
            first_prompt=opening,
            project=project,
            folders=folders,
            worktrees=self._git.worktrees,
            started=min(self._span, default=None),
            ended=max(self._span, default=None),
            git_branches=[each for each in self._git_branches if each and each != "HEAD"],  # HEAD: outside a repository
            read=[file for file in self._read if file and file not in notes],
            changed=[file for file in self._changed if file and file not in notes],
            notes=list(notes),
            file_turns=files,
            commits=self._git.commits(project),
            pull_requests=list(self._git.pull_requests.values()),
            prompts=prompts,
            turns=turns,
        )

    def _is_note(self, path: str) -> bool:
        """Wherever plans are kept, the session's own is named after its slug."""
        name = path.replace("\\", "/").rpartition("/")[2]
        return bool(_NOTE.search(path)) or (name.endswith(".md") and slug_of(name) in self._slugs)

    def _own_summary(self, transcript: Content) -> str:
        """Older clients also wrote summaries of other sessions into a transcript."""
        own = self._summaries.get("", "")
        for batch in batches(transcript, Ids) if self._summaries else ():
            for ids in batch:
                own = self._summaries.get(ids.uuid, own) if ids.uuid else own
        return own


def _first_moment(stamps: Iterable[str]) -> list[float]:
    return next(([time] for time in map(moment, stamps) if time), [])
