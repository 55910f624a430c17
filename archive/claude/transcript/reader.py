"""The one reader: records in, numbered turns out, with nothing twice and none of Claude Code's bookkeeping."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

from msgspec.structs import replace

from archive.claude.transcript import markup, questions, speakers
from archive.claude.transcript.branches import OnBranch, merged
from archive.claude.transcript.lookahead import Lookahead
from archive.claude.transcript.markup import Said
from archive.claude.transcript.numbering import numbered
from archive.claude.transcript.records import (
    ContentBlock,
    Record,
    Sidecar,
    Source,
    batches,
    blocks_of,
    shallow,
    text_of,
    whole,
)
from archive.claude.transcript.repeats import Deliveries, Recent, Seen
from archive.claude.transcript.rewinds import branch_changes
from archive.claude.transcript.sidefiles import SideFiles, is_bookkeeping
from archive.claude.transcript.subagents import Subagents
from archive.claude.transcript.turns import Branch, Call, Envelope, Image, Result, Text, Turn
from archive.content import Files

# A subagent that is nested more deeply is read after the transcript, because each level holds a few megabytes.
DEEPEST = 6
AGENT_TOOLS = ("Agent", "Task")

Watch = Callable[[list[Record], str], None]  # is given each batch of records, and the subagent whose file it is
TurnSource = Callable[[range | None], Iterator[Turn]]  # gives the turns that have those numbers, or all of them


def turn_source(files: Files) -> TurnSource:
    """Each call reads the files again. Abandoned branches are marked."""
    rewinds = branch_changes(files)
    return lambda part: within(TurnReader(files, rewinds=rewinds).turns(), part)


def within(turns: Iterable[Turn], part: range | None) -> Iterator[Turn]:
    return iter(turns) if part is None else (turn for turn in turns if turn.number in part)


class TurnReader:
    """Reads one session once. `rewinds` is what `rewinds.branch_changes` found, if abandoned branches matter."""

    def __init__(
        self, files: Files, watch: Watch | None = None, rewinds: Mapping[str, Branch | None] | None = None
    ) -> None:
        self._side = SideFiles(files)
        self._subagents = Subagents(self._side.launches)
        self._files, self._watch, self._rewinds = files, watch, dict(rewinds or {})
        self._have_files = frozenset(self._side.subagents)
        self._seen, self._plans = Seen(), Seen()
        self._queued, self._reports = Deliveries(), Deliveries()
        self._queue: list[tuple[Envelope, str]] = []  # typed while Claude was working
        self._tools: Recent[str] = Recent()  # by call id
        self._warmups: set[str] = set()
        self._shell_commands = self._depth = 0
        self._last_hook_message = ""

    def turns(self) -> Iterator[Turn]:
        """Every branch, with each subagent after its call, and then the side files that no record points to."""
        if self._side.is_memory:
            return numbered(self._side.memory_notes())
        return numbered(chain(self._transcripts(), self._remainder()))

    def _transcripts(self) -> Iterator[Turn]:
        transcripts = self._side.transcripts.items()
        records = Lookahead(merged({branch: self._records(paths, "") for branch, paths in transcripts}))
        own_ids, rewound = ("", self._side.session_id), None
        for on_branch in records:
            branch, record = on_branch
            if self._rewinds and not branch:
                rewound = self._rewinds.pop(record.uuid, rewound)
            if record.type == "progress" and not (record.data and record.data.agent_id):  # of a hook or a command
                continue
            agent = self._subagents.of_sidechain(record) if record.is_sidechain and record.message else ""
            inherited = record.session_id not in own_ids
            yield from self._record(on_branch, self._envelope(record, agent, branch or rewound, inherited), records)

    def _remainder(self) -> Iterator[Turn]:
        for envelope, text in self._queue:
            if self._queued.sent(text):
                yield from self._texts(envelope, speakers.in_users_name(text, None, False))
        for agent in list(self._side.subagents):
            yield from self._subagent(agent, Envelope())
        for turn in self._side.unattached():
            if type(turn) is Text and turn.kind == "plan":
                yield from self._plan(turn.envelope, turn.text, "")
            else:
                yield turn

    def _subagent(self, agent: str, caller: Envelope) -> Iterator[Turn]:
        if self._depth < DEEPEST and (path := self._side.subagents.pop(agent, None)):
            self._depth += 1
            records = Lookahead(merged({None: self._records([path], agent)}))
            for on_branch in records:
                envelope = self._envelope(on_branch[1], agent, caller.branch, caller.inherited)
                yield from self._record(on_branch, envelope, records)
            self._depth -= 1

    def _records(self, paths: list[str], agent: str) -> Iterator[Record]:
        for batch in (batch for path in paths for batch in batches(self._files[path], Record)):
            if self._watch:
                self._watch(batch, agent)
            yield from batch

    def _envelope(self, record: Record, agent: str, branch: Branch | None, inherited: bool) -> Envelope:
        launcher = agent and self._subagents.launchers.get(agent, "")
        return Envelope(record.timestamp, record.cwd, record.git_branch or "", agent, launcher, branch, inherited)

    def _record(self, on_branch: OnBranch, envelope: Envelope, records: Lookahead) -> Iterable[Turn]:
        record = on_branch[1]
        if envelope.agent and (is_bookkeeping(envelope.agent) or envelope.agent in self._warmups):
            return ()
        match record.type:
            case "assistant":
                return self._by_claude(record, envelope, records)
            case "user":
                return () if self._waits_for_its_call(on_branch, records) else self._in_users_name(record, envelope)
            case "progress" if (live := record.data) and live.agent_id:
                # A subagent's turn as it was shown live. This is the only copy unless its file was kept.
                self._subagents.link(record.parent_tool_use_id or "", live.agent_id)
                if live.agent_id not in self._have_files and isinstance(turn := live.message, Record) and turn.message:
                    turn = replace(turn, cwd=turn.cwd or record.cwd)
                    inner = self._envelope(turn, live.agent_id, envelope.branch, envelope.inherited)
                    return self._record((None, turn), inner, Lookahead(iter(())))
            case "queue-operation":
                return self._queue_operation(record, envelope)
            case _ if self._seen.first(record.uuid) if record.uuid else record.type in ("system", "attachment"):
                return self._by_client(record, envelope)
        return ()

    def _waits_for_its_call(self, on_branch: OnBranch, records: Lookahead) -> bool:
        """A quick tool's result can be recorded before its call. It is then read again after the call."""
        for block in _blocks(on_branch[1]):
            if (call := block.tool_use_id) and self._tools.get(call) is None:
                break
        else:
            return False
        return records.postpone(on_branch, lambda later: any(each.id == call for each in _blocks(later)))

    def _unseen_blocks(self, record: Record) -> list[ContentBlock]:
        return [block for block in _blocks(record) if not record.uuid or self._seen.first((record.uuid, _gist(block)))]

    def _by_claude(self, record: Record, envelope: Envelope, records: Lookahead) -> Iterator[Turn]:
        for block in () if record.is_meta else self._unseen_blocks(record):
            if block.type.endswith("tool_use"):
                yield from self._call(envelope, block)
            elif block.type.endswith("tool_result"):
                yield from self._result(record, envelope, block)
            elif block.type == "image":
                yield from _images(envelope, block)
            elif not (text := (block.thinking or block.text or text_of(block)).strip()):
                continue
            elif block.type == "thinking":
                yield Text(envelope, "thinking", text)
            elif record.is_api_error_message or _is_made_up(record, records):
                if text != "No response requested.":
                    yield Text(envelope, "notice", text)
            elif not envelope.agent or self._reports.sent(text):
                yield Text(envelope, "reply", text)

    def _in_users_name(self, record: Record, envelope: Envelope) -> Iterator[Turn]:
        message = []
        for block in self._unseen_blocks(record):
            if block.type.endswith("tool_result"):
                yield from self._result(record, envelope, block)
            else:
                message.append(block)
        if not message:
            return
        text = text_of(message).strip()
        if record.is_compact_summary:
            yield Text(envelope, "summary", text)
        elif envelope.agent and text == "Warmup":  # clients 2.0.x start subagents just to fill the prompt cache
            self._warmups.add(envelope.agent)
        elif not envelope.agent or not self._subagents.briefed(envelope.agent, text):
            if record.plan_content:
                self._plans.first(record.plan_content.strip())
            if not envelope.agent:
                self._take_from_queue(text)
            yield from self._texts(envelope, speakers.in_users_name(message, record.origin, record.is_meta))
            yield from () if record.is_meta and not record.origin else _images(envelope, message)

    def _by_client(self, record: Record, envelope: Envelope) -> Iterator[Turn]:
        if (attached := record.attachment) and attached.type == "queued_command":
            if self._queued.arrived(text_of(attached.prompt)):
                yield from self._texts(
                    envelope, speakers.in_users_name(attached.prompt, attached.origin, attached.is_meta)
                )
            yield from _images(envelope, attached.prompt)
        else:
            yield from self._texts(envelope, speakers.from_client(record))

    def _queue_operation(self, record: Record, envelope: Envelope) -> Iterator[Turn]:
        if record.operation == "enqueue":
            self._queue.append((envelope, text_of(record.content)))
        elif record.operation == "popAll":  # the user took the prompts back to edit them
            self._queue.clear()
        elif record.operation and self._queue:
            named = text_of(record.content)
            text = named if self._take_from_queue(named.strip()) else self._queue.pop(0)[1]
            # After `dequeue` a message follows. After `remove`, older clients write nothing more.
            if record.operation == "remove" and self._queued.sent(text):
                yield from self._texts(envelope, speakers.in_users_name(text, None, False))

    def _take_from_queue(self, text: str) -> bool:
        position = next((position for position, (_, each) in enumerate(self._queue) if each.strip() == text), None)
        return position is not None and bool(self._queue.pop(position))

    def _texts(self, envelope: Envelope, parts: Iterable[Said]) -> Iterator[Text]:
        previous = None
        for kind, text, name, shell, _ in parts:
            is_report, previous = (previous, kind) == ("notice", "output"), kind  # from a background subagent
            if not text or (is_report and not self._reports.arrived(text)):
                continue
            if kind == "hook":  # one message is recorded up to three times in a row, with different prefixes
                last, self._last_hook_message = self._last_hook_message, text
                if last and (last in text or text in last):
                    continue
            self._shell_commands += shell and kind == "prompt"
            kind = "brief" if envelope.agent and kind == "prompt" else kind
            yield Text(envelope, kind, text, name, f"!{self._shell_commands}" if shell else "")

    def _call(self, envelope: Envelope, block: ContentBlock) -> Iterator[Turn]:
        arguments = block.input or {}
        if not {dict, list}.isdisjoint(map(type, arguments.values())):
            arguments = shallow(arguments)
        self._tools.put(block.id, block.name)
        self._last_hook_message = ""
        if block.name in AGENT_TOOLS:
            self._subagents.asked(block.id, str(arguments.get("prompt")))
        elif block.name == "ExitPlanMode" and isinstance(arguments.get("plan"), str):
            yield from self._plan(envelope, arguments.pop("plan"), block.id)
        yield Call(envelope, block.id, block.name, arguments)
        if self._side.subagents:
            yield from self._subagent(self._subagents.launched_by(block.id), envelope)

    def _plan(self, envelope: Envelope, text: str, call: str) -> Iterator[Text]:
        if (text := text.strip()) and self._plans.first(text):
            yield Text(envelope, "plan", text, call=call)

    def _result(self, record: Record, envelope: Envelope, block: ContentBlock) -> Iterator[Turn]:
        call, failed = block.tool_use_id, bool(block.is_error)
        tool, text, typed, plan = self._tools.get(call) or "", markup.without_reminders(text_of(block.content)), "", ""
        if failed:
            text, typed = markup.failure(text)
        elif text.startswith("User has approved"):
            text, plan = markup.approval(text)
        elif tool in ("AskUserQuestion", ""):
            typed = questions.typed_answers(record.tool_use_result)
        if tool in AGENT_TOOLS:
            text, named = markup.report(text)
            self._subagents.link(call, whole([bytes(record.tool_use_result)], Sidecar).agent_id or named)
            yield from self._subagent(self._subagents.launched_by(call), envelope)
            text = text if self._reports.arrived(text) else ""
        images = () if isinstance(block.content, str) else tuple(_images(envelope, block.content))
        pieces = self._side.text(path) if self._side.outputs and (path := self._side.take_output(text)) else iter(())
        for piece in chain([next(pieces, text)], pieces):
            yield Result(envelope, call, tool, markup.uncoloured(piece), failed, images)
            images = ()
        if typed:
            yield Text(envelope, "prompt", typed)
        if plan:  # new only if the user edited it
            yield from self._plan(envelope, plan, call)


def _blocks(record: Record) -> list[ContentBlock]:
    return blocks_of(record.message.content) if record.message else []


def _gist(block: ContentBlock) -> str:
    return block.id or block.tool_use_id or block.text or block.thinking or repr(block)


def _is_made_up(record: Record, records: Lookahead) -> bool:
    """Whether Claude Code wrote this reply itself. It marks the start of an interrupted reply in the same way."""
    if not record.message or record.message.model != "<synthetic>":
        return False
    following = next((each.message for each in records.upcoming() if each.message), None)
    return not (following and text_of(following.content).startswith(markup.INTERRUPTION))


def _images(envelope: Envelope, content: str | list[ContentBlock] | ContentBlock) -> Iterator[Image]:
    for block in blocks_of(content):
        if block.type == "image" and isinstance(block.source, Source) and block.source.data:
            yield Image(envelope, block.source.media_type, block.source.data)
