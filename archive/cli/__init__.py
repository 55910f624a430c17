"""The `archive` command: one file for each subcommand, imported only when it is called."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from archive import __version__
from archive.errors import ArchiveError, UsageError

COMMANDS = {
    "Everyday": {
        "status": "Check that everything is safe, and say how to fix it if not.",
        "list": "List the archived sessions.",
        "search": "Find a conversation from a few words.",
        "show": "Read a conversation in the terminal.",
        "stats": "Count sessions and tokens by month, day, project or model.",
        "restore": "Put sessions back for Claude Code to resume.",
        "memory": "List and restore the versions of Claude's memory.",
        "export": "Write sessions as a page, Markdown, JSON or a bundle.",
    },
    "Looking after the archive": {
        "sync": "Archive everything that has changed.",
        "import": "Import a bundle, a transcript or an old backup.",
        "secrets": "List the secrets that leaked, and where they still are.",
        "redact": "Remove more secrets, also from Claude Code's own files.",
        "prune": "Move old sessions to the trash.",
        "pin": "Protect sessions from pruning.",
        "forget": "Remove sessions permanently.",
        "verify": "Check every snapshot, and repair what is damaged.",
        "mirror": "Keep a copy on an rclone remote.",
        "key": "Show, back up, protect and share the key.",
    },
    "Setting up": {
        "install": "Create the key and the archive, and add the hooks.",
        "uninstall": "Remove the hooks, and keep the archive and the key.",
        "completion": "Print tab completion for bash, zsh or fish.",
    },
}
_SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}
_OTHER_WORDS = {"find": "search", "grep": "search", "resume": "restore", "backup": "sync", "delete": "forget"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUMMARIES:
            return None
        command: click.Command = import_module(f"archive.cli.{cmd_name}_command").command
        command.name, command.short_help = cmd_name, _SUMMARIES[cmd_name]
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help":
            args = [*args[1:], "--help"]
            if len(args) == 1:
                click.echo(ctx.get_help())
                ctx.exit()
        if args[0] not in _SUMMARIES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            guess = get_close_matches(_OTHER_WORDS.get(typed := args[0].lower(), typed), _SUMMARIES, 1)
            ctx.fail(f"There is no command {args[0]!r}." + "".join(f" Did you mean {each!r}?" for each in guess))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # `archive list | head` has seen all that it wanted
            return 0
        return status


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Each command's --help has examples. Exit status: 0 done, 1 failed, 2 wrong usage, 130 interrupted.",
)
@click.version_option(__version__, "-V", "--version", message="archive %(version)s")
@click.pass_context
def cli(ctx: click.Context) -> int | None:
    """Keeps every Claude Code conversation: redacted, compressed, encrypted and ready to resume."""
    if ctx.invoked_subcommand:
        return None
    from archive.cli.status_command import welcome

    return welcome()


def run(arguments: Sequence[str]) -> int:
    """The error boundary: an expected failure becomes a message, and any other a line in the log too."""
    try:
        return int(cli.main(arguments, "archive", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        click.echo(err=True)
        return 130
    except Exception as error:
        from archive.cli.output import complain
        from archive.system.dirs import Dirs, pretty
        from archive.system.log import log, trace

        if isinstance(error, ArchiveError | OSError):
            complain(error)
        else:
            file = Dirs.from_environment().log_file
            log(file, "crash", trace=trace(error))
            remedy = f"Please report it, with the last line of {pretty(file)}."
            complain(ArchiveError(f"This is a fault in the program: {type(error).__name__}.", remedy))
        return 2 if isinstance(error, UsageError) else 1


def main() -> NoReturn:
    gc.set_threshold(50_000)  # we make many small objects and hardly any cycles
    for name in ("stdout", "stderr"):
        setattr(sys, name, getattr(sys, name) or open(os.devnull, "w"))  # noqa: SIM115 (it may have been closed)
        getattr(sys, name).reconfigure(errors="replace")
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # all is on the disk, and tearing down the interpreter would take a tenth of the time
