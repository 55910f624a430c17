"""The one reader: records in, turns out, with nothing twice and none of the client's bookkeeping."""

from collections.abc import Callable, Iterator
from itertools import chain

from archive.claude import markup
from archive.claude.records import Block, Record, batches, shallow
from archive.claude.repeats import Echoes, Seen
from archive.claude.sidefiles import SideFiles
from archive.claude.turns import AGENT_TOOLS, Call, Image, Kind, Result, Text, Turn
from archive.content import Files

Watcher = Callable[[list[Record]], None]


class Reader:
    """Reads each file of one session once, in any order."""

    def __init__(self, files: Files) -> None:
        self.side = SideFiles(files)
        self.launches: dict[str, str] = {}  # call id -> subagent, of those whose turns are in the transcript
        self._files = files
        self._filed = frozenset(self.side.subagents)
        self._seen, self._plans = Seen(), Seen()
        self._queued, self._briefs, self._reports = Echoes(), Echoes(), Echoes()
        self._queue: list[str] = []
        self._open_agent_calls: dict[str, object] = {}  # id -> prompt
        self._sidechains: dict[str | None, str] = {}  # uuid -> subagent

    def turns(self, path: str, agent: str = "", watch: Watcher | None = None) -> Iterator[Turn]:
        """The turns of the transcript, or of that subagent's file, in the order in which they were written."""
        last = ""
        for batch in batches(self._files.get(path, ()), Record):
            if watch:
                watch(batch)
            for record in batch:
                kind = record.type
                if kind == "assistant" or kind == "user":
                    inline = record.is_sidechain and not agent
                    yield from self._message(record, self._sidechain(record) if inline else agent)
                elif kind == "progress":
                    if record.data and record.data.agent_id:
                        yield from self._progress(record)
                elif kind == "attachment" or kind == "queue-operation" or record.subtype == "local_command":
                    yield from self._aside(record, agent)
            last = batch[-1].timestamp if batch else last
        while self._queue and not agent:  # typed, but the session ended first
            yield from self._said(Record(timestamp=last), "", self._queue.pop(0))

    def leftovers(self) -> Iterator[Turn]:
        """The outputs and plans that no turn has shown. To be read last."""
        for path in self.side.outputs.values():
            yield from (Result("", "", "", markup.uncoloured(text)) for text in self.side.text(path))
        for path in self.side.plans:
            for text in self.side.text(path):
                yield from self._plan("", "", text)

    def _message(self, record: Record, agent: str) -> Iterator[Turn]:
        if record.is_meta or not record.message or not (content := record.message.content):
            return
        when = record.timestamp
        for block in [Block("text", content)] if isinstance(content, str) else content:
            gist = block.id or block.tool_use_id or block.text or block.thinking or block.source
            if not gist or (record.uuid and not self._seen.first((record.uuid, str(gist)))):
                continue
            kind = block.type
            if kind == "tool_result":
                yield from self._result(when, agent, block)
            elif kind == "tool_use" or kind == "server_tool_use":
                yield from self._call(when, agent, block)
            elif kind == "thinking":
                yield Text(when, agent, "thinking", block.thinking.strip())
            elif kind == "image":
                yield from _images(when, agent, [block])
            elif not (text := block.text.strip()):
                continue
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
            else:
                if self._queue and block.text in self._queue:
                    self._queue.remove(block.text)
                yield from self._said(record, agent, text)

    def _said(self, record: Record, agent: str, text: str) -> Iterator[Text]:
        for kind, part in markup.said(text):
            if not part or (kind == "output" and "<result>" in text and not self._reports.arrived(part)):
                continue
            if not agent or kind != "prompt":
                yield Text(record.timestamp, agent, kind, part, record.parent_uuid)
            elif self._briefs.arrived(part):
                yield Text(record.timestamp, agent, "brief", part)

    def _call(self, when: str, agent: str, block: Block) -> Iterator[Turn]:
        arguments = block.input or {}
        for key, value in arguments.items():
            if isinstance(value, (list, dict)):
                arguments[key] = shallow(value)
        if block.name in AGENT_TOOLS and isinstance(prompt := arguments.get("prompt"), str):
            self._open_agent_calls[block.id] = prompt
            self._briefs.sent(prompt)
        elif block.name == "ExitPlanMode" and isinstance(arguments.get("plan"), str):
            yield from self._plan(when, agent, arguments.pop("plan"))
        yield Call(when, agent, block.id, block.name, arguments)

    def _plan(self, when: str, agent: str, text: str) -> Iterator[Text]:
        if (text := text.strip()) and self._plans.first(text):
            yield Text(when, agent, "plan", text)

    def _result(self, when: str, agent: str, block: Block) -> Iterator[Turn]:
        call, failed, launched = block.tool_use_id, bool(block.is_error), ""
        text = markup.without_reminders(_text(block.content))
        after: tuple[Kind, str] = ("prompt", "")
        if failed:
            text, typed = markup.failure(text)
            after = ("prompt", typed)
        elif text.startswith("User has approved"):
            text, _, plan = text.partition("\n## Approved Plan")
            if self._plans.first(plan := plan.partition("\n")[2].strip()):
                after = ("plan", plan)  # edited before it was approved
        if self._open_agent_calls.pop(call, None) is not None:
            text, launched = markup.report(text)
            text = text if self._reports.arrived(text) else ""
        images = () if isinstance(block.content, str) else tuple(_images(when, agent, block.content))
        if self.side.outputs and (path := self.side.take_output(text)):
            pieces = self.side.text(path)
            for piece in chain([next(pieces, text)], pieces):
                yield Result(when, agent, call, markup.uncoloured(piece), failed, images, launched)
                images = ()
        else:
            yield Result(when, agent, call, markup.uncoloured(text), failed, images, launched)
        if after[1]:
            yield Text(when, agent, *after)

    def _aside(self, record: Record, agent: str) -> Iterator[Turn]:
        """What was typed without becoming a message: a local command, or a prompt sent while Claude worked."""
        attached = record.attachment
        if record.uuid and not self._seen.first(record.uuid):
            return
        if record.type == "system":
            yield from self._said(record, agent, _text(record.content))
        elif attached and attached.type == "queued_command":
            if self._queued.arrived(text := _text(attached.prompt)) and not attached.is_meta:
                yield from self._said(Record(timestamp=record.timestamp), agent, text)
            if not isinstance(attached.prompt, str):
                yield from _images(record.timestamp, agent, attached.prompt)
        elif record.operation == "enqueue":
            self._queue.append(_text(record.content))
        elif record.operation == "popAll":  # taken back, unsent
            self._queue.clear()
        elif record.operation and self._queue:
            named = _text(record.content)
            text = self._queue.pop(self._queue.index(named) if named in self._queue else 0)
            # After `dequeue` a message follows. After `remove`, older clients write nothing more.
            if record.operation == "remove" and self._queued.sent(text):
                yield from self._said(record, agent, text)

    def _progress(self, record: Record) -> Iterator[Turn]:
        """A subagent's turn as it was shown live: the only copy, unless the subagent's file was kept."""
        assert record.data
        agent, inner = record.data.agent_id, record.data.message
        self.launches[record.parent_tool_use_id or ""] = agent
        if agent in self._filed or not isinstance(inner, Record):
            return iter(())
        return self._message(inner, agent)

    def _sidechain(self, record: Record) -> str:
        """The first clients wrote subagents into the transcript, tied to their call by its prompt alone."""
        agent = record.agent_id or self._sidechains.get(record.parent_uuid) or record.uuid[:8] or "subagent"
        self._sidechains[record.uuid] = agent
        if not record.parent_uuid and record.message:
            prompt = _text(record.message.content)
            for call, asked in self._open_agent_calls.items():
                if asked == prompt and call not in self.launches:
                    self.launches[call] = agent
                    break
        return agent


def _text(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content if block.text)


def _images(when: str, agent: str, content: list[Block]) -> Iterator[Image]:
    for block in content:
        if block.type == "image" and block.source and block.source.data:
            yield Image(when, agent, block.source.media_type, block.source.data)
