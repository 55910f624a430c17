"""What a person saw in a session. Every view and the search are made from these."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

Kind = Literal[
    "prompt",  # typed by the user, slash commands and `!` commands included
    "reply",
    "thinking",
    "plan",
    "summary",  # what a compaction left of the turns before it
    "output",  # of a slash command, a `!` command or a background task
    "notice",  # an interruption or an error of the API
    "brief",  # what a subagent was told
]


class _Turn(msgspec.Struct, frozen=True, gc=False):
    timestamp: str  # as recorded, or ""
    agent: str  # "" in the main conversation, else the subagent's id


class Text(_Turn, frozen=True, gc=False):
    kind: Kind
    text: str
    uuid: str = ""  # of a prompt's record and of the one that it follows, where known
    parent: str = ""


class Image(_Turn, frozen=True, gc=False):
    media_type: str
    data: str  # base64, unchecked


class Call(_Turn, frozen=True, gc=False):
    id: str
    tool: str
    input: dict[str, Any]


class Result(_Turn, frozen=True, gc=False):
    """What a call returned. One of many megabytes comes as several."""

    call: str
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()


Turn = Text | Image | Call | Result


class Step(msgspec.Struct):
    """A call with all that came of it. A result that stands alone has a call with no tool."""

    call: Call
    result: Result | None = None
    subagent: "Subagent | None" = None


class Subagent(msgspec.Struct, frozen=True):
    id: str
    entries: "list[Entry]"


class Rewound(msgspec.Struct, frozen=True):
    """A branch that the user went back on."""

    entries: "Iterable[Entry]"  # to be read once, before the entry that follows


Entry = Text | Image | Step | Subagent | Rewound
