"""Code, diffs and plain text as HTML. All of a transcript's text enters a page through `escaped`."""

import html
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, String

from archive.render.safe import printable
from archive.render.wording import MARKER

_MARKER = re.compile(MARKER)
_CLASSES = {
    Comment: "c",
    Keyword: "k",
    Name.Tag: "k",
    Name.Builtin: "f",
    Name.Class: "f",
    Name.Decorator: "f",
    Name.Function: "f",
    Generic.Heading: "f",
    Generic.Subheading: "f",
    Number: "n",
    String: "s",
}
# A transcript chooses among well-tried lexers only. Each one's name, then its other names and extensions.
_LEXERS = {
    name: names[0]
    for names in map(
        str.split,
        [
            "bash sh shell zsh",
            " c h",
            " cpp c++ cc hpp",
            " csharp cs",
            " css",
            " dart",
            " docker dockerfile",
            " elixir ex exs",
            "\n        go golang",
            " graphql",
            " haskell hs",
            " html vue svelte",
            " ini cfg",
            " java",
            " javascript js mjs cjs",
            " json jsonl jsonc",
            "\n        jsx",
            " kotlin kt",
            " lua",
            " make makefile",
            " nix",
            " php",
            " powershell ps1",
            " protobuf proto",
            " python py pyi",
            " r",
            " ruby rb",
            "\n        rust rs",
            " scala",
            " scss",
            " sql",
            " swift",
            " terraform tf hcl",
            " toml",
            " tsx",
            " typescript ts",
            " xml svg",
            " yaml yml",
            "\n        zig",
        ],
    )
    for name in names
}
# Some lexers take the square of a text's or a line's length, so longer ones stay plain.
_LONGEST_TEXT, _LONGEST_LINE = 30_000, 1000
_CHANGES = {"+": "ins", "-": "del"}

_lexer = cache(get_lexer_by_name)


def escaped(text: str) -> str:
    """Text for an element's content, with each marker set off."""
    return _marked(html.escape(printable(text), quote=False))


def block(text: str, language: str = "") -> str:
    """A `pre` element, highlighted if the language is known."""
    text = printable(text).rstrip()
    if language == "diff":
        return f'<pre class="diff">{"".join(_changes(text))}</pre>'
    brief = len(text) <= _LONGEST_TEXT and max(map(len, text.split("\n"))) <= _LONGEST_LINE
    lexer = _lexer(_LEXERS[language]) if language in _LEXERS and brief else None
    return f"<pre><code>{_highlighted(text, lexer) if lexer else escaped(text)}</code></pre>"


def _marked(markup: str) -> str:
    return _MARKER.sub(r"<mark>\g<0></mark>", markup)


def _changes(diff: str) -> Iterator[str]:
    for tag, lines in groupby(diff.split("\n"), lambda line: _CHANGES.get(line[:1], "span")):
        text = escaped("\n".join(lines))
        yield f"<{tag}>{text}\n</{tag}>"


def _highlighted(text: str, lexer: Lexer) -> str:
    markers = {index for marker in _MARKER.finditer(text) for index in range(*marker.span())}
    pieces, start, end, current = [], 0, 0, ""
    for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
        # A marker must stay in one piece, whatever the lexer makes of it.
        name = _class(token) if end not in markers or end - 1 not in markers else current
        if name != current:
            pieces.append(_span(text[start:end], current))
            start, current = end, name
        end += len(value)
    return _marked("".join(pieces) + _span(text[start:], current))


def _span(text: str, name: str) -> str:
    text = html.escape(text, quote=False)
    return f'<span class="{name}">{text}</span>' if name and text else text


@cache
def _class(token: Any) -> str:
    return _CLASSES.get(token) or (_class(token.parent) if token.parent else "")
