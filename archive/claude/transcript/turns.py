"""What a person saw in a session. Every view and the search index are made from these."""

from typing import Any, Literal, NamedTuple

import msgspec

Kind = Literal[
    "prompt",  # the user's own words, including slash commands and `!` commands
    "reply",
    "thinking",
    "plan",
    "teammate",  # a message from another agent or another session
    "hook",  # a message from one of the user's hooks
    "document",  # a file attached to a message
    "summary",  # what a compaction kept of the turns before it
    "recap",  # what Claude Code shows to a user who comes back after a break
    "output",  # of a slash command, a `!` command or a background task
    "notice",  # a message from Claude Code itself, such as an interruption or an API error
    "memory",  # one file of Claude's memory
    "brief",  # the instructions that a subagent was given
]


class Branch(NamedTuple):
    """A line of the conversation other than the main one."""

    kind: Literal["rewound", "snapshot", "set-aside"]
    name: str  # the uuid of its first prompt, the snapshot's hash, or the file's name


class Envelope(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """When and where in the session a turn was recorded."""

    timestamp: str = ""  # as recorded
    cwd: str = ""
    git_branch: str = ""
    agent: str = ""  # the subagent's id, or "" in the main conversation
    launcher: str = ""  # the id of the call that started that subagent, if known
    branch: Branch | None = None
    inherited: bool = False  # the record was copied from another session
    unattached: bool = False  # the turn is a side file that no record points to


class Text(msgspec.Struct, gc=False, tag=True, array_like=True):
    envelope: Envelope
    kind: Kind
    text: str
    name: str = ""  # of the teammate, the hook, the document or the memory file
    call: str = ""  # the call that proposed this plan, or an id shared by a `!` command and its output
    number: int = 0


class Image(msgspec.Struct, gc=False, tag=True, array_like=True):
    envelope: Envelope
    media_type: str
    data: str  # base64, unchecked
    number: int = 0


class Call(msgspec.Struct, gc=False, tag=True, array_like=True):
    envelope: Envelope
    id: str
    tool: str
    input: dict[str, Any]
    number: int = 0


class Result(msgspec.Struct, gc=False, tag=True, array_like=True):
    """What a call returned. A result of many megabytes is split into several."""

    envelope: Envelope
    call: str
    tool: str  # "" if the call is not on record
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()
    number: int = 0


Turn = Text | Image | Call | Result
