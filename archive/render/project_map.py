"""How a project was built: its sessions on a timeline, and for each file the sessions that changed it."""

import html
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PureWindowsPath
from typing import NamedTuple
from urllib.parse import quote

from archive.claude.transcript.summary import Summary
from archive.render import page, wording
from archive.render.code import escaped
from archive.render.safe import one_line
from archive.units import count


class _Session(NamedTuple):
    number: int
    address: str
    summary: Summary


def render(project: str, sessions: Sequence[tuple[str, Summary]]) -> Iterator[str]:
    """The index page, which links to `<session id>.html` in its own folder."""
    by_start = sorted(sessions, key=lambda session: (session[1].started is None, session[1].started))
    ordered = [
        _Session(number, f"{quote(session_id, safe='', errors='replace')}.html", summary)
        for number, (session_id, summary) in enumerate(by_start, 1)
    ]
    changers: defaultdict[str, list[_Session]] = defaultdict(list)
    for session in ordered:
        for path in session.summary.changed:
            changers[wording.relative(path, project)].append(session)
    name = PureWindowsPath(project).name or project  # splits at either kind of slash
    yield page.opening(one_line(name) or "Sessions", _facts(project, ordered, len(changers)), "map")
    yield '<main>\n<section class="timeline"><h2>Timeline</h2>\n'
    for day, group in groupby(ordered, lambda session: wording.local(session.summary.started, "%a %d %b %Y")):
        yield f"<h3>{day or 'Undated'}</h3><ol>{''.join(map(_card, group))}</ol>\n"
    yield '</section>\n<section class="files"><h2>Files, and the sessions that changed them</h2>\n'
    yield from _files(changers)
    yield f"</section>\n</main>\n{page.CLOSING}"


def _facts(project: str, ordered: list[_Session], files: int) -> list[tuple[str, str]]:
    times = [time for _, _, summary in ordered for time in (summary.started, summary.ended) if time]
    commits = {commit for session in ordered for commit, _ in session.summary.commits}
    counts = {"session": len(ordered), "commit": len(commits), "changed file": files}
    named = {
        "Project": one_line(project),
        "When": wording.span(Summary(started=min(times, default=None), ended=max(times, default=None))),
        "In all": ", ".join(count(number, noun) for noun, number in counts.items()),
    }
    return [(name, value) for name, value in named.items() if value]


def _card(session: _Session) -> str:
    number, address, summary = session
    title, prompt = wording.title(summary), wording.clipped(summary.first_prompt, 300)
    if len(title) > 60 and prompt.startswith(title):  # the session has no title but its first prompt
        title = prompt
    details = [
        wording.local(summary.started, "%H:%M"),
        count(summary.prompts, "prompt"),
        count(len(summary.changed), "file") + " changed" if summary.changed else "",
        *(f"<code>{escaped(branch)}</code>" for branch in summary.branches),
    ]
    return (
        f'<li><span class="number">{number}</span><h4><a href="{address}">{escaped(title)}</a></h4>'
        f'<p class="details">{" · ".join(filter(None, details))}</p>'
        + (f"<blockquote>{escaped(prompt)}</blockquote>" if prompt and prompt != title else "")
        + f"{page.commits(summary.commits)}</li>"
    )


def _files(changers: dict[str, list[_Session]]) -> Iterator[str]:
    """By folder, with those outside the project last."""
    paths = sorted(changers, key=lambda path: (path.startswith("/"), path.rpartition("/")))
    for path in paths:
        folder, slash, name = path.rpartition("/")
        links = " ".join(map(_link, changers[path]))
        named = f"<code><small>{escaped(folder + slash)}</small>{escaped(name)}</code>"
        yield f"<p>{named} <span>{links}</span></p>\n"
    if not paths:
        yield '<p class="notice">No session changed a file.</p>\n'


def _link(session: _Session) -> str:
    title = html.escape(wording.clipped(wording.title(session.summary), 80))
    return f'<a class="number" href="{session.address}" title="{title}">{session.number}</a>'
