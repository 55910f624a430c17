"""Markdown from a transcript as HTML: no raw tags, no images, and only links to the web."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from archive.render import code
from archive.render.safe_markdown import is_web_link
from archive.render.terminal_text import printable

# A longer text is a paste rather than prose, and some would keep the parser busy for minutes.
_LONGEST = 100_000


def rendered(text: str) -> Markup:
    if len(text) <= _LONGEST:
        tokens = _PARSER.parse(printable(text))
        if all(token.level < 18 for token in tokens):  # the parser drops what is nested deeper
            return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))
    return verbatim(text)


def verbatim(text: str) -> Markup:
    return Markup('<p class="verbatim">%s</p>') % code.marked(text)


class _Renderer(RendererHTML):
    """Returns plain strings, because adding a `Markup` to the output so far would escape that again."""

    def text(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        return str(code.marked(tokens[idx].content))

    def code_inline(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        return f"<code>{code.marked(tokens[idx].content)}</code>"

    def fence(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        return str(code.block(tokens[idx].content, tokens[idx].info.strip().partition(" ")[0].lower()))

    code_block = fence  # type: ignore[assignment]

    def link_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        return f'<a href="{escape(str(tokens[idx].attrs["href"]))}" rel="noreferrer">'

    def td_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        """The page's policy forbids the `style` attribute that aligns a cell."""
        side = str(tokens[idx].attrs.get("style", "")).partition(":")[2]
        return f'<{tokens[idx].tag} class="{side}">' if side else f"<{tokens[idx].tag}>"

    th_open = td_open


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_link(url)


_PARSER = _Parser("commonmark", {"html": False, "breaks": True}, renderer_cls=_Renderer)
_PARSER.enable(["table", "strikethrough"]).disable(["image", "reference", "entity", "lheading"])
