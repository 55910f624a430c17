"""How a project was built: its sessions on a timeline, and for each file the sessions that changed it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple
from urllib.parse import quote

from archive.claude.transcript.summary import Commit, Summary
from archive.render import page, wording
from archive.render.terminal_text import one_line
from archive.units import count, local_time

# The usual places for worktrees inside a repository, for those in which no session of the map was started.
_NESTED_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.worktrees)/[^/]+(?=/)")


class MappedSession(NamedTuple):
    id: str
    summary: Summary
    checkout: str  # the top of the working tree that it ran in
    repository: str  # the top of that repository's main working tree


class _Card(NamedTuple):
    number: int
    address: str
    summary: Summary
    commits: list[Commit]


def render(sessions: Sequence[MappedSession]) -> Iterator[str]:
    """The index page, which links to `<session id>.html` in its own folder."""
    sessions = sorted(sessions, key=lambda each: (each.summary.started is None, each.summary.started))
    cards = _cards(sessions)
    project = _common_folder([each.repository for each in sessions])
    files = _files(sessions, cards, project)
    times = [time for card in cards for time in (card.summary.started, card.summary.ended) if time]
    totals = {"session": len(cards), "commit": sum(len(card.commits) for card in cards), "changed file": len(files)}
    header = {
        "Project": one_line(project),
        "When": wording.span(min(times, default=None), max(times, default=None)),
        "Total": ", ".join(count(number, noun) for noun, number in totals.items()),
    }
    return page.template("map.html").generate(
        title=one_line(posixpath.basename(project)) or "Sessions",
        header=[(name, value) for name, value in header.items() if value],
        days=groupby(cards, lambda card: local_time(card.summary.started, "%a %d %b %Y")),
        files=files,
    )


def _cards(sessions: Sequence[MappedSession]) -> list[_Card]:
    """Each commit is listed once: under the first session that shows it, or under the last one that amended it."""
    cards: list[_Card] = []
    hashes: set[str] = set()
    by_subject: dict[tuple[str, str], tuple[_Card, Commit]] = {}
    for number, session in enumerate(sessions, 1):
        cards.append(card := _Card(number, f"{quote(session.id, safe='', errors='replace')}.html", session.summary, []))
        for commit in session.summary.commits:
            if commit.hash in hashes:
                continue
            key = session.repository, commit.subject
            if commit.amended and not commit.replaces and key in by_subject:
                by_subject[key][0].commits.remove(by_subject[key][1])
            hashes.add(commit.hash)
            by_subject[key] = card, commit
            card.commits.append(commit)
    return cards


def _files(
    sessions: Sequence[MappedSession], cards: list[_Card], project: str
) -> list[tuple[str, list[tuple[_Card, int]]]]:
    """One row for each file across all worktrees, sorted by folder, with the files outside the project last."""
    mains = {worktree: main for each in sessions for worktree, main in each.summary.worktrees.items()}
    mains |= {each.checkout: each.repository for each in sessions if each.checkout != each.repository}
    mains = {_slashed(worktree): _slashed(mains.get(main, main)) for worktree, main in mains.items()}
    rows: defaultdict[str, dict[int, tuple[_Card, int]]] = defaultdict(dict)
    for card in cards:
        for path in card.summary.changed:
            name = wording.relative(_in_main_checkout(_slashed(path), mains), project)
            rows[name].setdefault(card.number, (card, card.summary.file_turns[path]))
    names = sorted(rows, key=lambda name: (name.startswith(("/", "~/")), name.rpartition("/")))
    return [(name, list(rows[name].values())) for name in names]


def _in_main_checkout(path: str, mains: dict[str, str]) -> str:
    folder = path
    while folder := folder.rpartition("/")[0]:
        if folder in mains:
            return mains[folder] + path[len(folder) :]
    return _NESTED_WORKTREE.sub("", path)


def _common_folder(folders: list[str]) -> str:
    levels = zip(*(_slashed(folder).split("/") for folder in folders if folder), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _slashed(path: str) -> str:
    return path.replace("\\", "/") if path[1:3] == ":\\" or path.startswith("~\\") else path
