import time
from contextlib import suppress

import click

from archive.cli import asking, options
from archive.cli.mirroring import follow
from archive.cli.output import print_json, say, tell
from archive.cli.results import short_ids
from archive.cli.tables import print_table
from archive.context import Context
from archive.errors import ArchiveError, UsageError
from archive.maintenance import prune, trash
from archive.memory_ids import count_sessions
from archive.recall.selection import Selection, select, select_ids
from archive.snapshots.trash_contents import trash_contents
from archive.snapshots.write_lock import writing
from archive.system.dirs import pretty
from archive.units import local_time, parse_age, parse_size, show_size, utc_time


@click.command(
    epilog=options.epilog("prune --older-than 1y", "prune --max-size 2GB --project ~/scratch --yes", "prune --undo")
)
@options.selectors()
@click.option(
    "--older-than", metavar="AGE", help="Prune sessions that have been idle for longer than this, such as 90d."
)
@click.option("--max-size", metavar="SIZE", help="Prune the oldest sessions until the selected ones fit in this size.")
@click.option("--dry-run", is_flag=True, help="Only show what would be pruned.")
@click.option("--undo", is_flag=True, help="Bring back the last prune, and what other machines removed.")
@options.yes
@options.as_json
def command(
    selection: Selection,
    older_than: str | None,
    max_size: str | None,
    dry_run: bool,
    undo: bool,
    yes: bool,
    as_json: bool,
) -> int:
    """Move old sessions to the trash, where they stay for a week. Pinned sessions are never pruned.

    It shows what would be pruned, and asks first. A prune applies to every machine that shares the
    archive or its mirror. To prune automatically, set `keep` or `max_size` in config.toml. With no
    rule and no selector, this command applies those settings.
    """
    age = None if older_than is None else parse_age(older_than)
    size = None if max_size is None else parse_size(max_size)
    context = options.open_context()
    if undo:
        if age or size or selection:
            raise UsageError("--undo takes no rule and no selector.", "It brings back all of the last prune.")
        return _undo(context, dry_run, as_json)
    settings = context.settings.keep, context.settings.max_size
    if not (age or size or selection):
        age, size = settings
    sessions = prune.candidates(context, select_ids(context, selection))
    chosen = prune.choose(sessions, time.time() - age if age else None, size)
    if as_json:
        print_json([{"id": each.session, "ended": utc_time(each.ended), "stored_bytes": each.size} for each in chosen])
    if not chosen:
        pins = " Pinned sessions are never pruned." * any(each.pinned for each in sessions)
        say(
            f"Nothing to prune.{pins}"
            if age or size
            else "Nothing was pruned, because no rule was given. Add --older-than or --max-size."
        )
        return 0
    if not as_json:
        _preview(context, chosen)
    total = f"{count_sessions([each.session for each in chosen])} ({show_size(sum(each.size for each in chosen))})"
    say(f"This moves {total} to the trash, which keeps them for a week.")
    say("A prune applies to every machine that shares this archive or its mirror.")
    if context.settings.mirror:
        say("They are deleted from the mirror at once.")
    theirs = context.manifest.from_elsewhere.read() | {each.session for each in context.catalog.unrecorded}
    confirms_settings = not selection and (age, size) == settings and any(each.session in theirs for each in chosen)
    if confirms_settings and not context.manifest.activity().may_prune_from_elsewhere:
        say("Another machine archived some of them. From now on, the settings will prune such sessions too.")
    if dry_run or not asking.confirmed("Prune them?", yes):
        return 0
    with writing(context) as writer:
        pruned = prune.prune(writer, chosen)
        if confirms_settings:
            prune.allow_pruning_from_elsewhere(context)
    context.log("pruned", sessions=len(pruned))
    say(f"Pruned {count_sessions([each.session for each in pruned])}. `archive prune --undo` brings them back.")
    return follow(context)


def _preview(context: Context, chosen: list[prune.Candidate]) -> None:
    """Pruning does not need the private key, so titles are shown only if it is available."""
    sessions = select(context, Selection(memory=True))[0] if context.access.can_read() else []
    known, short = {each.id: each.summary for each in sessions}, short_ids(context)
    rows = []
    for each in chosen:
        about = (pretty(summary.project), summary.title) if (summary := known.get(each.session)) else ("", "")
        rows.append((local_time(each.ended), short[each.session], show_size(each.size), *about))
    print_table(("LAST ACTIVE", "ID", "STORED", "PROJECT", "TITLE"), rows, right=["STORED"])


def _undo(context: Context, dry_run: bool, as_json: bool) -> int:
    undone, forgotten = trash.undoable(context), set(context.catalog.marks.forgotten)
    if not dry_run:
        if context.ask and any(each.row for each in trash_contents(context)):
            with suppress(ArchiveError):  # without the key, replacements are checked later
                context.access.unlock()
        with writing(context) as writer:
            undone = trash.undo_prune(writer)
    sessions = sorted(undone)
    if not sessions:
        raise ArchiveError("The trash is empty.", f"It keeps what is pruned for {trash.TRASH_DAYS} days.")
    if as_json:
        print_json([{"id": session} for session in sessions])
    else:
        tell(f"{'This would bring' if dry_run else 'Brought'} back {count_sessions(sessions)}.")
    if revived := sorted(undone & forgotten):
        say(f"That includes {count_sessions(revived)} that another machine forgot: {', '.join(revived)}")
        say("`archive forget ID` removes a session permanently.")
    if context.settings.keep or context.settings.max_size:
        say("The rule in config.toml may prune them again within a day. `archive pin ID` prevents that.")
    return 0 if dry_run else follow(context)
