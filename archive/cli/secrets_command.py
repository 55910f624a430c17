import json
import sys
from collections.abc import Sequence

import click

from archive.cli import asking, options
from archive.cli.output import paint, print_json, progress, report, say, tell, wrapped
from archive.context import Context
from archive.maintenance.select_everywhere import select_everywhere
from archive.recall.secrets.leaks import Leak, Leaks, find_leaks, find_value
from archive.recall.secrets.origins import Arrival, Way
from archive.recall.secrets.prevention import prevention
from archive.recall.secrets.resemblance import without_possible_secrets
from archive.recall.selectors import Selection
from archive.redact.secrets import Confidence
from archive.render.terminal_text import escaped_in_json, one_line
from archive.system.dirs import pretty
from archive.units import count, local_time, shortened, utc_time

MOST_LINES, MOST_IDS, LONGEST_COMMAND = 8, 12, 100
INDENT = 14  # of each fact, after its label

_HEADINGS = {
    Confidence.VENDOR: "Keys of known vendors",
    Confidence.CERTAIN: "Other passwords and tokens",
    Confidence.DOUBTFUL: "Guesses, which may not be secrets",
}


@click.command(epilog=options.epilog("secrets", "secrets --project . --since 30d", "secrets --value - < key.txt"))
@options.selectors()
@click.option("--value", metavar="-", help="Read one secret from stdin, and say where it went.")
@options.as_json
def command(selection: Selection, value: str | None, as_json: bool) -> int:
    """List the secrets that got into conversations, so that you know which ones to rotate.

    Each is shown once, with how it got there, the sessions that held it, and the files of Claude Code that
    still hold it in plaintext. No value is ever printed, and no vendor is contacted.
    """
    context = options.open_context()
    secret = None if value is None else asking.read_secret(value)
    context.access.unlock()
    is_narrowed = selection.ids or selection.has_filter
    sessions, untested = select_everywhere(context, selection, live=True, forgotten=True) if is_narrowed else ([], {})
    chosen = set(sessions) if is_narrowed else None
    with progress("Reading") as update:
        leaks = find_value(context, chosen, secret, update) if secret else find_leaks(context, chosen, update)
    if as_json:
        print_json(list(map(_as_json, leaks.found)))
    else:
        _print_leaks(leaks, with_headings=not secret, is_narrowed=chosen is not None)
    for note in (_notes_on_value if secret else _notes_on_all)(leaks):
        (say if as_json else tell)(note)
    if is_narrowed and leaks.found:
        (say if as_json else tell)(
            "Sessions that you did not select may hold the same secrets. They were not searched."
        )
    if leaks.found and not as_json:
        tell("Rotate every secret that is still valid: deleting copies does not undo a leak.")
        _print_cleaning(context, leaks, is_value=bool(secret))
        _print_prevention(context, leaks.found)
    return report(untested | leaks.failures)


def _as_json(leak: Leak) -> dict[str, object]:
    return {
        "kind": leak.secret.kind,
        "hint": leak.secret.hint or None,
        "first_seen": utc_time(leak.first_seen),
        "source": "; ".join(_sources(leak, short_paths=False)),
        "sessions": leak.sessions,
        "live": leak.live,
    }


def _sources(leak: Leak, *, short_paths: bool) -> list[str]:
    return list(dict.fromkeys(_source(each, short_paths) for each in leak.arrivals)) or ["cannot tell"]


def _source(arrival: Arrival, short_paths: bool) -> str:
    match arrival.way:
        case Way.TYPED:
            return "typed or pasted into a prompt"
        case Way.FILE:
            return f"read from {pretty(arrival.detail) if short_paths else arrival.detail}"
        case Way.COMMAND:
            return f"printed by the command: {_command(arrival.detail)}"
        case Way.TOOL:
            return f"returned by the tool {arrival.detail}"
        case Way.HOOK:
            return f"printed by the hook {arrival.detail}".strip()
        case Way.MEMORY:
            return f"saved in Claude's memory, in {arrival.detail}"
    return f"written by Claude, in: {_command(arrival.detail)}" if arrival.detail else "written by Claude"


def _command(text: str) -> str:
    """It is redacted already, but may hold a password that only another session reveals."""
    return shortened(without_possible_secrets(text), LONGEST_COMMAND)


def _print_leaks(leaks: Leaks, *, with_headings: bool, is_narrowed: bool) -> None:
    heading = ""
    for leak in leaks.found:
        if with_headings and heading != (heading := _HEADINGS[leak.confidence]):
            print(paint(heading, bold=True), end="\n\n")
        print(paint(one_line(_title(leak)), fg="yellow" if leak.confidence > Confidence.DOUBTFUL else None))
        live, gone = (
            [each for each in leak.sessions if (each in leaks.survey.live_sessions) is flag] for flag in (True, False)
        )
        is_comparable = not (leak.is_unidentified or leak.is_foreign)
        _print_fact("Name", _names(leak))
        _print_fact("First seen", [local_time(leak.first_seen)])
        _print_fact("Source", _sources(leak, short_paths=True))
        _print_fact("Sessions", [_ids(live)] * bool(live) + [f"{_ids(gone)} (not live on this machine)"] * bool(gone))
        searched = "the files that were searched" if is_narrowed else "Claude Code's files"
        nowhere = f"in none of {searched}" if is_comparable else "cannot tell"
        _print_fact("Plaintext", list(map(pretty, leak.live)) or [nowhere])
        print()


def _title(leak: Leak) -> str:
    title = f"{leak.secret.kind}, ending in {leak.secret.hint}" if leak.secret.hint else leak.secret.kind
    if leak.is_unidentified:
        return f"{title} (cannot tell which one, or how many: no fingerprint was recorded)"
    return f"{title} (found on another machine)" if leak.is_foreign else title


def _names(leak: Leak) -> list[str]:
    names, is_certain = leak.names
    more = f", and {len(names) - MOST_IDS:,} more" * (len(names) > MOST_IDS)
    text = ", ".join(names[:MOST_IDS]) if is_certain else "possibly " + " or ".join(names[:MOST_IDS])
    return [text + more] if names else []


def _ids(sessions: Sequence[str]) -> str:
    more = f", and {len(sessions) - MOST_IDS:,} more" if len(sessions) > MOST_IDS else ""
    return ", ".join(each[:8] for each in sessions[:MOST_IDS]) + more


def _print_fact(label: str, lines: Sequence[str]) -> None:
    if len(lines) > MOST_LINES:
        lines = [*lines[: MOST_LINES - 1], f"and {len(lines) - MOST_LINES + 1:,} more, which --json lists"]
    for number, line in enumerate(lines):
        text = wrapped(one_line(line), sys.stdout, INDENT, is_prose=True)
        print(paint(f"  {'' if number else label}".ljust(INDENT), dim=True) + text)


def _notes_on_all(leaks: Leaks) -> list[str]:
    notes = [] if leaks.found or leaks.older_rules or leaks.failures else ["No secrets were found."]
    if leaks.unredacted:
        notes.append(
            f"The archive still holds a secret in {count(len(leaks.unredacted), 'session')}, where nothing marked it "
            f"as one: {_ids(sorted(leaks.unredacted))}. To remove it, run: archive redact --live"
        )
    if leaks.older_rules:
        notes.append(
            f"Cannot tell whether there are {'more ' * bool(leaks.found)}secrets in "
            f"{count(len(leaks.older_rules), 'session')} archived under older redaction rules. "
            "To apply today's rules, run: archive redact --yes"
        )
    return notes


def _notes_on_value(leaks: Leaks) -> list[str]:
    notes = []
    if not (leaks.found or leaks.possible or leaks.failures):
        notes.append("That value was not found, neither in the archive nor in Claude Code's files.")
        notes.append("Make sure that you gave all of it: a part of a secret that was already removed cannot be found.")
    if leaks.longer:
        notes.append(f"The value is a part of {count(leaks.longer, 'longer secret')} in this list.")
    if leaks.unredacted:
        notes.append(
            f"The archive holds it unredacted in {count(len(leaks.unredacted), 'session')}. "
            "To remove it, run: archive redact --value -"
        )
    if leaks.possible:
        notes.append(
            f"Cannot tell whether it was {'also ' * bool(leaks.found)}among these secrets. This machine has no "
            "fingerprints of them, so they cannot be compared with it:"
        )
        for leak in leaks.possible[:MOST_IDS]:
            ending = f", with the same ending ({leak.secret.hint})" if leak.secret.hint else ""
            notes.append("  " + one_line(f"{leak.secret.kind}{ending}, in {_ids(leak.sessions) or 'memory'}"))
        notes += [f"  and {len(leaks.possible) - MOST_IDS:,} more"] * (len(leaks.possible) > MOST_IDS)
    return notes


def _print_cleaning(context: Context, leaks: Leaks, *, is_value: bool) -> None:
    """Advise only a command that would remove something."""
    from archive.maintenance.clean_live import LiveCleaner, Verdict  # slow to import

    verdicts = LiveCleaner(context, leaks.survey, None, doubtful=True).verdicts()
    sure = {verdict for verdict, secret in verdicts if secret.confidence is not Confidence.DOUBTFUL}
    guesses = {verdict for verdict, secret in verdicts if secret.confidence is Confidence.DOUBTFUL}
    every = sure | guesses
    needs_value = is_value and any(each.confidence is not Confidence.VENDOR for each in leaks.found)
    run = "archive redact --live" + " --value -" * needs_value
    waiting = {Verdict.RUNNING, Verdict.POSTPONED}
    if Verdict.CLEAN in sure:
        tell(f"To remove the plaintext copies from sessions and prompts, run: {run}")
    elif every & waiting:
        option = "" if sure & waiting else " --doubtful"
        tell(f"A running session holds plaintext copies. After it ends, run: {run}{option}")
    if Verdict.CLEAN in guesses:
        tell(f"To remove the guesses from sessions and prompts, run: {run} --doubtful")
    if Verdict.KEEP in every:
        tell("This program never changes memory, logs or settings. Edit those yourself.")
    if Verdict.SOURCE in every:
        tell("This program never changes the folders that the `sources` setting names. Clean those yourself.")


def _print_prevention(context: Context, leaks: Sequence[Leak]) -> None:
    advice = prevention(context, leaks)
    settings: dict[str, object] = {"permissions": {"deny": advice.deny}} if advice.deny else {}
    settings |= {"cleanupPeriodDays": advice.shorter_cleanup} if advice.shorter_cleanup else {}
    if settings:
        aim = "prevent the next leak" if advice.deny else "keep secrets in plaintext for less time"
        tell(f"\nTo {aim}, merge this into {one_line(pretty(context.dirs.claude / 'settings.json'))}.")
    if advice.deny:
        tell("The deny rules keep Claude from reading the files that secrets came from.")
    if advice.shorter_cleanup:
        tell(
            f"Claude Code would delete its plaintext transcripts after {advice.shorter_cleanup} days instead of "
            f"{advice.cleanup_days}, which is safe because every project is archived."
        )
    elif advice.obstacle:
        tell(f"A shorter cleanupPeriodDays would lose sessions, because {advice.obstacle}.")
    if settings:
        print("\n" + escaped_in_json(json.dumps(settings, indent=2, ensure_ascii=False)))
