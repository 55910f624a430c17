"""Find sessions outside Claude Code's own folder: a single transcript, a folder of them, or an old backup."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from archive.claude.files import layout
from archive.claude.files.folder_name import folder_name
from archive.claude.files.live import Group, LiveSession, Scan, add_top_level_files, group_by_session, list_folder
from archive.claude.files.reading import chunks, first_cwd
from archive.claude.transcript.records import first_value, record_uuid
from archive.content import lines

_PEEK = 64 << 10


class ForeignSession(NamedTuple):
    live: LiveSession
    root: Path  # where its plans/ and file-history/ would be
    is_in_claude_dir: bool  # the root is laid out as Claude Code's folder


def find_foreign(path: Path) -> list[ForeignSession]:
    """The sessions under a folder, or the one that a file belongs to."""
    found = list(_in_folder(path)) if path.is_dir() else _of_file(path)
    by_root: dict[Path, list[LiveSession]] = defaultdict(list)
    for each in found:
        by_root[each.root].append(each.live)
    for root, sessions in by_root.items():
        add_top_level_files(root, Scan(sessions), {live.id for live in sessions})
    return found


def _in_folder(folder: Path) -> Iterator[ForeignSession]:
    with suppress(PermissionError):
        groups, rest = group_by_session(list_folder(folder))
        for session, group in groups.items():
            # A folder may be named by a UUID for other reasons, and hold whole Claude Code folders.
            is_bare = not group.transcript and all(each.is_dir() for each in group.others)
            is_other = is_bare and not any(Path(each.path, "subagents").is_dir() for each in group.others)
            if not is_other and (found := _session(folder, session, group)):
                yield found
            else:
                rest += group.others
        for entry in rest:
            if entry.is_dir(follow_symlinks=False):
                yield from _in_folder(Path(entry.path))


def _of_file(file: Path) -> list[ForeignSession]:
    for session, group in group_by_session(list_folder(file.parent))[0].items():  # noqa: B007
        if str(file) in (group.transcript, *(each.path for each in group.others)):
            break
    else:
        session, group = layout.session_id(file.stem), Group(str(file))
    return list(filter(None, [_session(file.parent, session, group)]))


def _session(folder: Path, session: str, group: Group) -> ForeignSession | None:
    """None unless the files hold a conversation."""
    live = group.as_session(session, folder.name)
    records = (
        line for name, file in live.files.items() if layout.is_records(name) for line in lines(chunks(file, _PEEK))
    )
    if not any(b'"type"' in line and record_uuid(line) for line in records):
        return None
    if live.transcript and not layout.UUID.fullmatch(Path(live.transcript.path).stem):  # it was renamed
        session = layout.session_id(first_value(chunks(live.transcript, _PEEK), "sessionId") or session)
    if folder.parent.name == "projects":
        return ForeignSession(group.as_session(session, folder.name), folder.parents[1], True)
    project = folder_name(first_cwd(live)) or layout.UNKNOWN_FOLDER
    return ForeignSession(group.as_session(session, project), folder, False)
