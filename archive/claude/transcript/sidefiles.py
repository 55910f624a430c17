"""Sorts a session's files by what they hold."""

import base64
import re
from collections.abc import Iterator

from archive.claude.files import layout
from archive.claude.files.memory_layout import MemoryPlace
from archive.claude.transcript.markup import uncoloured
from archive.claude.transcript.records import Sidecar, content_text, whole
from archive.claude.transcript.summary import Basis
from archive.claude.transcript.turns import Branch, Envelope, Image, Result, Text, Turn
from archive.content import CHUNK, Content, Files, blocks
from archive.units import show_size

# Claude Code runs these subagents for its own purposes, and the user never sees them.
_BOOKKEEPING = ("acompact-", "aprompt_suggestion-")
_IMAGE_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp"}
_LARGEST_IMAGE = 20 << 20


def is_bookkeeping(agent: str) -> bool:
    return agent.startswith(_BOOKKEEPING)


class SideFiles:
    """`subagents` and `outputs` hold the files that have not been shown yet. The reader removes each as it reads it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.transcript = next(iter(files), "")
        self.session_id = _name(self.transcript).removesuffix(".jsonl")
        own = self.transcript.removesuffix(".jsonl") + "/"
        self._title = own + "custom-title.json"
        side = sorted(list(files)[1:])
        self.is_memory = MemoryPlace.of_file(self.transcript) is not None
        rescued = list(filter(layout.is_rescued, side))  # they are kept only beside a transcript without messages
        has_transcript = not self.is_memory and not rescued and any(files.get(self.transcript, ()))
        self.basis: Basis = (
            "transcript" if has_transcript else "memory" if self.is_memory else "prompts" if rescued else "side files"
        )
        # The files of each branch. Rescued prompts stand in for a transcript that was deleted.
        self.transcripts: dict[Branch | None, list[str]] = {None: [self.transcript] if has_transcript else rescued}
        self.transcripts |= {_branch(path): [path] for path in side if layout.is_branch(path) and path not in rescued}
        self.subagents: dict[str, str] = {}
        for path in filter(layout.is_subagent, side):
            agent = _name(path).removesuffix(".jsonl").removeprefix("agent-")
            self.subagents[path if agent in self.subagents else agent] = path
        # Older clients do not record which call started a subagent.
        self.launches = {
            self._sidecar(path.removesuffix(".jsonl") + ".meta.json").tool_use_id: agent
            for agent, path in self.subagents.items()
        }
        self.launches.pop("", None)
        self.outputs = {
            _name(path): path
            for path in side
            if path.startswith(own + "tool-results/") and path.endswith((".txt", ".json"))
        }
        self.plans = list(filter(layout.is_plan, side))
        self._uploads = [path for path in side if path.startswith("uploads/")]

    def custom_title(self) -> str:
        return self._sidecar(self._title).custom_title

    def take_output(self, preview: str) -> str | None:
        """The path of the file that holds the whole of an output which was too large for the transcript."""
        pointer = re.search(r"saved to:? [^\n]*tool-results[/\\]([\w.-]*\w)", preview[:1000])
        return self.outputs.pop(pointer[1], None) if pointer else None

    def text(self, path: str) -> Iterator[str]:
        """A file's text, in pieces of whole lines. A file of up to a few megabytes is one piece."""
        for block in blocks(_gathered(self._files[path])):
            yield (path.endswith(".json") and content_text(block)) or block.decode(errors="replace")

    def memory_notes(self) -> Iterator[Text]:
        for path in sorted(self._files):
            if place := MemoryPlace.of_file(path):
                text = b"".join(self._files[path]).decode("utf-8-sig", "replace")
                yield Text(Envelope(), "memory", text.strip(), place.name_of(path))

    def unattached(self) -> Iterator[Turn]:
        """The outputs that no result pointed to, the plans, and the uploaded files."""
        envelope = Envelope(unattached=True)
        for path in self.outputs.values():
            yield from (Result(envelope, "", "", uncoloured(text)) for text in self.text(path))
        for path in self.plans:
            yield from (Text(envelope, "plan", text.strip()) for text in self.text(path))
        for path in self._uploads:
            yield from self._upload(envelope, path)

    def _upload(self, envelope: Envelope, path: str) -> Iterator[Turn]:
        content, name = self._files[path], _name(path)
        size, image_type = sum(map(len, content)), _IMAGE_TYPES.get(name.rpartition(".")[2].lower())
        if size and not image_type and not name.endswith(".pdf") and not any(b"\0" in chunk for chunk in content):
            yield from (Text(envelope, "document", text.strip(), name) for text in self.text(path))
            return
        yield Text(envelope, "document", f"{name}, {show_size(size)}", name)
        if image_type and size <= _LARGEST_IMAGE:
            yield Image(envelope, f"image/{image_type}", base64.b64encode(b"".join(content)).decode())

    def _sidecar(self, path: str) -> Sidecar:
        return whole(self._files.get(path, ()), Sidecar)


def _branch(path: str) -> Branch:
    _, is_snapshot, snapshot = path.rpartition(".jsonl.branch-")
    return Branch("snapshot", snapshot) if is_snapshot else Branch("set-aside", _name(path).partition(".")[2])


def _gathered(chunks: Content) -> Iterator[bytes]:
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if len(pending) >= CHUNK:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
