"""Which paths under Claude Code's folder make up a session."""

import re
import struct
import uuid
from collections.abc import Iterable

from archive.content import Content, blocks

SIDE_FOLDERS = ("file-history", "tasks")  # each holds one folder for each session

# /rewind copies file history into the user's source tree, so a copy with a marker must go by another name.
REDACTED = ".redacted"

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
_SLUG = b'"slug":'


def session_id(stem: str) -> str:
    """The id of the transcript `<stem>.jsonl`. One that somebody renamed gets an id that tells nothing."""
    return stem if _ID.fullmatch(stem) else str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(stem)))


def folder_name(project: str) -> str:
    """The folder that Claude Code uses for a real path. It counts in UTF-16 code units, as JavaScript does."""
    units = [unit for (unit,) in struct.iter_unpack("<H", project.encode("utf-16-le", "surrogatepass"))]
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) <= 200:
        return name
    number = 0
    for unit in units:
        number = (31 * number + unit + 2**31) % 2**32 - 2**31
    number, digits = abs(number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:200]}-{digits}"


def project_of(transcript: str, folders: list[str]) -> str:
    """Of the folders that a session worked in, the one that its transcript lies under; else the first."""
    if len(folders) > 1:  # it may have been moved since it began
        return next((each for each in folders if f"/{folder_name(each)}/" in transcript), folders[0])
    return "".join(folders)


def transcript_path(folder: str, session: str) -> str:
    return f"projects/{folder}/{session}.jsonl"


def folder_of(path: str) -> str:
    return path.split("/")[1]


def in_folder(path: str, folder: str) -> str:
    """Where a session's file belongs when its transcript lies in `folder`."""
    return f"projects/{folder}/{path.split('/', 2)[2]}" if path.startswith("projects/") else path


def file_key(path: str) -> str:
    """What a file is to its session, whichever folder that lies in and however it was stored."""
    return path.removesuffix(REDACTED) if is_history(path) else in_folder(path, "*")


def is_records(path: str) -> bool:
    return path.startswith("projects/") and path.endswith(".jsonl")


def only_grows(path: str) -> bool:
    """Claude Code never rewrites such a file, so a shorter one is a damaged one."""
    return is_records(path) or is_history(path) or "/tool-results/" in path


def is_history(path: str) -> bool:
    return path.startswith("file-history/")


def is_plan(path: str) -> bool:
    return path.startswith("plans/")


def is_session(paths: list[str], session: str) -> bool:
    """Whether these are a transcript and then only files in that session's own places."""
    first = re.fullmatch(r"projects/([^/]+)/([^/]+)\.jsonl", paths[0]) if paths else None
    if not first or first[2] != session or not _ID.fullmatch(session):
        return False
    places = (f"projects/{first[1]}/{session}/", *(f"{side}/{session}/" for side in SIDE_FOLDERS))
    folders = {path[:cut] for path in paths for cut in _slashes(path)}
    return (
        len(set(paths) - folders) == len(paths)
        and all(len(name.encode()) <= 255 for path in paths for name in path.split("/"))
        and all("\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/")) for path in paths)
        and all(path.startswith(places) or re.fullmatch(r"plans/[^/]+\.md", path) for path in paths[1:])
    )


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
