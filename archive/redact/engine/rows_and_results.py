"""Follows what a rule began beyond the stretch that it saw: the rows under a heading, and the result of a tool call."""

from collections.abc import Callable, Iterable, Iterator

from archive.redact.engine.decoding import unescaped
from archive.redact.engine.rule import Finding, Question, Row, Rows, as_text, raw_regex
from archive.redact.engine.windows import Window

_FIRST_SLICE, _LARGEST_SLICE = 2 << 10, 256 << 10
_UNSURE = 16  # characters at the end of a slice, where an escape may have been cut
_LOOKAHEAD = 1 << 10  # a reader that finds no row in this much text has come to the end


def rows_in(text: str, rows: Rows) -> Iterator[Row]:
    """Reads the rows in a text that holds all of them."""
    at = rows.start
    while (row := rows.read(text, at)) and row[0] > at:
        at = row[0]
        yield row


class RowsAndResults:
    """Follows the rows and calls of one file. It must be given the windows in order, and uses places in the file."""

    def __init__(self, *, json: bool) -> None:
        self.json = json
        self._unfinished: list[Rows] = []
        self._read_to: dict[Callable[[str, int], Row | None], int] = {}
        self._questions: dict[str, Callable[[str, str], Iterable[Finding]]] = {}

    def resume(self, window: Window) -> Iterator[Finding]:
        """Continues the rows that the last window did not finish."""
        unfinished, self._unfinished = self._unfinished, []
        for rows in unfinished:
            yield from self.follow(window, rows)

    def follow(self, window: Window, rows: Rows) -> Iterator[Finding]:
        if rows.start < self._read_to.get(rows.read, 0):
            return  # a repeated heading, whose rows were read with those of the first
        at, size = max(rows.start - window.offset, 0), _FIRST_SLICE
        while at < window.end:
            decoded = unescaped(window.data[at : at + size], json=self.json)
            text, is_last = as_text(decoded.data), at + size >= len(window.data)
            is_cut = not is_last or len(window.data) > window.end
            done = 0
            while (row := rows.read(text, done)) and row[0] > done:
                if is_cut and row[0] > len(text) - _UNSURE and (done or not is_last):
                    break
                done = row[0]
                yield from (f.moved(decoded.raw_span(f.start, f.end), window.offset + at) for f in row[1])
            at += decoded.raw_span(done - 1, done)[1] if done else 0
            self._read_to[rows.read] = window.offset + at
            if not is_cut or (
                not (row and row[0] > done) and (len(text) - done > _LOOKAHEAD or (is_last and not done))
            ):
                return
            size = min(size * 4, _LARGEST_SLICE) if done else size * 4
        self._unfinished.append(Rows(window.offset + at, rows.read))

    def ask(self, question: Question) -> None:
        self._questions[question.call] = question.read

    def answers(self, window: Window) -> Iterator[Finding]:
        """The secrets in the results that this window holds of the calls asked about so far."""
        if not self._questions:
            return
        data = window.data
        for result in raw_regex(r'"tool_use_id": ?"([\w-]+)"').finditer(data, window.start, window.end):
            if read := self._questions.pop(call := as_text(result[1]), None):
                start, end = data.rfind(b"\n", 0, result.start()) + 1, data.find(b"\n", result.end())
                decoded = unescaped(data[start : end if end >= 0 else None], json=True)
                for finding in read(as_text(decoded.data), call):
                    yield finding.moved(decoded.raw_span(finding.start, finding.end), window.offset + start)
