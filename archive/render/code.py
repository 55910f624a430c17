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
# A transcript chooses among well-tried lexers only: each one's name, then its other names and extensions.
_LANGUAGES = """
    bash/sh/shell/zsh c/h cpp/c++/cc/hpp csharp/cs css dart docker/dockerfile elixir/ex/exs go/golang graphql
    haskell/hs html/vue/svelte ini/cfg java javascript/js/mjs/cjs json/jsonl/jsonc jsx kotlin/kt lua
    make/makefile nix php powershell/ps1 protobuf/proto python/py/pyi r ruby/rb rust/rs scala scss sql swift
    toml tsx typescript/ts xml/svg yaml/yml zig
"""
_LEXERS = {name: names.partition("/")[0] for names in _LANGUAGES.split() for name in names.split("/")}
# Some lexers take the square of the length of a text, a line or a gap, so longer ones stay plain.
_LONGEST_TEXT, _TOO_LONG = 30_000, re.compile(r"^.{501}|\n\s{200}", re.MULTILINE)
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
    if language in _LEXERS and len(text) <= _LONGEST_TEXT and not _TOO_LONG.search(text):
        return f"<pre><code>{_highlighted(text, _lexer(_LEXERS[language]))}</code></pre>"
    return f"<pre><code>{escaped(text)}</code></pre>"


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
