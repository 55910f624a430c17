"""Which of a session's files is what."""

import re
from collections.abc import Iterator

from archive.claude.transcript.records import Sidecar, content_text, whole
from archive.content import CHUNK, Content, Files, blocks


class SideFiles:
    """`subagents` and `outputs` hold the files that nothing has shown yet: a reader takes from them."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.transcript = next(iter(files), "")
        own = self.transcript.removesuffix(".jsonl") + "/"
        self._title = own + "custom-title.json"
        self.plans = [path for path in files if path.startswith("plans/")]
        self.subagents = {
            _name(path).removesuffix(".jsonl").removeprefix("agent-"): path
            for path in files
            if path.startswith(own + "subagents/") and path.endswith(".jsonl")
        }
        # Older clients do not record which call began a subagent.
        self.launches = {
            self._sidecar(path.removesuffix(".jsonl") + ".meta.json").tool_use_id: agent
            for agent, path in self.subagents.items()
        }
        self.launches.pop("", None)
        self.outputs = {
            _name(path): path
            for path in files
            if path.startswith(own + "tool-results/") and path.endswith((".txt", ".json"))
        }

    def custom_title(self) -> str:
        return self._sidecar(self._title).custom_title

    def take_output(self, preview: str) -> str | None:
        """The path of the file that holds the whole of an output which was too large for the transcript."""
        pointer = re.search(r"saved to:? [^\n]*tool-results[/\\]([\w.-]*\w)", preview[:1000])
        return self.outputs.pop(pointer[1], None) if pointer else None

    def text(self, path: str) -> Iterator[str]:
        """A file's text, in pieces of whole lines. Up to a few megabytes are one piece."""
        for block in blocks(_gathered(self._files[path])):
            yield (path.endswith(".json") and content_text(block)) or block.decode(errors="replace")

    def _sidecar(self, path: str) -> Sidecar:
        return whole(self._files.get(path, ()), Sidecar)


def _gathered(chunks: Content) -> Iterator[bytes]:
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if len(held) >= CHUNK:
            yield bytes(held)
            held.clear()
    if held:
        yield bytes(held)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
