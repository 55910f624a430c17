"""How Claude Code and cron reach this installation.

The line in settings.json is the same everywhere, so that file can be shared between machines. All that differs
is in the launcher, a shell script at a fixed place in the home folder. It has the paths of Python, the hook
and our folders, because Claude Code may be started without the user's PATH and XDG variables.
"""

import json
import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import hook
from archive.claude.config.hooks import add_hooks, installed_commands
from archive.errors import ArchiveError
from archive.system import durable
from archive.system.dirs import NAME, Dirs, absolute, pretty

_FOLDER = f"~/.local/lib/{NAME}"
_LAUNCHER = f"{_FOLDER}/hook.sh"
_CANNOT_RUN = f"{NAME} is not archiving: it is outdated here, or its Python has changed. Run install.sh again."

# The launcher exits once the hook has run. So the rest is reached only where there is no launcher or it failed,
# and it warns only if the program was ever installed. Machines with different versions share this line: keep it.
HOOK_LINE = (
    f"[ -r {_LAUNCHER} ] && . {_LAUNCHER}; read -r event; case $event in *SessionStart*) "
    f'if [ -d {_FOLDER} ] || [ -e "${{XDG_CONFIG_HOME:-$HOME/.config}}/{NAME}/installed" ]; '
    f"then echo '{json.dumps({'systemMessage': _CANNOT_RUN})}'; fi;; esac"
)

# The script is read by the shell that Claude Code has started anyway, which saves starting another.
_SCRIPT = """\
# {record}
# Written by `archive install`, and read by our hooks in Claude Code's settings.json.
set -- {default}
{choices}{python} -I -S {script} "$@" {tag} 2>/dev/null && exit
"""
_CHOICE = '[ "${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}" -ef {claude} ] && set -- {folders}\n'
_CRON_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")


class Launcher(NamedTuple):
    """Paths begin with `~` where they can, so that the home folder may be renamed."""

    python: str
    script: str
    tag: str  # the version of Python that the libraries were installed for
    folders: dict[str, list[str]]  # our config and state folders for each Claude Code folder

    def serves(self, dirs: Dirs) -> Dirs:
        """The folders that the hook uses for `dirs.claude`. One that was never installed gets the first one's."""
        named = [ours for claude, ours in self.folders.items() if _same(absolute(claude), dirs.claude)]
        config, state = named[-1] if named else next(iter(self.folders.values()))
        return Dirs(absolute(config), absolute(state), dirs.claude)

    def can_run(self) -> bool:
        import subprocess

        tag = [str(absolute(self.python)), "-I", "-S", "-c", "import sys; print(sys.implementation.cache_tag)"]
        try:
            found = subprocess.run(tag, capture_output=True, timeout=30, check=False).stdout
        except (OSError, subprocess.TimeoutExpired):
            return False
        return found.strip() == self.tag.encode() and absolute(self.script).exists()


def read_launcher() -> Launcher | None:
    try:
        return Launcher(**json.loads(absolute(_LAUNCHER).read_bytes().partition(b"\n")[0].removeprefix(b"#")))
    except (OSError, ValueError, TypeError):
        return None


def write_launcher(dirs: Dirs) -> None:
    """Point the hooks at this program. Other Claude Code folders keep the archive that they were set up with."""
    folders = earlier.folders if (earlier := read_launcher()) else {}
    folders[pretty(dirs.claude)] = [pretty(dirs.config), pretty(dirs.state)]
    script = Path(hook.__file__).with_name("__main__.py")
    launcher = Launcher(pretty(sys.executable), pretty(script), sys.implementation.cache_tag, folders)
    words = {claude: " ".join(map(_quote, ours)) for claude, ours in folders.items()}
    default = next(iter(words.values()))
    text = _SCRIPT.format(
        record=json.dumps(launcher._asdict()),
        default=default,
        choices="".join(_CHOICE.format(claude=_quote(claude), folders=ours) for claude, ours in words.items()),
        python=_quote(launcher.python),
        script=_quote(launcher.script),
        tag=launcher.tag,
    )
    try:
        durable.write_file(absolute(_LAUNCHER), os.fsencode(text))
    except OSError as error:
        raise ArchiveError(
            f"{_LAUNCHER} cannot be written: {error.strerror}.", "Fix that, and run `archive install` again."
        ) from error


def replace_version_1_hooks() -> list[Path]:
    """Update the hooks of the user's other Claude Code folders, such as ~/.claude-work. Returns those folders."""
    updated = []
    for claude in sorted(Path.home().glob(".claude*")):
        line = installed_commands(claude).get("SessionEnd", HOOK_LINE)
        if dirs := version_1_folders(line, claude):
            with suppress(ArchiveError):  # its hooks still work, and `status` for that folder gives the advice
                write_launcher(dirs)
                add_hooks(claude, HOOK_LINE)
                updated.append(claude)
    return updated


def version_1_folders(line: str, claude: Path) -> Dirs | None:
    """The folders that a hook line of version 1.0 names, or None if that line can no longer run."""
    try:
        _exec, python, _isolated, _no_site, script, config, state = shlex.split(line)
    except ValueError:
        return None
    return Dirs(Path(config), Path(state), claude) if all(map(os.path.exists, (python, script, config))) else None


def program() -> Path:
    """The `archive` command of this installation, for callers whose PATH may lack it."""
    return Path(sys.executable).with_name("archive")


def cron_line() -> str:
    """For machines where hooks cannot run. Cron sets almost no variables, so the line sets those that matter."""
    names = ("CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "RCLONE_CONFIG")
    variables = {name: str(absolute(os.environ[name])) for name in names if os.environ.get(name)}
    rclone = [str(absolute(found).parent)] if (found := shutil.which("rclone")) else []
    variables["PATH"] = os.pathsep.join(dict.fromkeys([*rclone, *filter(os.path.isdir, _CRON_PATH)]))
    settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
    return f"0 * * * * {settings} {shlex.quote(str(program()))} sync".replace("%", r"\%")


def _quote(path: str) -> str:
    return f'"$HOME"{shlex.quote(path[1:])}' if path.startswith("~") else shlex.quote(path)


def _same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
