"""Code, diffs and plain text as HTML, with redaction markers highlighted."""

import html
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_alias
from pygments.token import Comment, Generic, Keyword, Name, Number, String

from archive.render.terminal_text import printable
from archive.render.wording import MARKER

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
# A transcript can choose only among well-tested lexers. Each name is followed by its aliases and extensions.
_LANGUAGES = """
    bash/sh/shell/zsh c/h cpp/c++/cc/hpp csharp/cs css dart docker/dockerfile elixir/ex/exs go/golang graphql
    haskell/hs html/vue/svelte ini/cfg java javascript/js/mjs/cjs json/jsonl/jsonc jsx kotlin/kt lua
    make/makefile nix php powershell/ps1 protobuf/proto python/py/pyi r ruby/rb rust/rs scala scss sql swift
    toml tsx typescript/ts xml/svg yaml/yml zig
"""
_LEXERS = {name: names.partition("/")[0] for names in _LANGUAGES.split() for name in names.split("/")}
# Some lexers take quadratic time in the length of a text, a line or a gap, so longer ones are not highlighted.
_LONGEST_TEXT, _TOO_LONG = 30_000, re.compile(r"^.{501}|\n\s{200}", re.MULTILINE)
_CHANGES = {"+": "ins", "-": "del"}
_CODE = Markup("<pre><code>%s</code></pre>")

_lexer = cache(get_lexer_by_alias)


def marked(text: str) -> Markup:
    """Text for an element's content, with each marker highlighted."""
    return _with_marks(html.escape(printable(text), quote=False))


def block(text: str, language: str = "") -> Markup:
    """A `pre` element, highlighted if the language is known."""
    text = printable(text).rstrip()
    if language == "diff":
        return Markup('<pre class="diff">%s</pre>') % Markup().join(_changes(text))
    if language in _LEXERS and len(text) <= _LONGEST_TEXT and not _TOO_LONG.search(text):
        return _CODE % _highlighted(text, _lexer(_LEXERS[language]))
    return _CODE % marked(text)


def _with_marks(escaped: str) -> Markup:
    return Markup(MARKER.sub(r"<mark>\g<0></mark>", escaped) if "[REDACTED:" in escaped else escaped)


def _changes(diff: str) -> Iterator[Markup]:
    for tag, lines in groupby(diff.split("\n"), lambda line: _CHANGES.get(line[:1], "span")):
        yield Markup(f"<{tag}>%s\n</{tag}>") % marked("\n".join(lines))


def _highlighted(text: str, lexer: Lexer) -> Markup:
    markers = {index for marker in MARKER.finditer(text) for index in range(*marker.span())}
    pieces, start, end, current = [], 0, 0, ""
    for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
        # A marker must stay in one piece, whatever the lexer makes of it.
        name = _class(token) if end not in markers or end - 1 not in markers else current
        if name != current:
            pieces.append(_span(text[start:end], current))
            start, current = end, name
        end += len(value)
    return _with_marks("".join([*pieces, _span(text[start:], current)]))


def _span(text: str, name: str) -> str:
    text = html.escape(text, quote=False)  # a `Markup` for each token would double the time
    return f'<span class="{name}">{text}</span>' if name and text else text


@cache
def _class(token: Any) -> str:
    return _CLASSES.get(token) or (_class(token.parent) if token.parent else "")
