"""The one reader: records in, turns out, with nothing twice and none of the client's bookkeeping."""

from collections.abc import Callable, Iterator
from itertools import chain

from archive.claude.transcript import markup
from archive.claude.transcript.records import Block, Record, Sidecar, batches, shallow, text_of, whole
from archive.claude.transcript.repeats import Echoes, Seen
from archive.claude.transcript.sidefiles import SideFiles
from archive.claude.transcript.subagents import Subagents
from archive.claude.transcript.turns import Call, Image, Result, Text, Turn
from archive.content import Files

# A subagent that is nested deeper is read after the transcript: each level holds a few megabytes.
DEEPEST = 6


class Reader:
    """Reads one session once. `watch` is shown each batch of records, with the subagent whose file it is."""

    def __init__(self, files: Files, watch: Callable[[list[Record], str], None] | None = None) -> None:
        self.side = SideFiles(files)
        self.subagents = Subagents(self.side.launches)
        self._files, self._watch = files, watch
        self._filed = frozenset(self.side.subagents)
        self._seen, self._plans = Seen(), Seen()
        self._queued, self._reports = Echoes(), Echoes()
        self._queue: list[str] = []
        self._agent_calls: set[str] = set()
        self._depth = 0

    def turns(self) -> Iterator[Turn]:
        """The transcript with each subagent after its call, then the side files that nothing pointed to."""
        yield from self._file(self.side.transcript, "")
        for unsent in filter(self._queued.sent, self._queue):
            yield from self._said(Record(), "", unsent)
        for agent in list(self.side.subagents):
            yield from self._subagent(agent)
        for path in self.side.outputs.values():
            yield from (Result("", "", "", markup.uncoloured(text)) for text in self.side.text(path))
        for path in self.side.plans:
            for text in self.side.text(path):
                yield from self._plan("", "", text)

    def _file(self, path: str, agent: str) -> Iterator[Turn]:
        for batch in batches(self._files.get(path, ()), Record):
            if self._watch:
                self._watch(batch, agent)
            for record in batch:
                kind = record.type
                if kind == "assistant" or kind == "user":
                    inline = record.is_sidechain and not agent
                    yield from self._message(record, self.subagents.of_sidechain(record) if inline else agent)
                elif kind == "progress":
                    # A subagent's turn as it was shown live is the only copy, unless its file was kept.
                    if (live := record.data) and live.agent_id:
                        self.subagents.link(record.parent_tool_use_id or "", live.agent_id)
                        if live.agent_id not in self._filed and isinstance(live.message, Record):
                            yield from self._message(live.message, live.agent_id)
                elif kind == "attachment" or kind == "queue-operation" or record.subtype == "local_command":
                    yield from self._aside(record, agent)

    def _subagent(self, agent: str) -> Iterator[Turn]:
        if self._depth < DEEPEST and (path := self.side.subagents.pop(agent, None)):
            self._depth += 1
            yield from self._file(path, agent)
            self._depth -= 1

    def _message(self, record: Record, agent: str) -> Iterator[Turn]:
        if record.is_meta or not record.message or not (content := record.message.content):
            return
        when = record.timestamp
        for block in [Block("text", content)] if isinstance(content, str) else content:
            gist = block.id or block.tool_use_id or block.text or block.thinking or repr(block)
            if record.uuid and not self._seen.first((record.uuid, gist)):
                continue
            kind = block.type
            if kind == "tool_result":
                yield from self._result(record, agent, block)
            elif kind == "tool_use" or kind == "server_tool_use":
                yield from self._call(when, agent, block)
            elif kind == "image":
                yield from _images(when, agent, [block])
            elif not (text := (block.text or block.thinking).strip()):
                continue
            elif kind == "thinking":
                yield Text(when, agent, "thinking", text)
            elif record.is_api_error_message:
                yield Text(when, agent, "notice", text)
            elif record.type == "assistant":
                if not agent or self._reports.sent(text):
                    yield Text(when, agent, "reply", text)
            elif record.is_compact_summary:
                yield Text(when, agent, "summary", text)
            elif record.plan_content and record.plan_content.strip() in text:
                self._plans.first(record.plan_content.strip())
                yield Text(when, agent, "plan", text)
            elif not agent or not self.subagents.briefed(agent, text):
                if not agent and block.text in self._queue:
                    self._queue.remove(block.text)
                yield from self._said(record, agent, text)

    def _said(self, record: Record, agent: str, text: str) -> Iterator[Text]:
        for kind, part in markup.said(text):
            if part and (kind != "output" or "<result>" not in text or self._reports.arrived(part)):
                kind = "brief" if agent and kind == "prompt" else kind
                yield Text(record.timestamp, agent, kind, part, record.uuid, record.parent_uuid or "")

    def _call(self, when: str, agent: str, block: Block) -> Iterator[Turn]:
        arguments = block.input or {}
        for key, value in arguments.items():
            if isinstance(value, (list, dict)):
                arguments[key] = shallow(value)
        if block.name in ("Agent", "Task"):
            self._agent_calls.add(block.id)
            self.subagents.asked(block.id, str(arguments.get("prompt")))
        elif block.name == "ExitPlanMode" and isinstance(arguments.get("plan"), str):
            yield from self._plan(when, agent, arguments.pop("plan"))
        yield Call(when, agent, block.id, block.name, arguments)
        if self.side.subagents:
            yield from self._subagent(self.subagents.launched_by(block.id))

    def _plan(self, when: str, agent: str, text: str) -> Iterator[Text]:
        if (text := text.strip()) and self._plans.first(text):
            yield Text(when, agent, "plan", text)

    def _result(self, record: Record, agent: str, block: Block) -> Iterator[Turn]:
        when, call, failed = record.timestamp, block.tool_use_id, bool(block.is_error)
        text, typed, plan = markup.without_reminders(text_of(block.content)), "", ""
        if failed:
            text, typed = markup.failure(text)
        elif text.startswith("User has approved"):
            text, plan = markup.approval(text)
        if call in self._agent_calls:
            text, named = markup.report(text)
            self.subagents.link(call, whole([bytes(record.tool_use_result)], Sidecar).agent_id or named)
            yield from self._subagent(self.subagents.launched_by(call))
            text = text if self._reports.arrived(text) else ""
        images = () if isinstance(block.content, str) else tuple(_images(when, agent, block.content))
        if self.side.outputs and (path := self.side.take_output(text)):
            pieces = self.side.text(path)
            for piece in chain([next(pieces, text)], pieces):
                yield Result(when, agent, call, markup.uncoloured(piece), failed, images)
                images = ()
        else:
            yield Result(when, agent, call, markup.uncoloured(text), failed, images)
        if typed:
            yield Text(when, agent, "prompt", typed)
        if plan:  # news only if the user edited it
            yield from self._plan(when, agent, plan)

    def _aside(self, record: Record, agent: str) -> Iterator[Turn]:
        """What was typed without becoming a message: a local command, or a prompt sent while Claude works."""
        if record.uuid and not self._seen.first(record.uuid):
            return
        attached, unplaced = record.attachment, Record(timestamp=record.timestamp)
        if record.type == "system":
            yield from self._said(unplaced, agent, text_of(record.content))
        elif attached and attached.type == "queued_command":
            if self._queued.arrived(text := text_of(attached.prompt)) and not attached.is_meta:
                yield from self._said(unplaced, agent, text)
            if not isinstance(attached.prompt, str):
                yield from _images(record.timestamp, agent, attached.prompt)
        elif record.operation == "enqueue":
            self._queue.append(text_of(record.content))
        elif record.operation == "popAll":  # taken back to be edited
            self._queue.clear()
        elif record.operation and self._queue:
            named = text_of(record.content)
            text = self._queue.pop(self._queue.index(named) if named in self._queue else 0)
            # After `dequeue` a message follows. After `remove`, older clients write nothing more.
            if record.operation == "remove" and self._queued.sent(text):
                yield from self._said(unplaced, agent, text)


def _images(when: str, agent: str, content: list[Block]) -> Iterator[Image]:
    for block in content:
        if block.type == "image" and block.source and block.source.data:
            yield Image(when, agent, block.source.media_type, block.source.data)
