import click

from archive.cli import asking, options
from archive.cli.list_command import print_sessions
from archive.cli.mirroring import MOST_NAMED, catch_up, follow
from archive.cli.output import report, say
from archive.cli.results import short_ids
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.maintenance.forget import already_forgotten, forget, live_paths, prepare_to_forget, with_copies
from archive.maintenance.select_everywhere import select_everywhere
from archive.memory_ids import is_memory
from archive.recall.index import Index
from archive.recall.index.entries import is_large
from archive.recall.index.files import peek
from archive.recall.repositories import Place
from archive.recall.selection import Selection, Session, select
from archive.render.terminal_text import one_line
from archive.snapshots.memory_versions import by_series
from archive.snapshots.write_lock import writing
from archive.system.dirs import pretty
from archive.units import count


@click.command(epilog=options.epilog("forget 62914bde", "forget --project ~/clients/acme --yes", failure="not done"))
@options.selectors()
@options.yes
def command(selection: Selection, yes: bool) -> int:
    """Remove sessions permanently from the archive, the trash, the search index and the mirror.

    They are never archived again. This includes live sessions that have not been archived yet.
    --project and --all also remove Claude's memory, unless another selector is given.
    Claude Code's own files are not deleted. They are named afterwards, so that you can delete them.
    """
    if not selection:
        raise UsageError("Which sessions?", "Give an id from `archive list`, a selector such as --project, or --all.")
    context = options.open_context()
    status = 0 if selection.ids else catch_up(context)
    prepare_to_forget(context)
    sessions, untested = select_everywhere(context, selection, live=True)
    status |= report(untested)
    if not sessions:
        if any(each.session in context.catalog.marks.forgotten for each in context.catalog.listed):
            with writing(context) as writer:
                forget(writer, [])  # finish one that was interrupted
        raise ArchiveError("No session matches.", "See what there is with `archive list`.")
    selected, sessions = sessions, with_copies(context, sessions)
    if gone := already_forgotten(context, sessions):
        say(f"{count(len(gone), 'session')} {'was' if len(gone) == 1 else 'were'} already forgotten.")
    if gone.issuperset(sessions):
        if yes:
            with writing(context) as writer:
                forget(writer, sessions)  # it may have been interrupted, or done by another machine
        _name_live_files(context, sessions)
        return follow(context) or status
    memory = by_series(sessions)
    conversations = [each for each in sessions if not is_memory(each) and each not in gone]
    archived = [each for each in conversations if each in context.catalog.sessions]
    shown = _to_show(context, archived) if archived and context.access.can_read() else []
    if shown:
        print_sessions(context, shown)
    for session in sorted(set(conversations) - {each.id for each in shown}):
        print(session)
    parts = [count(len(conversations), "session")] if conversations else []
    if versions := sum(bool(each.number) for series in memory.values() for each in series):
        parts.append(count(versions, "memory version"))
    elif memory:
        parts.append("memory that is not archived yet")
    what = " and ".join(parts)
    say(f"This removes {what} permanently. There is no trash and no undo.")
    say("Claude Code's own files are not deleted, and stay in plaintext. That includes your prompts in history.jsonl.")
    if copies := set(sessions) - set(selected) - gone:
        say(f"That includes copies of a transcript under another name: {', '.join(sorted(copies))}.")
    if context.settings.mirror:
        say("It applies to every machine that uses the mirror. The others keep their copy in the trash for a week.")
    if pinned := context.catalog.marks.pinned.intersection(sessions):
        short = short_ids(context)
        say(f"That includes pinned sessions: {', '.join(sorted(short.get(each, each) for each in pinned))}.")
    if not asking.confirmed("Forget?", yes):
        return 1
    with writing(context) as writer:
        forget(writer, sessions)
    say(f"Forgot {what}.")
    _name_live_files(context, sessions)
    if memory:
        say("A note that changes from now on is archived again. To prevent that, add its project to `exclude`.")
    return follow(context) or status


def _to_show(context: Context, ids: list[str]) -> list[Session]:
    """Newest first. A large session that has changed is named by its last known title, rather than read again."""
    known = peek(context, lambda tables: tables.details(ids)) or {}
    large = {each for each, details in known.items() if is_large(details.heads)}
    changed = large - {each.id for each in Index(context).current(large)}
    described, _ = context.catalog.describe_sessions(changed)
    sessions = [
        Session(each, heads, known[each].summary, Place(""), context.moves) for each, heads in described.items()
    ]
    if others := [each for each in ids if each not in changed]:
        sessions += select(context, Selection(others))[0]
    return sorted(sessions, key=lambda each: (each.ended, each.id), reverse=True)


def _name_live_files(context: Context, sessions: list[str]) -> None:
    if paths := live_paths(context, sessions):
        say(f"Claude Code still has {count(len(paths), 'file')} in plaintext, which you can delete yourself:")
        for path in paths[:MOST_NAMED]:
            say(f"  {one_line(pretty(path))}")
        if more := paths[MOST_NAMED:]:
            say(f"  and {len(more):,} more; look for files and folders that are named after a session's id")
        say("`claude purge` deletes the files of a whole project: all of its sessions, and its memory.")
