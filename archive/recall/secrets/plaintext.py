"""Find the secrets that Claude Code's own files hold in plaintext. This changes none of them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from archive.capture.changes import ChangeDetector, change_detectors
from archive.claude.files import history, layout
from archive.claude.files.find_project import started_in
from archive.claude.files.reading import ChangedError, chunks
from archive.content import Files, numbered_lines
from archive.context import Context
from archive.progress import Progress, no_progress
from archive.recall.secrets.assigned_names import find_names
from archive.recall.secrets.file_groups import FileGroup, Role, conversation_groups, other_groups
from archive.recall.secrets.origins import Arrival, Way
from archive.recall.secrets.scan_cache import ScanCache
from archive.recall.secrets.sightings import Contents, Sighting, in_session
from archive.redact.secrets import Confidence, Secret
from archive.snapshots import redacting, secret_list
from archive.snapshots.redacting import Redacted
from archive.store.meta import RemovedSecret
from archive.system.dirs import pretty
from archive.system.parallel import in_parallel

if TYPE_CHECKING:
    from archive.redact.redactor import Redactor

# A password such as `shop_dev` may be the name of a database or a folder in another session.
_NAME = re.compile(r"[A-Za-z][a-z]*(_[a-z]+)+|[A-Za-z][a-z]*([. -][a-z]+)?")


@dataclass
class Survey:
    holders: list[tuple[FileGroup, Contents]] = field(default_factory=list)
    failures: dict[str, Exception] = field(default_factory=dict)  # by path
    live_sessions: set[str] = field(default_factory=set)

    @property
    def by_session(self) -> dict[str, Contents]:
        return {group.session.id: contents for group, contents in self.holders if group.session}


def redact_files(redactor: "Redactor", files: Files, learned: Iterable[Secret], *, doubtful: bool = True) -> Redacted:
    redaction = redactor.session(doubtful=doubtful)
    for path, content in files.items():
        redaction.scan(path, content)
    redaction.learn(learned)
    return redacting.redact(redaction, files)


class Surveyor:
    """With `chosen`, it looks only for the secrets of those sessions."""

    def __init__(self, context: Context, chosen: Collection[str] | None, progress: Progress = no_progress) -> None:
        self._context, self._chosen, self._progress = context, chosen, progress
        self._detectors = change_detectors(context)
        self._all = [group for each in self._detectors for group in _groups_in(each)]
        self._groups = [g for g in self._all if g.size and not (g.session and self._is_left_out(g.session.id))]
        self._found: dict[str, tuple[FileGroup, Contents]] = {}
        self._failures: dict[str, Exception] = {}
        self._cache = ScanCache(context)

    def search_conversations(self) -> Survey:
        """The first step: what the rules find in each group of files on its own."""
        scans = ((group, self._cache.last_scan(group)) for group in self._groups)
        if groups := [group for group, scan in scans if scan.plaintext.files or not scan.is_current]:
            redactor = self._context.redactor
            for group, contents in self._run(lambda group: self._examine(redactor, group, ()), groups):
                self._cache.note_scan(group, contents.plaintext)
            self._cache.save()
        return self._survey()

    def search_for_copies(self, archived: Collection[str]) -> Survey:
        """The second step: look in every file for the secrets found so far, and for those with these fingerprints."""
        sure = {
            secret.value: secret
            for _, contents in self._found.values()
            for secret in contents.secrets
            if secret.confidence >= Confidence.CERTAIN
        }
        known = {*archived, *(each.secret.fingerprint for _, found in self._found.values() for each in found.sightings)}
        if not known:
            return self._survey()
        digest = self._context.keys.digest(
            repr((sorted(known), sorted(sure), self._context.rules, self._chosen is None))
        )
        others = self._others()
        groups = [group for group in self._groups + others if sure or self._counts_only_copies(group)]
        groups = [group for group in groups if not self._cache.lacks(group, digest)]
        if groups:
            from archive.redact.occurrences import is_distinctive  # slow to import

            distinctive = {value: secret for value, secret in sure.items() if is_distinctive(value)}
            for group, contents in self._search_values(groups, distinctive, known):
                if not contents.secrets:
                    self._cache.note_lack(group, digest)
        self._cache.keep_only([*self._all, *others])
        self._cache.save()
        return self._survey()

    def search_for_value(self, spellings: Mapping[str, Secret], fingerprints: Collection[str]) -> Survey:
        """In place of both steps: look in every file for one secret, which must be among the context's values."""
        for _ in self._search_values(self._groups + self._others(), spellings, fingerprints, only_these=True):
            pass
        return self._survey()

    def _search_values(
        self, groups: list[FileGroup], values: Mapping[str, Secret], known: Collection[str], *, only_these: bool = False
    ) -> Iterator[tuple[FileGroup, Contents]]:
        from archive.redact.occurrences import Occurrences

        redactor, occurrences = self._context.redactor, Occurrences(values)

        def search(group: FileGroup) -> Contents:
            present = {value for file in group.files.values() for value in occurrences.within(chunks(file))}
            if group.path in self._found:
                found = self._found[group.path][1].secrets  # a guess there may be certain elsewhere
                present -= {each.value for each in found if only_these or each.confidence >= Confidence.CERTAIN}
            if group.session and not only_these:
                present = {
                    each
                    for each in present
                    if values[each].confidence is Confidence.VENDOR or not _NAME.fullmatch(each)
                }
            is_other = self._counts_only_copies(group)
            if not present and (only_these or not is_other):
                return Contents()
            learned = [values[each] for each in present]
            only = known if only_these or is_other else None
            return self._examine(redactor, group, learned, only, with_longer=only_these)

        return self._run(search, groups)

    def _others(self) -> list[FileGroup]:
        archive = f"{self._context.folder.root}/"
        groups = (group for each in self._detectors for group in other_groups(each, self._all))
        return [group for group in groups if group.size and not group.path.startswith(archive)]

    def _counts_only_copies(self, group: FileGroup) -> bool:
        """Whether a secret in it matters only if it is known from elsewhere."""
        return group.role is Role.OTHER or (self._chosen is not None and not group.session)

    def _is_left_out(self, session: str) -> bool:
        return self._chosen is not None and session not in self._chosen

    def _run(
        self, work: Callable[[FileGroup], Contents], groups: list[FileGroup]
    ) -> Iterator[tuple[FileGroup, Contents]]:
        done, total = 0, sum(group.size for group in groups)
        for group, outcome in in_parallel(work, groups, lambda group: group.size):
            if isinstance(outcome, Contents):
                if outcome.secrets:
                    self._found[group.path] = group, outcome
                yield group, outcome
            elif not (isinstance(outcome, ChangedError) and group.role is Role.OTHER):  # logs come and go
                self._failures[pretty(group.path)] = outcome
            self._progress(done := done + group.size, total)

    def _survey(self) -> Survey:
        live = {group.session.id for group in self._all if group.session and group.session.transcript}
        return Survey(list(self._found.values()), self._failures, live)

    def _examine(
        self,
        redactor: "Redactor",
        group: FileGroup,
        learned: Sequence[Secret],
        only: Collection[str] | None = None,
        *,
        with_longer: bool = False,
    ) -> Contents:
        """`only` limits the result to these fingerprints and, `with_longer`, to secrets that contain a learned one."""
        keys, files = self._context.keys, group.read()
        redacted = redact_files(redactor, files, learned)
        secrets = dict.fromkeys(secret for file in redacted.files.values() for secret in file.removed)
        if with_longer:
            longer = (each.value for each in secrets if any(part.value in each.value for part in learned))
            only = {*(only or ()), *(secret_list.fingerprint(keys, value) for value in longer)}
        plaintext = secret_list.plaintext_of(keys, redacted, self._context.rules)
        listed = [each for each in secret_list.found_now(keys, redacted) if only is None or each.fingerprint in only]
        if not listed:
            return Contents(plaintext)
        paths = {layout.file_key(path): file.path for path, file in group.files.items()}
        names = find_names(listed, redacted.contents, files, partial(secret_list.fingerprint, keys))
        # A file that belongs to no chosen session counts only for secrets that one of those held.
        copies = {secret_list.fingerprint(keys, each.value) for each in learned} | {*(only or ())}
        sightings = [
            each._replace(
                live=[paths[key] for key in each.secret.lines],
                session="" if is_left_out else each.session,
                names=names[each.secret.fingerprint],
            )
            for each in _sightings(group, listed, redacted)
            if not (is_left_out := self._is_left_out(each.session)) or each.secret.fingerprint in copies
        ]
        kept = {each.secret.fingerprint for each in sightings}
        markers = sum((file.markers for file in redacted.files.values()), Counter[str]())
        earlier = {kind for file in redacted.files.values() for kind in file.earlier_kinds}
        return Contents(
            plaintext,
            [each for each in secrets if secret_list.fingerprint(keys, each.value) in kept],
            learned,
            sightings,
            Counter({kind: number for kind, number in markers.items() if kind not in earlier}),
        )


def _groups_in(changes: ChangeDetector) -> list[FileGroup]:
    sessions = changes.scan().sessions
    return conversation_groups(changes, sessions, changes.records(), {} if changes.is_source else started_in(sessions))


def _sightings(group: FileGroup, secrets: list[RemovedSecret], redacted: Redacted) -> list[Sighting]:
    if live := group.session:
        return in_session(live.id, secrets, redacted.contents, redacted.ended or live.modified)
    ((name, file),) = group.files.items()
    if group.role is Role.HISTORY:
        numbers = {number for each in secrets for number in each.lines[name]}
        lines = (each for each in numbered_lines(redacted.contents[name]) if each[0] in numbers)
        prompts = {number: history.parse_prompt(line) for number, line in lines}
        typed: list[tuple[RemovedSecret, history.Prompt | None]] = [
            (each, prompts[number]) for each in secrets for number in each.lines[name]
        ]
    elif group.role is Role.PASTE:
        prompt_file = history.find_history(group.changes.claude_dir, follow_links=not group.changes.is_source)
        users = history.prompts_with_paste(prompt_file, Path(name).stem) if prompt_file else []
        typed = [(each, prompt) for each in secrets for prompt in users]
        typed = typed or [(each, None) for each in secrets]
    else:
        ways = {Role.PLAN: [Arrival(Way.CLAUDE)], Role.MEMORY: [Arrival(Way.MEMORY, Path(name).name)]}
        return [Sighting(each, "", ways.get(group.role, []), file.stat.st_mtime) for each in secrets]
    return [
        Sighting(
            each, prompt.session if prompt else "", [Arrival(Way.TYPED)], prompt.time if prompt else file.stat.st_mtime
        )
        for each, prompt in typed
    ]
