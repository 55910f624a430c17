"""Read `config.toml`, and write it on the user's behalf, keeping what they wrote."""

import re
from pathlib import Path

from archive.errors import ArchiveError
from archive.system.dirs import pretty
from archive.system.durable import write_file

TEMPLATE = """\
# Settings of claude-code-archive. All are optional; remove a # to use one.

# dir = "~/Dropbox/claude-archive"        # where the archive is
# exclude = ["~/clients/acme"]            # projects that are never archived
# sources = ["~/containers/*/.claude"]    # more Claude Code folders to archive
# keep = "2y"                             # prune sessions idle for longer; the default is forever
# max_size = "5GB"                        # prune the oldest sessions beyond this
# mirror = "s3:bucket/claude"             # an rclone remote that holds a copy
# identity_command = "pass show archive"  # prints the private key, in place of identity.txt
# skill = false                           # do not add the skill that lets Claude search the archive
# allow = ["not-a-secret-123"]            # values that redaction leaves alone

# Redaction rules of your own. This table comes last.
# [rules]
# acme-token = 'acme_[0-9a-f]{32}'
"""


def read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise ArchiveError(f"{pretty(file)} is not UTF-8 text.", "Save it again as UTF-8.") from None


def create_settings(file: Path) -> None:
    if not file.exists():
        write_file(file.resolve(), TEMPLATE.encode())


def save_setting(file: Path, key: str, value: str) -> None:
    import tomlkit

    text = read_text(file)
    if key not in tomlkit.parse(text):  # take the place of its example, if that is above any table
        example = re.match(rf"(?s)((?:(?!\s*\[)[^\n]*\n)*?)# {key} = [^\n]*", text)
        text = f'{example[1]}{key} = ""{text[example.end() :]}' if example else text
    document = tomlkit.parse(text)
    document[key] = value
    write_file(file.resolve(), tomlkit.dumps(document).encode())
