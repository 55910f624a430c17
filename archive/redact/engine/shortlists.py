"""Finds out ahead of time where in a window the rules have anything to say.

That is nearly all of the work of a scan, and it depends on nothing but the window's bytes. So other processes can
do it for a large file, and it need not be repeated for a window that was scanned before.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import chain

from archive.content import CHUNK
from archive.redact.engine.finder import Finder, Shortlist
from archive.redact.engine.windows import Window

WORTH_HELP = 32 << 20  # how much of a file is scanned before other processes join in
WORTH_KEEPING = 256 << 10  # the size of a window
_LONGEST_KEPT = 200  # stretches

Extent = tuple[int, int, int, int]  # a window's offset and size, and the start and end of its own part
Shortlists = Mapping[Extent, Shortlist]


def extent_of(window: Window) -> Extent:
    return window.offset, len(window.data), window.start, window.end


def is_worth_keeping(window: Window, shortlist: Shortlist) -> bool:
    return len(window.data) >= WORTH_KEEPING and len(shortlist) <= _LONGEST_KEPT


def with_shortlists(
    finder: Finder, windows: Iterator[Window], earlier: Shortlists, *, json: bool
) -> Iterator[tuple[Window, Shortlist]]:
    """Each window in order. Its shortlist is made here only if no earlier scan and no other process supplies it."""
    for window, shortlist in _supplied(finder, windows, earlier, json):
        yield window, finder.shortlist(window, json=json) if shortlist is None else shortlist


def _supplied(
    finder: Finder, windows: Iterator[Window], earlier: Shortlists, json: bool
) -> Iterator[tuple[Window, Shortlist | None]]:
    for window in windows:
        shortlist = earlier.get(extent_of(window))
        if shortlist is None and window.offset >= WORTH_HELP:
            yield from _with_help(finder, chain([window], windows), earlier, json)
        else:
            yield window, shortlist


def _with_help(
    finder: Finder, windows: Iterable[Window], earlier: Shortlists, json: bool
) -> Iterator[tuple[Window, Shortlist | None]]:
    from archive.system.helpers import Helpers

    def work(data: bytes, offset: int, start: int, end: int) -> Shortlist:
        return finder.shortlist(Window(offset, data, start, end), json=json)

    waiting: deque[tuple[Window, Callable[[], Shortlist | None]]] = deque()
    with closing(Helpers(work, 2 * CHUNK)) as helpers:
        for window in windows:
            if (extent := extent_of(window)) in earlier:
                waiting.append((window, partial(earlier.get, extent)))
            else:
                waiting.append((window, helpers.ask(window.data, window.offset, window.start, window.end)))
            if len(waiting) >= helpers.capacity:
                first, result = waiting.popleft()
                yield first, result()
        for window, result in waiting:
            yield window, result()
