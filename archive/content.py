"""How a file's bytes travel between modules: in chunks, so that memory does not grow with the file."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

Result = TypeVar("Result")

CHUNK = 2 << 20
IN_MEMORY = 32 << 20  # how much of one session is kept in memory between passes

# Chunks that may be cut anywhere. Unlike an iterator, content can be read any number of times.
Content = Iterable[bytes]

# One session's files, by their path under Claude Code's folder, the transcript first.
Files = Mapping[str, Content]


class Repeatable:
    """Content that is produced again each time that it is read."""

    def __init__(self, produce: Callable[[], Iterator[bytes]]) -> None:
        self._produce = produce

    def __iter__(self) -> Iterator[bytes]:
        return self._produce()


class Tapped(Generic[Result]):
    """Content that also computes something while it is first read to its end, which saves reading it again.

    `tap` yields the bytes that it is given, and returns its result.
    """

    def __init__(self, content: Content, tap: Callable[[Content], Generator[bytes, None, Result]]) -> None:
        self._content, self._tap = content, tap
        self._results: list[Result] = []

    def __iter__(self) -> Iterator[bytes]:
        if self._results:
            yield from self._content
        else:
            self._results.append((yield from self._tap(self._content)))

    def result(self) -> Result:
        for _ in () if self._results else self:
            pass
        return self._results[0]


def blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only after a newline or at the end. Chunks that are cut so pass uncopied."""
    waiting: list[bytes] = []
    for chunk in chunks:
        if waiting and (end := waiting[-1].rfind(b"\n") + 1):
            last = waiting.pop()
            block = b"".join([*waiting, last if end == len(last) else memoryview(last)[:end]])
            waiting = [last[end:]] if end < len(last) else []
            yield block
        waiting.append(chunk)
    if rest := b"".join(waiting):
        yield rest


def lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each line that is not empty, without its newline. U+2028 and similar characters do not end a line."""
    for block in blocks(chunks):
        yield from filter(None, block.split(b"\n"))


def numbered_lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Every line without its newline, even an empty one, counted from 0."""
    return enumerate(line for block in blocks(chunks) for line in block.removesuffix(b"\n").split(b"\n"))


def read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Have a thread fetch the next chunk of a large file. Reading, hashing and zstd all release the GIL."""
    for chunk in chunks:
        yield chunk
        if len(chunk) >= CHUNK // 2:  # a small file is not worth a thread
            break
    else:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, chunks, None)
        while (ahead := coming.result()) is not None:
            coming = thread.submit(next, chunks, None)
            yield ahead
