"""The results as Markdown: our targets, the peers, and every command."""

import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

from bench.jobs import BARE_PYTHON, FIRST, OURS, SEARCHABLE, TOOLS
from bench.measure import STORED

MAX_MEMORY = 250e6
ABSENT, COMMON, NOTHING_NEW = "search, absent phrase", "search, common word", "sync, nothing new"
BOTH = "kingfisher", "restic"
REAL = "small corpus tenfold one-turn huge"  # sessions are never as small as the tiny ones


class Target(NamedTuple):
    """Our figure for `row` is at most `factor` times the sum of the figures of `others`, plus `extra`."""

    row: str
    words: str
    factor: float = 0
    others: tuple = ()  # each a peer in the same row, or a row of ours
    extra: float = 0
    only: str = ""  # the inputs that it is meant for, if not all


MUST = [
    Target("hook", "1.5 times a bare interpreter's time", 1.5, (BARE_PYTHON,)),
    Target(FIRST, "twice the speed of kingfisher, then restic", 1 / 2, BOTH, only="small corpus tenfold"),
    Target(FIRST, "the speed of kingfisher, then restic", 1, BOTH, only="one-turn huge"),
    Target(SEARCHABLE, "twice the speed of agentsview's first run", 1 / 2, ("agentsview",)),
    Target("sync, one more turn", "no longer than the first sync", 1, (FIRST,), only="huge"),
    Target(STORED, "no more than borg", 1, ("borg",), only=REAL),
    *(Target(row, "twice restic's speed", 1 / 2, ("restic",), only=REAL) for row in (NOTHING_NEW, "restore one")),
    *(Target(row, "restic's speed", 1, ("restic",), only=REAL) for row in ("restore --all", "verify")),
    *(Target(row, "1.25 times agentsview's time", 1.25, ("agentsview",), only="corpus") for row in (ABSENT, COMMON)),
    Target("secrets", "1 s", extra=1, only="corpus"),
    Target("--help", "0.1 s", extra=0.1),
    *(Target(row, "within 0.1 s of `key show`", 1, ("key show",), 0.1, "corpus") for row in ("list", "show")),
    Target("export html", "twice claude-code-log's speed", 1 / 2, ("claude-code-log",)),
]
TOWARD = [
    Target("hook", "a bare interpreter's time", 1, (BARE_PYTHON,)),
    Target(FIRST, "the speed of tar, zstd and age", 1, ("tar-zstd-age",)),
    Target(STORED, "a fifth fewer than borg", 0.8, ("borg",)),
    *(Target(row, "twice borg's speed", 1 / 2, ("borg",)) for row in (NOTHING_NEW, "restore one")),
    *(Target(row, "twice restic's speed", 1 / 2, ("restic",)) for row in ("restore --all", "verify")),
    *(Target(row, "agentsview's speed", 1, ("agentsview",)) for row in (ABSENT, COMMON)),
]


def markdown(results, inputs, options):
    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    method = (
        f"{len(os.sched_getaffinity(0))} cores of {processor or platform.machine()}, Linux, Python "
        f"{platform.python_version()}. A time is the median of {options.runs} runs, or of fewer once a job "
        f"has taken {options.seconds:g} s, with the files in the page cache. Beside it stands the peak "
        "memory of all the job's processes, which never reads below the benchmark's own 20 MB. A ratio is "
        "ours to theirs, so lower is better."
    )
    sizes = [[name, f"{data.sessions:,}", _size(data.size)] for name, data in inputs.items()]
    sections = {
        "Inputs": _table(["Input", "Sessions", "Size"], sizes),
        "Must reach": _table(["Job", "Target", *inputs], _targets(MUST, results, inputs) + _limits(results, inputs)),
        "Toward": _table(["Job", "Target", *inputs], _targets(TOWARD, results, inputs)),
        "Every command": _commands(results, inputs),
        **{f"Peers on {name}": _peers(results, name) for name in inputs},
    }
    return "\n\n".join([method, *(f"### {title}\n\n{table}" for title, table in sections.items() if table)])


def cell(result):
    if not result or result.failure:
        return result.failure if result else ""
    return f"{_time(result.value)}, {_size(result.memory)}" if result.memory else _size(result.value)


def _targets(targets, results, inputs):
    rows = ([each.row, each.words, *(_verdict(each, results, name) for name in inputs)] for each in targets)
    return [row for row in rows if any(row[2:])]


def _verdict(target, results, name):
    keys = [(name, other, target.row) if other in TOOLS else (name, OURS, other) for other in target.others]
    ours, *others = map(results.get, [(name, OURS, target.row), *keys])
    if not ours or not all(others) or name not in (target.only or name).split():
        return ""
    if ours.failure or any(other.failure for other in others):
        return f"✗ {ours.failure}" if ours.failure else "the peer failed"
    theirs, spell = sum(other.value for other in others), _size if target.row == STORED else _time
    against = f" to {spell(theirs)} = {ours.value / theirs:.2f}" if others else ""
    return f"{_mark(ours.value <= target.factor * theirs + target.extra)} {spell(ours.value)}{against}"


def _limits(results, inputs):
    """The rows that hold for every command, each shown by its worst."""
    rows = []
    for one_session, jobs, limit in ((False, "any job", 11), (True, "a job on one session", 2)):
        chosen = (row for row, job in TOOLS[OURS].jobs.items() if job.one_session == one_session)
        if worst := max(((ratio, row) for row in chosen if (ratio := _growth(results, row))), default=None):
            verdict = f"{_mark(worst[0] <= limit)} {worst[0]:.1f} ({worst[1]})"
            cells = (verdict if name == "tenfold" else "" for name in inputs)
            rows.append([jobs, f"{limit} times its time on the corpus", *cells])
    peaks = [
        max(
            ((found.memory, row) for (*key, row), found in results.items() if key == [name, OURS]),
            default=None,
        )
        for name in inputs
    ]
    if all(peaks):
        cells = (f"{_mark(memory < MAX_MEMORY)} {_size(memory)} ({row})" for memory, row in peaks)
        rows.append(["any job", f"under {_size(MAX_MEMORY)} of memory", *cells])
    return rows


def _growth(results, row):
    once, tenfold = (results.get((name, OURS, row)) for name in ("corpus", "tenfold"))
    return tenfold.value / once.value if once and tenfold and once.value else None


def _commands(results, inputs):
    rows = dict.fromkeys(row for _, tool, row in results if tool == OURS)
    return _table(
        ["Job", *inputs, "tenfold to corpus"],
        [
            [
                row,
                *(cell(results.get((name, OURS, row))) for name in inputs),
                f"{ratio:.1f}" if (ratio := _growth(results, row)) else "",
            ]
            for row in rows
        ],
    )


def _peers(results, name):
    tools = dict.fromkeys(tool for on, tool, _ in results if on == name)
    rows = dict.fromkeys(row for on, tool, row in results if on == name and tool != OURS)
    return _table(["Job", *tools], [[row, *(cell(results.get((name, t, row))) for t in tools)] for row in rows])


def _table(head, rows):
    """Without its empty columns, and nothing at all if there are no rows."""
    columns = [column for column in zip(head, *rows, strict=True) if any(column[1:])]
    lines = zip(*((title, "---", *cells) for title, *cells in columns), strict=True)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _mark(reached):
    return "✓" if reached else "✗"


def _time(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _size(size):
    scale, unit = (1e9, "GB") if size >= 999.5e6 else (1e6, "MB") if size >= 999.5e3 else (1e3, "kB")
    return f"{size / scale:.3g} {unit}"
