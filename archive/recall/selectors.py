"""What the user's selectors mean. Nothing here needs the archive or the index."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

import msgspec

from archive.claude.transcript.summary import Summary
from archive.errors import UsageError
from archive.recall.repositories import Place, Repositories
from archive.system.dirs import is_within


class Selection(msgspec.Struct, frozen=True, dict=True):
    ids: Sequence[str] = ()
    everything: bool = False
    project: str | None = None
    since: float | None = None
    until: float | None = None
    branch: str | None = None
    file: str | None = None
    commit: str | None = None  # in lower case
    pr: str | None = None  # a number, or the end of an address: owner/name/pull/number
    memory: bool = False  # whether versions of Claude's memory count even if no id names them
    # A worktree stands for its whole repository, and a moved project also for its old path.
    # Commands that remove sessions turn this off.
    is_widened: bool = True
    repositories: Repositories = msgspec.field(default_factory=Repositories)

    @property
    def has_filter(self) -> bool:
        return self.project is not None or self.since is not None or self.needs_summary

    @property
    def needs_summary(self) -> bool:
        return any(each is not None for each in (self.until, self.branch, self.file, self.commit, self.pr))

    def __bool__(self) -> bool:
        return bool(self.ids) or self.everything or self.has_filter

    def admits(self, summary: Summary, ended: float, place: Place | None = None) -> bool:
        """Whether the selectors, ids aside, match a session. It need not be archived.

        A session counts as within two dates if any part of it was.
        """
        return (
            (self.since is None or ended >= int(self.since))
            and (self.until is None or min(summary.started or ended, ended) <= self.until)
            and self.admits_place(place or Place(summary.project))
            and (self.branch is None or self.branch in summary.git_branches)
            and (self.file is None or self._touched(summary, place or Place(summary.project)))
            and (self.commit is None or _made_commit(summary, self.commit))
            and (self.pr is None or _has_pull_request(summary, self.pr))
        )

    def admits_place(self, place: Place) -> bool:
        if self.project is None:
            return True
        folders = {place.project, self.repositories.complete(place).in_main_checkout(place.project)}
        folders.add(place.started_in or place.project)
        return any(is_within(folder, each) for folder in folders for each in self.project_paths)

    @cached_property
    def project_paths(self) -> set[str]:
        """Claude Code records the real path, but a link may have been made or changed since."""
        if self.project is None:
            return set()
        typed = os.path.expanduser(self.project)
        return self._with_main_checkout({os.path.abspath(typed), os.path.realpath(typed)})

    @cached_property
    def _file_endings(self) -> tuple[str, ...]:
        typed = os.path.normpath(os.path.expanduser(self.file or ""))
        paths = self._with_main_checkout({os.path.abspath(typed), os.path.realpath(typed)})
        return ("/" + typed.lstrip("/"), *paths)

    def _with_main_checkout(self, paths: set[str]) -> set[str]:
        return paths | {
            self.repositories.on_this_machine(each).in_main_checkout(each) for each in paths if self.is_widened
        }

    def _touched(self, summary: Summary, place: Place) -> bool:
        name, place = "/" + os.path.basename(self._file_endings[0]), self.repositories.complete(place)
        return any(
            f"/{each}".endswith(self._file_endings)
            for path in (*summary.read, *summary.changed, *summary.notes)
            if f"/{path}".endswith(name)
            for each in (
                path,
                place.in_main_checkout(path),
                self.repositories.complete(Place(path)).in_main_checkout(path),
            )
        )


def parse_commit(typed: str) -> str:
    if match := re.fullmatch(r"(?:\S*/commits?/)?([0-9a-f]{1,64})", typed.strip().lower()):
        return match[1]
    raise UsageError(f"{typed!r} is not a commit hash.", "Give the hash or its start. `git rev-parse NAME` prints it.")


def parse_pull_request(typed: str) -> str:
    text = typed.strip().lower()
    if number := re.fullmatch(r"[#!]?([0-9]{1,15})", text):
        return str(int(number[1]))
    if address := re.search(r"[^/]+/[^/]+/(?:pull|merge_requests|pull-requests)/[0-9]+", text[:999]):
        return address[0]
    raise UsageError(f"{typed!r} is not a pull request.", "Give its number, such as 190, or its address.")


def _made_commit(summary: Summary, typed: str) -> bool:
    """Git prints a short hash, and the user may have a longer or a shorter one."""
    hashes = (each for commit in summary.commits for each in (commit.hash, *commit.replaces))
    return any(each.startswith(typed) or typed.startswith(each) for each in hashes)


def _has_pull_request(summary: Summary, typed: str) -> bool:
    return any(typed == str(each.number) or each.url.lower().endswith(f"/{typed}") for each in summary.pull_requests)
