"""Remove secrets from Claude Code's own files. Nothing here runs unless the user has asked for it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from io import BytesIO
from typing import NamedTuple

from msgspec.structs import replace

from archive.capture.changes import ChangeDetector
from archive.capture.compare_contents import rewritten
from archive.capture.sessions import capture_now
from archive.claude.files import history, layout
from archive.claude.files.reading import ChangedError, chunks
from archive.claude.files.rewriting import rewrite
from archive.claude.files.running import running_sessions
from archive.content import Content, Files, blocks
from archive.context import Context
from archive.errors import ArchiveError
from archive.progress import Progress, no_progress
from archive.recall.secrets.file_groups import FileGroup, Role, key_of
from archive.recall.secrets.plaintext import Survey, redact_files
from archive.recall.secrets.scan_cache import ScanCache
from archive.recall.secrets.sightings import Contents
from archive.redact.secrets import Confidence, Secret
from archive.snapshots.verify import verify
from archive.snapshots.writer import Writer
from archive.store.capture_record import CaptureRecord
from archive.system.dirs import pretty


class Verdict(Enum):
    CLEAN = "clean"
    RUNNING = "running"  # the file belongs to a session that is running
    POSTPONED = "postponed"  # it reveals a password that a file which could not be cleaned repeats
    KEEP = "keep"  # memory, logs, shell snapshots and settings are the user's to edit
    SOURCE = "source"  # it is in a folder that the `sources` setting names
    DOUBTFUL = "doubtful"


class FileVerdict(NamedTuple):
    path: str
    verdict: Verdict
    secrets: list[Secret]
    session: str = ""
    is_backup: bool = False  # /rewind restores the user's files from it


@dataclass
class Cleaning:
    files: list[FileVerdict] = field(default_factory=list)
    failures: dict[str, Exception] = field(default_factory=dict)  # by path


class _Rewrite(NamedTuple):
    name: str
    before: Content
    after: Content
    secrets: list[Secret]


class LiveCleaner:
    def __init__(self, context: Context, survey: Survey, chosen: Collection[str] | None, *, doubtful: bool) -> None:
        self._context, self._survey, self._chosen, self._doubtful = context, survey, chosen, doubtful
        self._changes = ChangeDetector(context, context.dirs.claude)
        # If we are killed, the next run must still find each secret. So a file that reveals one is cleaned last.
        self._holders = sorted(survey.holders, key=lambda each: (not each[1].learned, each[0].role is Role.SESSION))
        self._still_needed: set[str] = set()  # passwords that are repeated in files which could not be cleaned

    def preview(self) -> Cleaning:
        result = Cleaning(failures=dict(self._survey.failures))
        for group, contents in self._cleanable(result):
            with self._reporting(result, group, contents):
                result.files += (_cleaned(group, each) for each in self._rewrites(group, contents))
        return result

    def verdicts(self) -> list[tuple[Verdict, Secret]]:
        """What would happen to each secret. This is quicker than a preview, because it redacts no file."""
        left = Cleaning()
        cleaned = [(Verdict.CLEAN, each) for _, contents in self._cleanable(left) for each in contents.secrets]
        kept = [(file.verdict, each) for file in left.files for each in file.secrets]
        return kept + [each for each in cleaned if self._doubtful or each[1].confidence is not Confidence.DOUBTFUL]

    def archive_first(self, writer: Writer) -> None:
        """Make sure that the archive really has the sessions whose last original is about to change."""
        sessions = self._affected_sessions()
        verify(self._context, [head for session in sessions for head in writer.catalog.heads(session)])
        capture_now(writer, sessions)

    def clean(self, writer: Writer, unsafe: Collection[str], progress: Progress = no_progress) -> Cleaning:
        """The `unsafe` sessions are left alone, as are those that should be in the archive and are not."""
        result, changes = Cleaning(failures=dict(self._survey.failures)), self._changes
        sessions = self._affected_sessions()
        live, stored = changes.scan(sessions).sessions, changes.records(sessions)
        unsafe = {*unsafe, *(each.live.id for each in changes.pending(live, stored))}
        records = {
            (each.id, each.folder): stored[each.id][changes.digest(each.folder)]
            for each in live
            if changes.is_archived(each, stored)
        }
        for done, (group, contents) in enumerate(self._cleanable(result), 1):
            with self._reporting(result, group, contents):
                if group.session and group.session.id in unsafe:
                    raise ArchiveError(
                        "It was not changed, because it is not safely archived.", "Run `archive status`."
                    )
                for each in self._rewrites(group, contents):
                    self._apply(group, each, records)
                    result.files.append(_cleaned(group, each))
            progress(done, len(self._holders))
        cache, cleaned = ScanCache(self._context), {each.path for each in result.files if each.verdict is Verdict.CLEAN}
        cache.drop(group for group, _ in self._holders if any(file.path in cleaned for file in group.files.values()))
        cache.save()
        capture_now(writer, sessions - unsafe)  # it finds the files as their records describe them, and stores nothing
        return result

    @contextmanager
    def _reporting(self, result: Cleaning, group: FileGroup, contents: Contents) -> Iterator[None]:
        """One group's failure does not stop the others."""
        try:
            yield
        except (ArchiveError, OSError) as error:
            changed = ArchiveError("It changed in the meantime.", "Run this again.")
            result.failures[pretty(group.path)] = changed if isinstance(error, ChangedError) else error
            self._still_needed |= _learned_passwords(contents)

    def _affected_sessions(self) -> set[str]:
        own = [group for group, _ in self._holders if not group.changes.is_source]
        slugs = {self._changes.digest(layout.slug_of(*group.files)) for group in own if group.role is Role.PLAN}
        records = self._changes.records() if slugs else {}
        planners = {session for session, found in records.items() if any(slugs & {*e.slugs} for e in found.values())}
        return planners | {group.session.id for group in own if group.session}

    def _cleanable(self, result: Cleaning) -> Iterator[tuple[FileGroup, Contents]]:
        """The groups that may be changed. The files of the others, and doubtful findings, are added to `result`."""
        plans_in_use = self._plans_in_use()
        for group, contents in self._holders:
            if contents.learned and self._is_running(group, plans_in_use):
                self._still_needed |= _learned_passwords(contents)
        for group, contents in self._holders:
            session, verdict = group.session.id if group.session else "", None
            if group.changes.is_source:
                verdict = Verdict.SOURCE
            elif group.role in (Role.MEMORY, Role.OTHER):
                verdict = Verdict.KEEP
            elif self._is_running(group, plans_in_use):
                verdict = Verdict.RUNNING
            elif self._still_needed & {each.value for each in contents.secrets} - _learned_passwords(contents):
                verdict = Verdict.POSTPONED
            left: dict[tuple[str, Verdict], list[Secret]] = defaultdict(list)
            for secret in contents.secrets:
                is_spared = secret.confidence is Confidence.DOUBTFUL and not self._doubtful
                if why := Verdict.DOUBTFUL if is_spared else verdict:
                    for name in secret.removals:
                        left[group.files[name].path, why].append(secret)
            result.files += (FileVerdict(path, why, secrets, session) for (path, why), secrets in left.items())
            if not verdict:
                yield group, contents

    def _is_running(self, group: FileGroup, plans_in_use: Collection[str]) -> bool:
        """This is asked again just before each session is cleaned."""
        if group.session:
            return group.session.id in running_sessions(self._context.dirs.claude)
        return group.role is Role.PLAN and layout.slug_of(*group.files) in plans_in_use

    def _plans_in_use(self) -> set[str]:
        if not any(group.role is Role.PLAN for group, _ in self._holders):
            return set()
        running = self._changes.scan(running_sessions(self._context.dirs.claude)).sessions
        return {slug for each in running if each.transcript for slug in layout.slugs_in(chunks(each.transcript))}

    def _rewrites(self, group: FileGroup, contents: Contents) -> list[_Rewrite]:
        files: Files = group.read()
        redacted = redact_files(self._context.redactor, files, contents.learned, doubtful=self._doubtful)
        rewrites = [
            _Rewrite(name, files[name], file.content, list(file.removed))
            for name in files
            if (file := redacted.files.get(name) or redacted.files[layout.file_key(name) + layout.REDACTED]).was_changed
        ]
        if group.role is Role.HISTORY and self._chosen is not None and rewrites:
            return self._only_chosen(rewrites[0], contents, redacted.files[history.HISTORY].removed)
        revealing = {each.file for each in contents.secrets if each.confidence is not Confidence.VENDOR}
        return sorted(rewrites, key=lambda each: each.name in revealing)

    def _only_chosen(self, whole: _Rewrite, contents: Contents, lines: Mapping[Secret, list[int]]) -> list[_Rewrite]:
        """Of the history, only the prompts of the chosen sessions change, and other prompts with their secrets."""
        values = {each.value for each in contents.secrets}
        secrets = [each for each in whole.secrets if each.value in values]
        numbers, kept = {number for each in secrets for number in lines[each]}, []
        for number, (old, new) in enumerate(
            zip(_with_newlines(whole.before), _with_newlines(whole.after), strict=True)
        ):
            prompt = history.parse_prompt(old) if old != new else None
            kept.append(new if number in numbers or (prompt and prompt.session in (self._chosen or ())) else old)
        return [whole._replace(after=kept, secrets=secrets)] if secrets else []

    def _apply(self, group: FileGroup, change: _Rewrite, records: dict[tuple[str, str], CaptureRecord]) -> None:
        """Replace the file, and record that its new bytes are archived already."""
        key, file, updated = key_of(change.name, group), group.files[change.name], {}
        owners = [(group.session.id, group.session.folder)] if group.session else list(records)
        for owner in owners:
            if (record := records.get(owner)) and key in record.files and record.files[key].length == file.stat.st_size:
                captured = rewritten(self._context.keys, record.files[key], change.before, change.after)
                plaintext = replace(record.plaintext, files=record.plaintext.files | {key: []})  # it may hold guesses
                updated[owner] = replace(record, files=record.files | {key: captured}, plaintext=plaintext)
        # Under its old name, /rewind would copy the marker into the user's source tree.
        is_backup = layout.is_history(change.name) and not change.name.endswith(layout.REDACTED)
        suffix = layout.REDACTED * is_backup
        rewrite(file, change.after, self._context.dirs.claude, suffix=suffix, is_shared=group.role is Role.HISTORY)
        records |= updated
        self._changes.remember((folder, record) for (_, folder), record in updated.items())


def _learned_passwords(contents: Contents) -> set[str]:
    """The rules would not find these again once the files that reveal them are clean."""
    return {each.value for each in contents.learned if each.confidence is not Confidence.VENDOR}


def _cleaned(group: FileGroup, change: _Rewrite) -> FileVerdict:
    session = group.session.id if group.session else ""
    return FileVerdict(
        group.files[change.name].path, Verdict.CLEAN, change.secrets, session, layout.is_history(change.name)
    )


def _with_newlines(content: Content) -> Iterator[bytes]:
    return (line for block in blocks(content) for line in BytesIO(block))
