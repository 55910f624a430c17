"""The key sheet: the private key and the steps to recover with it, to be kept away from this machine."""

import os
import re
import shlex
from datetime import date
from pathlib import Path

from archive.context import Context
from archive.errors import ArchiveError
from archive.render.terminal_text import one_line
from archive.settings import is_remote
from archive.system import durable
from archive.system.dirs import NAME, pretty

_SAVED = "last-key-sheet"  # holds only the paths of the sheets, separated by NUL
_NAMED_MIRROR = "key-sheet-mirror"  # the mirror that the last sheet named
_TITLE = f"KEY SHEET for {NAME}"
_LARGEST = 1 << 20  # a larger file is not a sheet


def text(context: Context) -> str:
    """Everything but the key is a comment, so the sheet can be used as a key file."""
    context.access.unlock()
    source = one_line(context.settings.mirror)
    connect = f"./install.sh --from {shlex.quote(source) if source else 'REMOTE'} --identity key.txt"
    if source:
        prepare = "Install rclone" + ", and set up the remote with `rclone config`" * is_remote(source) + "."
    else:
        prepare = f"Copy the archive to ~/.local/share/{NAME}."
        connect = f"""./install.sh --identity key.txt
   If you have set up a mirror since, skip step 2 and run this instead:
     {connect}"""
    before = f"""\
{_TITLE}, made {date.today()}

Anyone with this private key can read every archived conversation.
Without it, nobody can. Print this sheet or put it in a password manager,
and keep it away from the archive.

Archive: {one_line(pretty(context.settings.dir))}
Mirror:  {source or "none"}
"""
    after = f"""
To recover on a new machine:

1. Save this sheet, or only its AGE-SECRET-KEY lines, as key.txt.
2. {prepare}
3. In a clone of {NAME}:
     {connect}
4. archive restore --all

You can also open any snapshot without {NAME}:
     age -d -i key.txt SNAPSHOT | zstd -d | tar x -k -m -C ~/.claude --exclude meta.json"""
    keys = "".join(f"# Public key: {each.recipient}\n{each.secret}\n" for each in context.keys.identities)
    return _as_comment(before) + keys + _as_comment(after)


def save(context: Context, file: Path) -> None:
    """Only an earlier sheet for the same key is replaced. Any other file may be the only copy of another key."""
    sheet = text(context).encode()
    if os.path.lexists(file) and not _is_superseded(file, sheet):
        raise ArchiveError(f"{pretty(file)} already exists.", "Choose another path with -o.")
    durable.write_file(file, sheet)
    durable.write_file(context.dirs.state / _SAVED, b"\0".join(map(os.fsencode, sorted({*saved(context), file}))))


def _is_superseded(file: Path, sheet: bytes) -> bool:
    """Whether the file is a key sheet, and the new sheet has every key that is in it."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST:
        return False
    old = file.read_bytes()
    keys = set(re.findall(rb"AGE-[A-Z0-9-]+1[A-Z0-9]+", old.upper()))
    return old.startswith(f"# {_TITLE}".encode()) and bool(keys) and keys <= set(sheet.split())


def saved(context: Context) -> list[Path]:
    """Where `save` has written sheets. The user may have moved or deleted them since."""
    note = context.dirs.state / _SAVED
    return [Path(os.fsdecode(each)) for each in note.read_bytes().split(b"\0")] if note.exists() else []


def note_made(context: Context) -> None:
    context.keys.note_backup(True)
    durable.write_file(context.dirs.config / _NAMED_MIRROR, context.settings.mirror.encode())


def note_mirror_change(context: Context) -> None:
    """Call this before the setting changes. A sheet from version 1.0 or another machine can only name the old one."""
    if context.keys.is_backed_up and not (note := context.dirs.config / _NAMED_MIRROR).exists():
        durable.write_file(note, context.settings.mirror.encode())


def names_another_mirror(context: Context, mirror: str) -> bool:
    """Whether the last sheet was made before this mirror was set up, so that it does not lead to it."""
    note = context.dirs.config / _NAMED_MIRROR
    return note.exists() and note.read_bytes() != mirror.encode()


def _as_comment(lines: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in lines.split("\n"))
