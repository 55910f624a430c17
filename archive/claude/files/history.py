"""Read history.jsonl, in which Claude Code keeps every prompt that was typed, and paste-cache/, with long pastes.

Claude Code's cleanup deletes transcripts and pastes, but not the history.
"""

import re
import stat
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from archive.claude.files import layout
from archive.claude.files.live import LiveFile, find_file, list_folder
from archive.claude.files.reading import ChangedError, chunks
from archive.content import blocks, lines
from archive.units import DAY

HISTORY, PASTES = "history.jsonl", "paste-cache"
LARGEST_PASTE = 64 << 20
LONGEST_SESSION = 90 * DAY  # a transcript that ends later than this after a prompt is not searched for it

_EARLIEST, _LATEST = 10**11, 2**37 * 1000  # milliseconds
_PLACEHOLDER = re.compile(r"\[(?:Pasted text|\.\.\.Truncated text) #([0-9]+)(?: \+[0-9]+ lines?)?(?:\.\.\.)?\]")
_SLASH_COMMAND = re.compile(r"\s*/[\w:.-]*(?:\s|$)")  # and not a path, which has a second slash


class Paste(msgspec.Struct, rename="camel", gc=False):
    type: str = "text"
    content: str | None = None  # a short paste
    content_hash: str | None = None  # names the file of a long one


class Prompt(msgspec.Struct, rename="camel", gc=False):
    """One line of the history."""

    display: str  # as it was shown, with a placeholder for each paste
    timestamp: int | float  # in milliseconds
    project: str | None = None
    session_id: str | None = None  # old clients did not record it
    pasted_contents: dict[str, Paste] | None = None

    @property
    def time(self) -> float:
        return self.timestamp / 1000

    @property
    def session(self) -> str:
        """Prompts with no id are grouped by project and by day in UTC, under an id that every machine arrives at."""
        if self.session_id:
            return layout.session_id(self.session_id)
        import hashlib  # slow to import, and only old clients leave out the id

        day = time.strftime("%Y-%m-%d", time.gmtime(self.time))
        return derived_uuid(hashlib.sha256(f"{day} {self.project or ''}".encode()).hexdigest())

    @property
    def is_slash_command(self) -> bool:
        return bool(_SLASH_COMMAND.match(self.display))


def derived_uuid(digits: str) -> str:
    """A UUID of version 8, which the client never makes, from the hex digits of a hash."""
    return f"{digits[:8]}-{digits[8:12]}-8{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"


def is_derived_uuid(session: str) -> bool:
    return session[14:15] == "8" and bool(layout.UUID.fullmatch(session))


def find_history(claude_dir: Path, *, follow_links: bool = True) -> LiveFile | None:
    return find_file(claude_dir / HISTORY, follow_links=follow_links)


def read_history(history: LiveFile) -> Iterator[Prompt]:
    """In the order of the file. A line that is broken or blank is skipped."""
    decoder = msgspec.json.Decoder(Prompt)
    for block in blocks(chunks(history)):
        try:
            prompts = decoder.decode_lines(block)
        except (ValueError, RecursionError):
            prompts = []
            for line in lines([block]):
                with suppress(ValueError, RecursionError):
                    prompts.append(_parse_line(decoder, line))
        yield from (each for each in prompts if _EARLIEST < each.timestamp < _LATEST and each.display.strip())


def by_session(history: LiveFile, leave_out: Container[str | None] = ()) -> dict[str, list[Prompt]]:
    """The prompts of each session, oldest first."""
    sessions: dict[str, list[Prompt]] = {}
    for prompt in read_history(history):
        if prompt.session_id not in leave_out and (session := prompt.session) not in leave_out:
            sessions.setdefault(session, []).append(prompt)
    return {session: sorted(prompts, key=lambda each: each.timestamp) for session, prompts in sessions.items()}


def _parse_line(decoder: "msgspec.json.Decoder[Prompt]", line: bytes) -> Prompt:
    try:
        return decoder.decode(line)
    except ValueError:
        import json

        # JavaScript writes half of an emoji as an escape, which only the standard parser accepts.
        text = json.dumps(json.loads(line.decode("utf-8-sig", "replace").lstrip("\0")), ensure_ascii=False)
        return decoder.decode(text.encode(errors="replace"))


def parse_prompt(line: bytes) -> Prompt | None:
    """None if the line is broken."""
    with suppress(ValueError, RecursionError):
        prompt = _parse_line(msgspec.json.Decoder(Prompt), line)
        return prompt if _EARLIEST < prompt.timestamp < _LATEST else None
    return None


def prompts_with_paste(history: LiveFile, name: str) -> list[Prompt]:
    """The prompts that refer to the paste with that hash."""
    sign = name.encode()
    found = (line for block in blocks(chunks(history)) if sign in block for line in lines([block]) if sign in line)
    return [prompt for line in found if (prompt := parse_prompt(line))]


def find_pastes(claude_dir: Path) -> dict[str, LiveFile]:
    """The files of paste-cache/, by the hash that names each. No link is followed."""
    pastes = {}
    with suppress(OSError):
        for entry in list_folder(claude_dir / PASTES, follow_links=False):
            with suppress(FileNotFoundError):
                if entry.name.endswith(".txt") and stat.S_ISREG((found := entry.stat(follow_symlinks=False)).st_mode):
                    pastes[entry.name.removesuffix(".txt")] = LiveFile(entry.path, found)
    return pastes


def full_text(prompt: Prompt, pastes: dict[str, LiveFile]) -> str:
    """The prompt as it was sent. A paste that is gone keeps its placeholder."""

    def pasted(placeholder: re.Match[str]) -> str:
        paste = (prompt.pasted_contents or {}).get(placeholder[1])
        if paste and paste.type == "text" and paste.content is not None:
            return paste.content
        if paste and (file := pastes.get(paste.content_hash or "")) and file.stat.st_size <= LARGEST_PASTE:
            with suppress(OSError, ChangedError):
                return b"".join(chunks(file)).decode(errors="replace")
        return placeholder[0]

    return _PLACEHOLDER.sub(pasted, prompt.display) if prompt.pasted_contents else prompt.display
