"""Finds the branches of a transcript that the user abandoned.

A rewind, or a second window on the same session, leaves two prompts that follow the same message.
The one that the conversation continued from last is the main line, and the other was abandoned.
"""

from collections import defaultdict
from itertools import chain

import msgspec

from archive.claude.transcript.records import Record, batches
from archive.claude.transcript.repeats import Recent
from archive.claude.transcript.speakers import in_users_name
from archive.claude.transcript.turns import Branch
from archive.content import Files


class _Prompt(msgspec.Struct, eq=False):
    uuid: str
    previous: "_Prompt | None"
    last_continued: int  # the position of the latest prompt that descends from this one
    is_answered: bool = False
    abandoned: Branch | None = None


def branch_changes(files: Files) -> dict[str, Branch | None]:
    """The records at which a reader moves to another branch, by uuid. None stands for the main line."""
    prompts: list[_Prompt] = []
    followers: defaultdict[str, list[_Prompt]] = defaultdict(list)  # by the message that they follow
    ancestry: Recent[tuple[_Prompt | None, str]] = Recent()  # each record's nearest prompt and nearest message
    switches: dict[str, _Prompt | None] = {}
    current: _Prompt | None = None
    before_last_reply = 0
    for record in chain.from_iterable(batches(next(iter(files.values()), ()), Record)):
        if not record.uuid or record.is_sidechain or ancestry.get(record.uuid):
            continue
        parent = record.parent_uuid or record.logical_parent_uuid or ""
        prompt, message = (known := ancestry.get(parent)) or (current, parent)
        if parent and not known:  # the parent's record is missing, or comes later
            ancestry.put(parent, (prompt, message))
        if record.type == "user" and _is_prompt(record):
            prompts.append(prompt := _Prompt(record.uuid, prompt, len(prompts)))
            followers[message].append(prompt)
        elif record.type == "assistant" and prompt:
            prompt.is_answered, before_last_reply = True, len(prompts)
        ancestry.put(record.uuid, (prompt, record.uuid if record.message and not record.is_meta else message))
        if prompt is not current:
            switches[record.uuid] = current = prompt
    for prompt in prompts[:before_last_reply]:
        if not prompt.is_answered:  # it was given up while the conversation went on elsewhere
            prompt.last_continued = -1
    followers.pop("", None)  # prompts that follow nothing may be separate conversations
    _abandon(prompts, list(followers.values()))
    return {uuid: prompt.abandoned if prompt else None for uuid, prompt in switches.items()}


def _abandon(prompts: list[_Prompt], forks: list[list[_Prompt]]) -> None:
    for prompt in reversed(prompts):
        if prompt.previous:
            prompt.previous.last_continued = max(prompt.previous.last_continued, prompt.last_continued)
    for rivals in forks:
        for prompt in sorted(rivals, key=lambda prompt: prompt.last_continued)[:-1]:
            prompt.abandoned = Branch("rewound", prompt.uuid)
    for prompt in prompts:
        if prompt.previous and prompt.previous.abandoned:
            prompt.abandoned = prompt.previous.abandoned


def _is_prompt(record: Record) -> bool:
    if not record.message or record.is_compact_summary or len(record.tool_use_result):
        return False
    return any(part.kind == "prompt" for part in in_users_name(record.message.content, record.origin, record.is_meta))
