"""What is known about a session without reading it again."""

from typing import Literal, NamedTuple

import msgspec

# What was archived. Only a session with a transcript can be resumed.
Basis = Literal["transcript", "side files", "prompts", "memory"]


class Commit(NamedTuple):
    hash: str
    subject: str
    turn: int = 0
    replaces: tuple[str, ...] = ()  # the hashes that it had earlier in the session
    amended: bool = False  # it rewrote a commit, which another session may have made


class PullRequest(NamedTuple):
    number: int
    url: str
    turn: int = 0  # 0 if the session only linked to it


class Summary(msgspec.Struct, frozen=True):
    """Every string is valid Unicode, but may hold anything else that a transcript can."""

    basis: Basis = "transcript"
    title: str = ""  # one line
    first_prompt: str = ""
    project: str = ""  # the folder that Claude Code was started in, or that the session moved to
    folders: list[str] = []  # every working directory
    worktrees: dict[str, str] = {}  # the git worktrees that the records name, each with its main checkout
    started: float | None = None  # seconds since the epoch
    ended: float | None = None
    git_branches: list[str] = []
    read: list[str] = []  # paths, including those of subagents
    changed: list[str] = []
    notes: list[str] = []  # the plans and memory files that Claude read or wrote, which are not the project's
    file_turns: dict[str, int] = {}  # for each of those paths, the turn that first changed it, or else read it
    commits: list[Commit] = []
    pull_requests: list[PullRequest] = []
    prompts: int = 0  # as many as the page's outline lists
    turns: int = 0  # the highest turn number
