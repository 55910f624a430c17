import sys
from collections import Counter

import click

from archive.cli import options, prompts
from archive.cli.mirroring import follow
from archive.cli.output import print_json, progress, report, say
from archive.cli.tables import print_table
from archive.errors import UsageError
from archive.maintenance.redact_again import Findings, preview_redaction, redact_again
from archive.maintenance.select_everywhere import select_everywhere
from archive.recall.selection import Selection
from archive.snapshots.writer import writing
from archive.store.values import read_values, write_values
from archive.units import count

SHORTEST, LONGEST = 4, 64 << 10


@click.command(epilog=options.epilog("redact", "redact --yes", "redact --value - --yes < secret.txt"))
@options.selectors()
@click.option("--value", metavar="-", help="Read from stdin a secret that no rule knows.")
@options.yes
@options.as_json
def command(selection: Selection, value: str | None, yes: bool, as_json: bool) -> int:
    """Report what was removed, and what today's rules would remove from older snapshots.

    With --yes, rewrite those snapshots and delete their older and damaged copies. This
    cannot be undone. No value is ever printed. A named value is also removed from all later captures.
    """
    context = options.open_context()
    secret = None if value is None else _read_secret(value)
    context.access.unlock()
    sessions, untested = select_everywhere(context, selection, live=False)
    if not yes:
        context.use_values([*context.values, secret] if secret else context.values)
        with progress("Reading") as update:
            findings, failures = preview_redaction(context, set(sessions), update)
        _print(findings, as_json, done=False)
        if not (secret or any(each.pending for each in findings.values())):
            return report(untested | failures)
        if not prompts.confirmed("Remove these permanently?", yes):
            return report(untested | failures)
    with writing(context) as writer, progress("Redacting") as update:
        if secret:  # first, so that no later capture lacks it
            context.use_values([*read_values(context.keys), secret])
            write_values(context.keys, context.values)
        if not (selection.ids or selection.has_filter):  # a capture may have finished in the meantime
            sessions += writer.catalog.sessions
        findings, failures = redact_again(writer, set(sessions), update)
    if yes:
        _print(findings, as_json, done=True)
    changed = sum(bool(each.pending) for each in findings.values())
    say(
        f"Rewrote {count(changed, 'session')}."
        + " Claude Code's own files are unchanged, and a key that leaked must be rotated." * bool(changed)
    )
    if secret and (selection.ids or selection.has_filter):
        say("The value is also removed from later captures. Other sessions keep it until `archive redact --yes`.")
    return report(untested | failures) | follow(context)


def _read_secret(value: str) -> str:
    if value != "-":
        raise UsageError(
            "A secret on the command line stays in the shell's history.", "Use `--value -`, and give it on stdin."
        )
    if prompts.is_interactive():
        secret = prompts.ask_secret("The secret").strip()
    else:
        secret = sys.stdin.buffer.read(LONGEST + 1).decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
    if not SHORTEST <= len(secret) < LONGEST or "\ufffd" in secret:
        raise UsageError(
            f"A value is UTF-8 text of {SHORTEST} to {LONGEST:,} characters.", "Give the whole secret on stdin."
        )
    return secret


def _kinds(counts: Counter[str]) -> str:
    return ", ".join(f"{number:,} × {kind}" for kind, number in counts.most_common())


def _print(findings: dict[str, Findings], as_json: bool, *, done: bool) -> None:
    found = {session: each for session, each in findings.items() if each.removed or each.pending}
    if as_json:
        more = "removed_now" if done else "would_remove"
        print_json([{"id": session, "markers": each.removed, more: each.pending} for session, each in found.items()])
        return
    for title, unit, counts in (
        ("Removed earlier", "MARKERS", {session: each.removed for session, each in found.items() if each.removed}),
        (
            "Removed now" if done else "Today's rules would remove",
            "VALUES",
            {session: each.pending for session, each in found.items() if each.pending},
        ),
    ):
        print(f"{title}: {_kinds(sum(counts.values(), Counter())) or 'nothing'}.")
        if counts:
            print_table(("ID", unit), ((session[:8], _kinds(each)) for session, each in counts.items()))
            print()
