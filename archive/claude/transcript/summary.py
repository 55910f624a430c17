"""What is known of a session without reading it again."""

import msgspec


class Summary(msgspec.Struct, frozen=True):
    """Every string is valid Unicode, but may hold anything else that a transcript can."""

    title: str = ""  # one line
    first_prompt: str = ""
    project: str = ""  # the folder that Claude Code was started in, or that the session moved to
    started: float | None = None  # seconds since the epoch
    ended: float | None = None
    branches: list[str] = []
    read: list[str] = []  # paths, the subagents' too
    changed: list[str] = []
    commits: list[tuple[str, str]] = []  # hash and subject
    prompts: int = 0
