"""How a secret got into a session, as far as the redacted records around its marker tell."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from archive.claude.files import layout
from archive.claude.transcript import speakers
from archive.claude.transcript.records import ContentBlock, Record, batches, blocks_of, moment, text_of
from archive.content import Files, numbered_lines
from archive.recall.secrets.file_reads import absolute_in, file_of_match, files_printed_by
from archive.redact.markers import MARKER, marker

_LONGEST_COMMAND, _FIRST_LINES = 2000, 500
_SIGNS = (b'tool_use"', b"tool-results/", b"<bash-input>")  # of the records that are needed without a marker
_SAVED_OUTPUT = re.compile(rb"tool-results/([\w.-]*\w)")
_ATTACHED_PATH = re.compile(rb'"(?:filename|path)":"(/[^"\\]+)"')


class Way(Enum):
    TYPED = auto()
    FILE = auto()
    COMMAND = auto()
    TOOL = auto()
    HOOK = auto()
    MEMORY = auto()
    CLAUDE = auto()  # Claude wrote it, which usually means that it repeats what it was given
    UNKNOWN = auto()


class Arrival(NamedTuple):
    way: Way
    detail: str = ""  # the file, the command, the tool or the hook
    files: tuple[str, ...] = ()  # the absolute paths of the files that it was read from
    time: float | None = None


class _Call(NamedTuple):
    tool: str
    command: str = ""
    path: str = ""
    folder: str = ""
    kinds: frozenset[str] = frozenset()  # of the markers in its input


class _Marked(NamedTuple):
    """A line with a marker."""

    line: bytes
    record: Record | None
    shell: _Call | None  # the last `!` command before it


class Arrivals:
    """Reads one session's redacted files once, and then answers for each of its secrets."""

    def __init__(self, files: Files, wanted: Container[tuple[str, int]] = ()) -> None:
        """Of a file with many markers, only the first lines are kept, and the `wanted` ones by key and number."""
        self._wanted = wanted
        self._marked: dict[str, dict[int, _Marked]] = {}
        self._calls: dict[str, _Call] = {}
        self._saved: dict[str, Record] = {}  # by the name of a file in tool-results/, the record that points to it
        self._answers: dict[tuple[str, int, str], list[Arrival]] = {}
        for path, content in files.items():
            self._read(path, numbered_lines(content))

    def of(self, kind: str, lines: Mapping[str, Iterable[int]]) -> list[Arrival]:
        """Each way in which the secret on those lines arrived, earliest first. With no lines, any of that kind."""
        places = [(key, number) for key, numbers in lines.items() for number in numbers]
        if not any(number in self._marked.get(key, ()) for key, number in places):
            places = [(key, number) for key, marked in self._marked.items() for number in marked]
        found = sorted(
            (each for place in places for each in self._at(*place, kind)), key=lambda each: each.time or float("inf")
        )
        known = [each for each in found if each.way is not Way.UNKNOWN]
        return [*known[:1], *(each for each in known[1:] if each.way is not Way.CLAUDE)] or found[:1]

    def _read(self, path: str, lines: Iterable[tuple[int, bytes]]) -> None:
        key, has_records, shell = layout.file_key(path), layout.is_records(path), None
        marked = self._marked.setdefault(key, {})
        for number, line in lines:
            has_marker = (len(marked) < _FIRST_LINES or (key, number) in self._wanted) and b"[REDACTED:" in line
            record = None
            if has_records and (has_marker or any(sign in line for sign in _SIGNS)):
                record = _message_in(line)
            if record:
                shell = self._note_calls(record, line) or shell
            if has_marker:
                marked[number] = _Marked(line, record, shell)

    def _note_calls(self, record: Record, line: bytes) -> _Call | None:
        """Returns the `!` command, if the record is one."""
        for block in _blocks(record):
            if block.type.endswith("tool_use"):
                self._calls.setdefault(block.id, _call(block, record.cwd))
            elif block.tool_use_id and (pointer := _SAVED_OUTPUT.search(line)):
                self._saved.setdefault(pointer[1].decode(), record)
            elif block.text.startswith("<bash-input>"):
                command = block.text.removeprefix("<bash-input>").removesuffix("</bash-input>")
                return _Call("Bash", command[:_LONGEST_COMMAND], folder=record.cwd)
        return None

    def _at(self, key: str, number: int, kind: str) -> list[Arrival]:
        if (key, number, kind) not in self._answers:
            marked = self._marked.get(key, {}).get(number)
            is_there = marked and marker(kind) in marked.line
            self._answers[key, number, kind] = self._explain(key, marked, kind) if marked and is_there else []
        return self._answers[key, number, kind]

    def _explain(self, key: str, marked: _Marked, kind: str) -> list[Arrival]:
        name, record = key.rpartition("/")[2], marked.record
        if record:
            found = list(self._in_record(record, marked, kind))
        elif "/tool-results/" in key:
            record = self._saved.get(name)
            calls = [block.tool_use_id for block in _blocks(record)] if record else [name.partition(".")[0]]
            output = marked.line.decode(errors="replace")
            found = [_from_call(self._calls[each], output, kind) for each in calls if each in self._calls]
        else:
            found = [Arrival(Way.CLAUDE)] * (layout.is_plan(key) or key.startswith("tasks/"))
        time = moment(record.timestamp) if record else None
        return [each._replace(time=time) for each in found or [Arrival(Way.UNKNOWN)]]

    def _in_record(self, record: Record, marked: _Marked, kind: str) -> Iterator[Arrival]:
        sign, attached = marker(kind).decode(), record.attachment
        if record.type in ("assistant", "summary", "ai-title"):
            calls = (self._calls[block.id] for block in _blocks(record) if block.id in self._calls)
            yield next((_written(call) for call in calls if kind in call.kinds), Arrival(Way.CLAUDE))
        elif record.type in ("last-prompt", "custom-title"):
            yield Arrival(Way.TYPED)
        elif attached and attached.type.startswith("hook_"):
            yield Arrival(Way.HOOK, attached.hook_name)
        elif attached and not attached.prompt:
            # An attachment that holds several files gives the path of each before its text.
            if paths := _ATTACHED_PATH.findall(marked.line, 0, marked.line.find(sign.encode())):
                yield _from_file(paths[-1].decode(errors="replace"))
        elif record.type in ("user", "attachment", "queue-operation") and not record.is_compact_summary:
            results = [block for block in _blocks(record) if block.tool_use_id in self._calls]
            # An edit's result does not show the whole file, but the record keeps it.
            for block in [block for block in results if sign in text_of(block.content)] or results[:1]:
                yield _from_call(self._calls[block.tool_use_id], text_of(block.content), kind)
            content = attached.prompt if attached else _blocks(record) or record.content
            for part in speakers.in_users_name(content, (attached or record).origin, (attached or record).is_meta):
                if sign in part.text and part.kind in ("prompt", "document"):
                    yield Arrival(Way.CLAUDE if record.is_sidechain else Way.TYPED)
                elif sign in part.text and part.shell and marked.shell:
                    yield _from_call(marked.shell, part.text, kind)
                elif sign in part.text and part.kind == "hook":
                    yield Arrival(Way.HOOK, part.name)


def _message_in(line: bytes) -> Record | None:
    """A subagent's message may be wrapped in a record of its parent's."""
    record = next((each for batch in batches([line], Record) for each in batch), None)
    if record and record.data and isinstance(inner := record.data.message, Record):
        inner.is_sidechain, inner.cwd = True, inner.cwd or record.cwd
        return inner
    return record


def _blocks(record: Record) -> list[ContentBlock]:
    return blocks_of(record.message.content) if record.message else []


def _call(block: ContentBlock, folder: str) -> _Call:
    given = {name: value for name, value in (block.input or {}).items() if isinstance(value, str)}
    path = given.get("file_path") or given.get("notebook_path") or given.get("path", "")
    kinds = frozenset(
        kind.decode() for text in given.values() for kind in MARKER.findall(text.encode(errors="replace"))
    )
    return _Call(block.name, given.get("command", "")[:_LONGEST_COMMAND], path, folder, kinds)


def _from_file(path: str) -> Arrival:
    return Arrival(Way.FILE, path, (path,) if path.startswith("/") else ())


def _written(call: _Call) -> Arrival:
    return Arrival(Way.CLAUDE, call.command or call.path)


def _from_call(call: _Call, output: str, kind: str) -> Arrival:
    lines = [line for line in output.split("\n") if marker(kind).decode() in line]
    if call.command:
        return Arrival(Way.COMMAND, call.command, tuple(files_printed_by(call.command, lines, call.folder)))
    if call.tool in ("Agent", "Task", "ExitPlanMode") or (kind in call.kinds and call.tool != "Grep"):
        return _written(call)
    if call.tool == "Grep":
        named = (file_of_match(line, call.folder) for line in lines)
        path = next(filter(None, named), "") or (call.path if "." in call.path.rpartition("/")[2][:-1] else "")
        return _from_file(absolute_in(call.folder, path)) if path else Arrival(Way.TOOL, call.tool)
    is_file_tool = call.path and not call.tool.startswith("mcp__")
    return _from_file(absolute_in(call.folder, call.path)) if is_file_tool else Arrival(Way.TOOL, call.tool)
