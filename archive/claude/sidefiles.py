"""Which of a session's files is what."""

import re
from collections.abc import Iterator

from archive.claude.records import Sidecar, whole
from archive.content import Files, blocks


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
        self.outputs = {
            _name(path): path
            for path in files
            if path.startswith(own + "tool-results/") and path.endswith((".txt", ".json"))
        }

    def custom_title(self) -> str:
        return self._sidecar(self._title).custom_title

    def launching_call(self, agent: str) -> str:
        """The id of the call that began a subagent. Older clients do not record it."""
        return self._sidecar(self.subagents[agent].removesuffix(".jsonl") + ".meta.json").tool_use_id

    def take_output(self, preview: str) -> str | None:
        """The path of the file that holds the whole of an output which was too large for the transcript."""
        pointer = re.search(r"saved to:? [^\n]*tool-results[/\\]([\w.-]*\w)", preview[:1000])
        return self.outputs.pop(pointer[1], None) if pointer else None

    def text(self, path: str) -> Iterator[str]:
        """A file's text, in pieces of whole lines."""
        return (block.decode(errors="replace") for block in blocks(self._files[path]))

    def _sidecar(self, path: str) -> Sidecar:
        return whole(self._files.get(path, ()), Sidecar)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
