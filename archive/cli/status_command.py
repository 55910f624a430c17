import sys
import time
from dataclasses import asdict

import click

from archive.cli import options
from archive.cli.output import paint, print_json, wrapped
from archive.render.terminal_text import one_line
from archive.setup.problems import Problem
from archive.setup.status import Status, status
from archive.system.dirs import Dirs, pretty
from archive.units import count, show_age, show_size, utc_time

MOST_NAMED = 10

NEXT_STEPS = """
archive list           list the archived sessions
archive search TEXT    find a conversation
archive restore        pick a session and bring it back
archive --help         show all commands"""


@click.command(epilog=options.epilog("status", "status --json", failure="something is wrong"))
@options.as_json
def command(as_json: bool) -> int:
    """Say whether everything is safe. Each problem comes with the command that fixes it."""
    found = status(Dirs.from_environment())
    if as_json:
        times = {name: utc_time(getattr(found, name)) for name in ("last_capture", "last_scan", "last_mirror")}
        notes = {name: [each._asdict() for each in getattr(found, name)] for name in ("problems", "advice")}
        print_json({"ok": not found.problems} | asdict(found) | times | notes)
    else:
        _print(found)
    return int(bool(found.problems))


def welcome() -> int:
    found = status(Dirs.from_environment())
    _print(found)
    print(NEXT_STEPS)
    return int(bool(found.problems))


def _ago(moment: float | None) -> str:
    return show_age(time.time() - moment) if moment else "not yet"


def _print(found: Status) -> None:
    source = f"in {pretty(found.cleanup_period_source)}" if found.cleanup_period_source else "by default"
    hooks = "not working" if not found.hooks_installed else "installed" if found.hooks_allowed else "turned off"
    days = count(found.cleanup_period_days, "day")
    facts = {
        "Hooks": f"{hooks} in {pretty(found.claude_dir)}",
        "Cleanup": f"Claude Code deletes sessions after {days} (cleanupPeriodDays, {source})",
    }
    if found.archive:
        memory = f" and {count(found.memory_versions, 'memory version')}" if found.memory_versions else ""
        sources = f" in {count(len(found.sources) + 1, 'folder')}" if found.sources else ""
        held = f"{count(found.sessions, 'session')}{memory}, {show_size(found.bytes)}"
        left_out = f", {found.left_out:,} excluded, pruned or forgotten" if found.left_out else ""
        trash = f", and {found.in_trash:,} in the trash" if found.in_trash else ""
        capture = _ago(found.last_capture) if found.last_capture else "none on this machine yet"
        facts |= {
            "Archive": f"{held}, in {pretty(found.archive)}{trash}",
            "Last capture": f"{capture}; last checked for changes {_ago(found.last_scan)}",
            "Live": f"{count(found.live, 'session')}{sources}, {len(found.waiting) or 'none'} waiting{left_out}",
            "Mirror": f"{found.mirror}, brought up to date {_ago(found.last_mirror)}" if found.mirror else "none",
        }
    for name, fact in facts.items():
        print(paint(f"{name:<14}", dim=True) + wrapped(fact, sys.stdout, 14, is_prose=True))
        for each in found.waiting[:MOST_NAMED] if name == "Live" else ():
            state = "running" if each.running else f"deleted in {count(int(each.days_left), 'day')}"
            print(f"{'':<16}{each.id}  {state if each.days_left else 'overdue for deletion'}")
    if found.not_archived:
        _print_not_archived(found.not_archived)
    if not found.problems and found.removed_elsewhere:
        print(
            "\n" + paint("The archive is working, but another machine has removed some of it.", fg="yellow", bold=True)
        )
    elif not found.problems:
        verdict = "Every conversation is safe, but not those files." if found.not_archived else "Everything is safe."
        print("\n" + paint(verdict, fg="yellow" if found.not_archived else "green", bold=True))
    for label, colour, notes in (("Problem:", "red", found.problems), ("Advice:", "yellow", found.advice)):
        for note in notes:
            _print_note(label, colour, note)


def _print_not_archived(paths: list[str]) -> None:
    print("\nNot archived, because they belong to no session, are links, cannot be read, or are too large or not text:")
    for path in paths[:MOST_NAMED]:
        print(f"  {one_line(pretty(path))}")
    if len(paths) > MOST_NAMED:
        print(f"  and {len(paths) - MOST_NAMED:,} more, which `archive status --json` lists")


def _print_note(label: str, colour: str, note: Problem) -> None:
    cause = wrapped(note.cause, sys.stdout, len(label) + 1, is_prose=True)
    print(f"\n{paint(label, fg=colour, bold=True)} {cause}")
    print(" " * (len(label) + 1) + wrapped(note.remedy, sys.stdout, len(label) + 1))
