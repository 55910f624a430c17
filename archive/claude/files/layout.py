"""Which paths under Claude Code's folder make up a session.

The rule is general, so that a file which a future client adds is kept too. A session owns everything that
is named after its id, in its project folder or one level below any top-level folder.
"""

import re
from collections.abc import Container, Iterable, Sequence

from archive.claude.files.folder_name import folder_name
from archive.content import Content, blocks
from archive.memory_ids import is_memory

# Claude Code runs what is in these top-level folders, or loads it as configuration or instructions.
# No snapshot may hold it, because a restore would then let the author of a snapshot run code.
EXECUTED = frozenset({
    "agent-memory", "agents", "bin", "commands", "daemon", "dev-mods", "hooks", "jobs", "local", "memory",
    "output-styles", "plugins", "rules", "session-env", "shell-snapshots", "skills", "teams", "workflows",
})  # fmt: skip

# Logs, caches and the state of running processes.
NOT_WORTH_KEEPING = frozenset({"cache", "debug", "ide", "logs", "sessions", "statsig", "telemetry", "usage-data"})
NOT_WORTH_KEEPING_IN_PROJECTS = frozenset({".DS_Store", "bridge-pointer.json", "sessions-index.json"})

MEMORY = "memory"  # in a project folder
UNKNOWN_FOLDER = "unknown"  # the project folder of a session that has no file in any

# /rewind copies file history into the user's source tree, so a copy with a marker must have another name.
REDACTED = ".redacted"

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
LOOSE_SUBAGENT = re.compile(r"(agent-[\w-]+)\.(?:jsonl|meta\.json)", re.ASCII)  # as clients 2.0.x wrote them

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")  # lower case only: on macOS, Skills/ is skills/
_RESCUED = re.compile(r"projects/[^/]+/[^/.]+\.prompts-[0-9]+\.jsonl")
_SLUG = b'"slug":'


def session_id(stem: str) -> str:
    """The id of the transcript `<stem>.jsonl`. One that somebody renamed gets an id that reveals nothing."""
    if _ID.fullmatch(stem) and not is_memory(stem):
        return stem
    import uuid

    return str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(stem)))


def project_of(transcript: str, folders: list[str]) -> str:
    """Of the folders that a session worked in, the one that its transcript is filed under, or else the first."""
    if len(folders) > 1:  # the session may have moved since it began
        return next((each for each in folders if f"/{folder_name(each)}/" in transcript), folders[0])
    return "".join(folders)


def transcript_path(folder: str, session: str) -> str:
    return f"projects/{folder}/{session}.jsonl"


def branch_path(folder: str, session: str, snapshot: str) -> str:
    """Where the transcript of a diverging snapshot is placed when all branches are read together."""
    return f"{transcript_path(folder, session)}.branch-{snapshot}"


def prompts_path(folder: str, session: str, milliseconds: int) -> str:
    """Where a snapshot holds prompts that were rescued from history.jsonl, the first of them typed at that time."""
    return f"projects/{folder}/{session}.prompts-{milliseconds}.jsonl"


def is_rescued(path: str) -> bool:
    """Whether the file holds rescued prompts. It stands in for a transcript, and exists only in snapshots."""
    return bool(_RESCUED.fullmatch(path))


def folder_of(path: str) -> str:
    """The name of the project folder that a path is in, or ""."""
    return path.split("/")[1] if path.startswith("projects/") else ""


def in_folder(path: str, folder: str) -> str:
    """Where a session's file belongs when its transcript is in `folder`."""
    return f"projects/{folder}/{path.split('/', 2)[2]}" if path.startswith("projects/") else path


def file_key(path: str) -> str:
    """Identifies a file within its session, whichever project folder it is in and whether or not it was redacted."""
    return path.removesuffix(REDACTED) if is_history(path) else in_folder(path, "*")


def is_records(path: str) -> bool:
    """Whether the file has one JSON record on each line."""
    return path.startswith("projects/") and (path.endswith(".jsonl") or ".jsonl." in path.rpartition("/")[2])


def is_transcript(path: str) -> bool:
    return bool(re.fullmatch(r"projects/[^/]+/[^/.]+\.jsonl", path)) and not is_subagent(path)


def is_branch(path: str) -> bool:
    """Another transcript of the session: one that Claude Code set aside, or that of a diverging snapshot."""
    return is_records(path) and path.count("/") == 2 and path.rpartition("/")[2].count(".") > 1


def is_subagent(path: str) -> bool:
    """A subagent's transcript, in the session's own folder or beside the transcript."""
    loose = path.count("/") == 2 and LOOSE_SUBAGENT.fullmatch(path.rpartition("/")[2])
    return path.startswith("projects/") and path.endswith(".jsonl") and ("/subagents/" in path or bool(loose))


def lasts(path: str) -> bool:
    """Whether Claude Code keeps the file for as long as the transcript. It deletes the others by their own age."""
    return is_transcript(path) or "/subagents/" in path


def only_grows(path: str) -> bool:
    """Claude Code never rewrites such a file, so a shorter one is a damaged one."""
    return is_records(path) or is_history(path) or "/tool-results/" in path


def is_history(path: str) -> bool:
    return path.startswith("file-history/")


def is_stand_in(path: str, paths: Container[str]) -> bool:
    """Whether it is a `.redacted` copy whose original is there too."""
    return is_history(path) and file_key(path) != path and file_key(path) in paths


def is_plan(path: str) -> bool:
    return path.startswith("plans/")


def holds_session_files(top: str) -> bool:
    """Whether a top-level folder may hold files of sessions, under their ids."""
    return bool(_PLAIN_NAME.fullmatch(top)) and top not in {"projects", *EXECUTED, *NOT_WORTH_KEEPING}


def team_tasks(session: str) -> str:
    """The name, under tasks/, of the task list of the team that a session leads."""
    return f"session-{session[:8]}"


def is_session(paths: list[str], session: str) -> bool:
    """Whether these are a transcript followed only by files that the session may own."""
    first = re.fullmatch(r"projects/([^/]+)/([^/]+)\.jsonl", paths[0]) if paths else None
    if not first or first[2] != session or not _ID.fullmatch(session):
        return False
    return are_plain(paths) and all(_may_own(session, first[1], path) for path in paths[1:])


def are_plain(paths: Sequence[str]) -> bool:
    """Whether the paths can all be created under one folder, and none leads out of it."""
    folders = {path[:cut] for path in paths for cut in _slashes(path)}
    return (
        len(set(paths) - folders) == len(paths)
        and all(len(name.encode()) <= 255 for path in paths for name in path.split("/"))
        and all("\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/")) for path in paths)
    )


def _may_own(session: str, folder: str, path: str) -> bool:
    match path.split("/"):
        case ["projects", project, name, *inside]:
            is_loose = not inside and bool(LOOSE_SUBAGENT.fullmatch(name))
            return project == folder and name.lower() != MEMORY and (name.partition(".")[0] == session or is_loose)
        case ["plans", name] if name.endswith(".md"):
            return True
        case ["file-history" | "tasks", name, _, *_] if name in (session, team_tasks(session)):
            return True
        case [top, name, *_]:
            return holds_session_files(top) and bool(UUID.fullmatch(session)) and name.startswith(session)
    return False


def _slashes(path: str) -> Iterable[int]:
    return (match.start() for match in re.finditer("/", path))


def slugs_in(transcript: Content) -> set[str]:
    """The names by which a transcript refers to its plans."""
    found = set()
    for block in blocks(transcript):
        at = block.find(_SLUG)
        while at >= 0:
            found.add(block[at + len(_SLUG) : at + 256].partition(b'"')[2].partition(b'"')[0])
            at = block.find(_SLUG, at + len(_SLUG))
    return {slug.decode(errors="replace") for slug in found}


def slug_of(plan: str) -> str:
    """A subagent's plan is named after its session's."""
    return re.sub(r"(-agent-[0-9a-f]+)?\.md$", "", plan.removeprefix("plans/"))
