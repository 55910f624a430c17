"""What `archive redact` prints. Secrets are counted by kind, and each distinct one counts once."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping

from archive.cli.output import columns, print_json, tell, wrapped
from archive.cli.tables import print_table
from archive.maintenance.clean_live import Cleaning, FileVerdict, Verdict
from archive.maintenance.redact_again import Findings
from archive.memory_ids import is_memory
from archive.render.terminal_text import display_width, one_line
from archive.system.dirs import pretty
from archive.units import count

_LEFT_ALONE = {
    Verdict.RUNNING: "Skipped, because the session is running. Run this again after it ends:",
    Verdict.POSTPONED: "Skipped for now, because they reveal a password that a skipped or failed file repeats:",
    Verdict.KEEP: "These files hold a secret too, and are never changed. Edit or delete them yourself:",
    Verdict.SOURCE: "Not changed, because they are in a folder that the `sources` setting names:",
    Verdict.DOUBTFUL: "These files keep values that may not be secrets. To remove those too, add --doubtful:",
}


def print_report(findings: Mapping[str, Findings], cleaning: Cleaning | None, *, as_json: bool, done: bool) -> None:
    found = {session: each for session, each in findings.items() if each.markers or each.pending}
    if as_json:
        more = "removed_now" if done else "would_remove"
        stored = [
            {"id": session, "markers": each.markers, more: Counter(each.pending.values())}
            for session, each in found.items()
        ]
        print_json(
            {"archive": stored, "live": [_as_json(each, done) for each in cleaning.files]} if cleaning else stored
        )
        return
    if not cleaning:
        earlier = {session: _removed_earlier([each]) for session, each in found.items() if each.markers}
        _print_sessions("Removed earlier", _removed_earlier(found.values()), earlier)
    pending = {session: _kinds(each.pending.values()) for session, each in found.items() if each.pending}
    if pending or not cleaning:
        total = {key: kind for each in found.values() for key, kind in each.pending.items()}
        title = ("Removed now" if done else "Today's rules would remove") + " from the archive" * bool(cleaning)
        _print_sessions(title, _kinds(total.values()), pending)
    if cleaning:
        _print_live(cleaning.files, done)


def _kinds(kinds: Iterable[str]) -> str:
    return ", ".join(f"{number:,} × {kind}" for kind, number in Counter(kinds).most_common())


def _removed_earlier(findings: Iterable[Findings]) -> str:
    """Where the values were never recorded, only the markers can be counted."""
    distinct: dict[str, str] = {}
    markers = Counter[str]()
    for each in findings:
        distinct |= each.removed
        markers.update({kind: number for kind, number in each.markers.items() if kind not in each.removed.values()})
    uncounted = [f"{kind} ({count(number, 'marker')})" for kind, number in markers.most_common()]
    return ", ".join(filter(None, [_kinds(distinct.values()), *uncounted]))


def _print_sessions(title: str, total: str, sessions: Mapping[str, str]) -> None:
    tell(one_line(f"{title}: {total or 'nothing'}."))
    if sessions:
        rows = (("memory" if is_memory(session) else session[:8], kinds) for session, kinds in sessions.items())
        print_table(("ID", "SECRETS"), rows)
        print()


def _distinct(files: Iterable[FileVerdict]) -> Iterable[str]:
    return {secret.value: secret.kind for each in files for secret in each.secrets}.values()


def _as_json(file: FileVerdict, done: bool) -> dict[str, object]:
    cleaned = "cleaned" if done else "would_clean"
    return {
        "path": file.path,
        "session": file.session or None,
        "status": cleaned if file.verdict is Verdict.CLEAN else file.verdict.value,
        "secrets": Counter(_distinct([file])),
    }


def _print_live(files: list[FileVerdict], done: bool) -> None:
    cleaned = [each for each in files if each.verdict is Verdict.CLEAN]
    tell(
        f"{'Removed' if done else 'Would remove'} from Claude Code's files: {_kinds(_distinct(cleaned)) or 'nothing'}."
    )
    _print_files(cleaned)
    if backups := sum(each.is_backup for each in cleaned):
        tell(
            f"/rewind {'will' if done else 'would'} no longer restore code from {count(backups, 'backup')} in "
            "file-history/, so that no marker is written into your source."
        )
    for verdict, heading in _LEFT_ALONE.items():
        if left := [each for each in files if each.verdict is verdict]:
            tell(f"\n{heading}")
            _print_files(left)


def _print_files(files: list[FileVerdict]) -> None:
    for each in sorted(files, key=lambda each: each.path):
        path, kinds = one_line(pretty(each.path)), f"({_kinds(_distinct([each]))})"
        line, room = f"  {path}  {kinds}", columns()
        if room and display_width(line) > room:
            line = wrapped(f"  {path}\n    {kinds}", sys.stdout, is_prose=True)
        print(line)
