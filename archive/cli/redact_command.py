from collections.abc import Collection

import click

from archive.cli import asking, options
from archive.cli.mirroring import catch_up, follow
from archive.cli.output import progress, report, say
from archive.cli.redact_report import print_report
from archive.context import Context
from archive.errors import UsageError
from archive.maintenance.clean_live import Cleaning, LiveCleaner, Verdict
from archive.maintenance.redact_again import Findings, preview_redaction, redact_again
from archive.maintenance.select_everywhere import select_everywhere
from archive.recall.secrets.leaks import survey_everything
from archive.recall.secrets.plaintext import Survey
from archive.recall.selectors import Selection
from archive.snapshots.write_lock import writing
from archive.store.named_values import read_values, write_values
from archive.sync import sync
from archive.units import count


@click.command(epilog=options.epilog("redact", "redact --yes", "redact --value - --yes < secret.txt", "redact --live"))
@options.selectors()
@click.option("--value", metavar="-", help="Read from stdin a secret that no rule recognizes.")
@click.option("--live", is_flag=True, help="Also remove secrets from Claude Code's own files.")
@click.option("--doubtful", is_flag=True, help="With --live, also remove values that only look like secrets.")
@options.yes
@options.as_json
def command(selection: Selection, value: str | None, live: bool, doubtful: bool, yes: bool, as_json: bool) -> int:
    """Show which kinds of secret were removed, and what today's rules would remove from older snapshots.

    After you confirm, it rewrites those snapshots and deletes their older and damaged copies. This cannot be
    undone. No value is ever printed. A value that you name is also removed from every later capture.

    With --live, it also cleans the transcripts and side files of ended sessions, history.jsonl and paste-cache/.
    """
    if doubtful and not live:
        raise UsageError("--doubtful applies only to --live.", "The archive never keeps such values.")
    context = options.open_context()
    secret = None if value is None else asking.read_secret(value)
    context.access.unlock()
    status = catch_up(context)  # also for an id, because the mirror may have another snapshot of that session
    sessions, untested = select_everywhere(context, selection, live=live, forgotten=live)
    chosen = set(sessions) if selection.ids or selection.has_filter else None
    if not yes:
        context.use_values([*context.values, secret] if secret else context.values)
        survey = _survey(context, chosen) if live else Survey()
        with progress("Reading") as update:
            findings, failures = preview_redaction(context, set(sessions), update, survey.by_session)
        cleaning = LiveCleaner(context, survey, chosen, doubtful=doubtful).preview()
        print_report(findings, cleaning if live else None, as_json=as_json, done=False)
        is_pending = any(each.pending for each in findings.values())
        has_work = secret or is_pending or _cleaned_files(cleaning)
        if has_work and asking.is_interactive() and (live or not is_pending):  # a table ends with a blank line
            say()
        if not (has_work and asking.confirmed(_question(findings.values(), cleaning), yes)):
            return report(untested | failures | cleaning.failures) | status
    if live:
        with progress("Archiving") as update:
            sync(context, progress=update)  # a session that fails is named below, and is left alone
    with writing(context) as writer:
        if secret:  # first, so that no later capture lacks it
            context.use_values([*read_values(context.keys), secret])
            write_values(context.keys, context.values)
        survey = _survey(context, chosen) if live else Survey()
        cleaner = LiveCleaner(context, survey, chosen, doubtful=doubtful)
        cleaner.archive_first(writer)
        # A capture may have finished in the meantime.
        wanted = {*sessions, *writer.catalog.sessions} if chosen is None else chosen
        with progress("Redacting") as update:
            findings, failures = redact_again(writer, wanted, update, survey.by_session)
        with progress("Cleaning") as update:
            cleaning = cleaner.clean(writer, failures, update) if live else Cleaning()
    if yes:
        print_report(findings, cleaning if live else None, as_json=as_json, done=True)
    say(_outcome(findings.values(), cleaning if live else None))
    if secret and chosen is not None:
        say("The value is also removed from later captures. Other sessions keep it until `archive redact --yes`.")
    return report(untested | failures | cleaning.failures) | follow(context) | status


def _survey(context: Context, chosen: Collection[str] | None) -> Survey:
    with progress("Searching") as update:
        return survey_everything(context, chosen, update)[0]


def _cleaned_files(cleaning: Cleaning) -> int:
    return sum(each.verdict is Verdict.CLEAN for each in cleaning.files)


def _question(findings: Collection[Findings], cleaning: Cleaning) -> str:
    """It names what would change, because the report above it may end with files that are left alone."""
    sessions, files = sum(bool(each.pending) for each in findings), _cleaned_files(cleaning)
    steps = [f"rewrite {count(sessions, 'archived session')}"] * bool(sessions)
    steps += [f"clean {count(files, 'file')}"] * bool(files)
    return f"Permanently {' and '.join(steps) or 'remove the value from later captures'}?"


def _outcome(findings: Collection[Findings], cleaning: Cleaning | None) -> str:
    changed, rotate = sum(bool(each.pending) for each in findings), " A key that leaked must still be rotated."
    rewrote = f"Rewrote {count(changed, 'session')}"
    if cleaning is None:
        unchanged = " Claude Code's own files are unchanged: `archive redact --live` cleans those."
        return f"{rewrote}." + (unchanged + rotate) * bool(changed)
    cleaned = _cleaned_files(cleaning)
    files = f"Removed secrets from {count(cleaned, 'file')}" if cleaned else "No file was changed"
    outcome = f"{rewrote} in the archive. " * bool(changed) + f"{files} in Claude Code's folder."
    return outcome + rotate * bool(changed or cleaned)
