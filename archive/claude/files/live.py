"""Find the sessions in Claude Code's folder, and account for every other file there. This changes nothing."""

import os
import stat
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from archive.claude.files import layout

_REPORTED = "dev-mods"  # code that Claude wrote in a session: never archived, but the user may want it
_LONGEST_FIRST_RECORD = 16 << 20


class LiveFile(msgspec.Struct):
    """A file as it was when it was found."""

    path: str
    stat: os.stat_result
    descriptor: int | None = None  # set to keep the file readable in case it is deleted


class LiveSession(msgspec.Struct):
    id: str
    folder: str  # its project folder's name
    # By path under Claude Code's folder, with the transcript first. Plans are not included.
    files: dict[str, LiveFile] = {}
    skipped: list[str] = []  # links, pipes and unreadable files

    @property
    def transcript(self) -> LiveFile | None:
        """Side files can outlive their transcript."""
        return self.files.get(layout.transcript_path(self.folder, self.id))

    @property
    def modified(self) -> float:
        """The time from which Claude Code's cleanup counts."""
        if transcript := self.transcript:
            return transcript.stat.st_mtime
        return max((file.stat.st_mtime for file in self.files.values()), default=0)

    @property
    def size(self) -> int:
        return sum(file.stat.st_size for file in self.files.values())

    def add(self, path: str, name: str) -> None:
        """Add a side file, or everything in a folder. Links are not followed."""
        try:
            name.encode()
            found = os.lstat(path)
            if stat.S_ISDIR(found.st_mode):
                for child in sorted(os.listdir(path)):
                    self.add(f"{path}/{child}", f"{name}/{child}")
            elif stat.S_ISREG(found.st_mode):
                self.files[name] = LiveFile(path, found)
            else:
                self.skipped.append(name)
        except FileNotFoundError:
            pass
        except (OSError, UnicodeEncodeError):
            self.skipped.append(name)


class Group(msgspec.Struct):
    """The entries of one project folder that belong to one session."""

    transcript: str | None = None
    others: list[os.DirEntry[str]] = []

    def as_session(self, session: str, folder: str) -> LiveSession:
        live = LiveSession(session, folder)
        if self.transcript:
            with suppress(FileNotFoundError):
                live.files[layout.transcript_path(folder, session)] = LiveFile(
                    self.transcript, os.stat(self.transcript)
                )
        for entry in self.others:
            is_loose = layout.LOOSE_SUBAGENT.fullmatch(entry.name)
            _, dot, ending = entry.name.partition(".")
            live.add(entry.path, f"projects/{folder}/{entry.name if is_loose else session + dot + ending}")
        return live


class Scan(msgspec.Struct):
    sessions: list[LiveSession] = []
    unreadable: list[str] = []  # folders that we may not list
    unrecognized: list[str] = []  # paths that are not archived, and may matter


def find_file(path: Path, *, follow_links: bool) -> LiveFile | None:
    """None unless it is a regular file."""
    try:
        found = os.stat(path, follow_symlinks=follow_links)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return LiveFile(str(path), found) if stat.S_ISREG(found.st_mode) else None


def list_folder(folder: str | Path, *, follow_links: bool = True) -> list[os.DirEntry[str]]:
    """Unless links are followed, a folder that is itself a link counts as empty."""
    try:
        if not follow_links and os.path.islink(folder):
            return []
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return []


def scan(claude_dir: Path, only: Container[str] | None = None, *, follow_links: bool = True) -> Scan:
    """Find every session, or `only` those with these ids.

    A link is never followed from inside a session. With `follow_links`, a transcript or a folder above it may be one.
    """
    found = Scan()
    for project in _list_or_note(str(claude_dir / "projects"), found, follow_links):
        entries = _list_or_note(project.path, found, follow_links)
        links = [] if follow_links else [each for each in entries if each.is_symlink()]
        groups, rest = group_by_session(each for each in entries if each not in links)
        rest += links + [project] * (not follow_links and project.is_symlink() and project.is_dir())
        found.sessions += [
            group.as_session(session, project.name)
            for session, group in groups.items()
            if only is None or session in only
        ]
        ignored = layout.NOT_WORTH_KEEPING_IN_PROJECTS | {layout.MEMORY}
        found.unrecognized += [
            each.path for each in (rest if project.is_dir() else [project]) if each.name not in ignored
        ]
    add_top_level_files(claude_dir, found, only, follow_links=follow_links)
    found.sessions = [live for live in found.sessions if live.files]
    return found


def _list_or_note(folder: str, found: Scan, follow_links: bool = True) -> list[os.DirEntry[str]]:
    try:
        return list_folder(folder, follow_links=follow_links)
    except OSError:
        found.unreadable.append(folder)
        return []


def group_by_session(entries: Iterable[os.DirEntry[str]]) -> tuple[dict[str, Group], list[os.DirEntry[str]]]:
    """The entries of a project folder by the id of their session, and those that belong to none."""
    groups: dict[str, Group] = defaultdict(Group)
    later, rest = [], []
    for entry in entries:
        stem, _, ending = entry.name.partition(".")
        if layout.LOOSE_SUBAGENT.fullmatch(entry.name) and (parent := _parent_session(entry.path)):
            groups[parent].others.append(entry)
        elif ending == "jsonl" and entry.is_file():
            groups[layout.session_id(stem)].transcript = entry.path
        else:
            later.append(entry)
    for entry in later:
        stem, _, ending = entry.name.partition(".")
        if stem != layout.MEMORY and (stem in groups or layout.UUID.fullmatch(stem)) and ending != "jsonl":
            if "tmp" not in ending.split("."):  # a write in progress
                groups[stem].others.append(entry)
        elif entry.name.endswith(".jsonl") and entry.is_file():
            groups[layout.session_id(entry.name.removesuffix(".jsonl"))].transcript = entry.path
        elif entry.is_dir() and (session := layout.session_id(entry.name)) in groups:
            groups[session].others.append(entry)
        else:
            rest.append(entry)
    return dict(groups), rest


def _parent_session(subagent: str) -> str | None:
    """The session that the records of a subagent's file name. For a .meta.json, that of the file beside it."""
    from archive.claude.transcript.records import first_value

    path = subagent.removesuffix(".meta.json").removesuffix(".jsonl") + ".jsonl"
    if not os.path.isfile(path) or (path != subagent and os.path.islink(path)):
        return None
    with suppress(OSError), open(path, "rb") as file:
        parent = first_value(iter(lambda: file.readline(_LONGEST_FIRST_RECORD), b""), "sessionId")
        return parent if parent and parent == layout.session_id(parent) and not parent.startswith("agent-") else None
    return None


def add_top_level_files(
    claude_dir: Path, found: Scan, only: Container[str] | None, *, follow_links: bool = True
) -> None:
    """Give each session what is named after it in the top-level folders. A folder with no session starts one."""
    owners: dict[str, list[LiveSession]] = defaultdict(list)
    for live in found.sessions:
        owners[live.id].append(live)
    teams = {layout.team_tasks(session): session for session in owners}
    for top in _list_or_note(str(claude_dir), found):
        is_kept = layout.holds_session_files(top.name)
        is_known = top.name in {"projects", *layout.EXECUTED, *layout.NOT_WORTH_KEEPING} - {_REPORTED}
        if layout.UUID.match(top.name):
            found.unrecognized.append(top.path)
        if is_known or not top.is_dir():
            continue
        for entry in _list_or_note(top.path, found, follow_links):
            session = entry.name[:36] if layout.UUID.match(entry.name) else None
            if top.name in ("file-history", "tasks") and entry.is_dir():
                session = entry.name if entry.name in owners else teams.get(entry.name, session)
            if not session or (only is not None and session not in only):
                continue
            if is_kept and session not in owners and entry.name == session and entry.is_dir():
                owners[session].append(LiveSession(session, layout.UNKNOWN_FOLDER))
                found.sessions += owners[session]
            if is_kept:
                for live in owners.get(session, ()):
                    live.add(entry.path, f"{top.name}/{entry.name}")
            else:
                found.unrecognized.append(entry.path)


def find_transcripts(claude_dir: Path) -> Iterator[tuple[str, str]]:
    """The id and the path of each transcript. This is much faster than a scan."""
    for project in _list_or_note(str(claude_dir / "projects"), Scan()):
        for entry in _list_or_note(project.path, Scan()):
            if entry.name.endswith(".jsonl") and entry.is_file():
                yield layout.session_id(entry.name.removesuffix(".jsonl")), entry.path


def live_ids(claude_dir: Path) -> set[str]:
    """The sessions that Claude Code still has a transcript of."""
    return {session for session, _ in find_transcripts(claude_dir)}


def find_plans(claude_dir: Path, *, follow_links: bool = True) -> dict[str, dict[str, LiveFile]]:
    """Plans by slug. Their paths hold no id, and sessions can share one."""
    plans: dict[str, dict[str, LiveFile]] = defaultdict(dict)
    for entry in list_folder(claude_dir / "plans", follow_links=follow_links):
        if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False):
            with suppress(FileNotFoundError):
                plans[layout.slug_of(entry.name)][f"plans/{entry.name}"] = LiveFile(entry.path, entry.stat())
    return dict(plans)
