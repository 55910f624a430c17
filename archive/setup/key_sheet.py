"""The key sheet: the private key and the steps to recover with it, to be kept away from this machine."""

import os
import shlex
from datetime import date
from pathlib import Path

from archive.context import Context
from archive.errors import ArchiveError
from archive.render.safe import one_line
from archive.system import durable
from archive.system.dirs import NAME, pretty

_LAST_SAVED = "last-key-sheet"  # holds only its path


def text(context: Context) -> str:
    """Everything but the key is a comment, so the sheet can be used as a key file."""
    context.access.unlock()
    place = f"~/.local/share/{NAME}"
    source = one_line(context.settings.mirror)
    fetch = f"rclone copy {shlex.quote(source)} {place}" if source else f"cp -R YOUR_COPY {place}"
    mirror_again = f"\n5. archive mirror {shlex.quote(source)}" if source else ""
    before = f"""\
KEY SHEET for {NAME}, made {date.today()}

Anyone with this private key can read every archived conversation.
Without it, nobody can. Print this sheet or put it in a password manager,
and keep it away from the archive.

Archive: {one_line(pretty(context.settings.dir))}
Mirror:  {source or "none"}
"""
    after = f"""
To recover on a new machine:

1. Save this sheet, or only its AGE-SECRET-KEY lines, as key.txt.
2. Fetch the archive{" (set up the remote first, with `rclone config`)" * bool(source)}:
     {fetch}
3. In a clone of {NAME}:
     ./install.sh --identity key.txt
4. archive restore --all{mirror_again}

You can also open any snapshot without {NAME}:
     age -d -i key.txt SNAPSHOT | zstd -d | tar x -k -m -C ~/.claude --exclude meta.json"""
    keys = "".join(f"# Public key: {each.recipient}\n{each.secret}\n" for each in context.keys.identities)
    return _as_comment(before) + keys + _as_comment(after)


def save(context: Context, file: Path) -> None:
    """An existing file is never replaced: it may be the only copy of another key."""
    if os.path.lexists(file):
        raise ArchiveError(f"{pretty(file)} already exists.", "Choose another path with -o.")
    durable.write_file(file, text(context).encode())
    durable.write_file(context.dirs.state / _LAST_SAVED, os.fsencode(file))


def last_saved(context: Context) -> Path | None:
    """Where `save` last wrote a sheet. The user may have moved or deleted it since."""
    note = context.dirs.state / _LAST_SAVED
    return Path(os.fsdecode(note.read_bytes())) if note.exists() else None


def _as_comment(lines: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in lines.split("\n"))
