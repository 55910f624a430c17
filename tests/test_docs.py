"""The manual says what the program does. tests/test_packaging.py runs the README's `./install.sh`."""

import re
import shutil
import subprocess
from dataclasses import fields
from pathlib import Path

from kit import PROGRAM

from archive.cli import COMMANDS
from archive.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]


def test_the_readmes_commands_work_as_written(machine):
    live = machine.session("shrink it with ffmpeg", "/Users/kim/video", session="7c1e90aa-52c1-4d0e-9f3b-6a1f0c9d2e44")
    machine.hook(session=live)
    live.sweep()
    commands = re.findall(r"(?m)^archive .*", (ROOT / "README.md").read_text())
    env = machine.env | {"PATH": f"{Path(PROGRAM).parent}:{machine.env['PATH']}"}
    (machine.home / "Backup").mkdir()
    for command in commands:
        if shutil.which("rclone") or "rclone" not in command:
            line = command.replace("/Volumes", str(machine.home))
            done = subprocess.run(line, shell=True, env=env, cwd=machine.home, capture_output=True, input=b"")
            assert done.returncode == 0, (command, done.stderr)
    assert (
        list(machine.claude.glob(f"projects/*-home-video/{live.path.name}"))
        and "ffmpeg" in (machine.home / "chat.html").read_text()
    )


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_every_command_and_setting_is_in_the_manual():
    commands, settings = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "settings.md"))
    assert [
        name for group in COMMANDS.values() for name in group if not re.search(f"`(archive )?{name}", commands)
    ] == []
    assert [each.name for each in fields(Settings) if not re.search(rf"`\[?{each.name}\]?`", settings)] == []
