"""How a file's bytes travel between modules: in chunks, so that memory does not grow with the file."""

from collections.abc import Callable, Iterable, Iterator, Mapping

CHUNK = 4 << 20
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


def read_ahead(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Have a thread fetch each next chunk of a large file. Reading, hashing and zstd all let go of the GIL."""
    if size <= CHUNK:
        yield from chunks
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = thread.submit(next, chunks, None)
            yield chunk
