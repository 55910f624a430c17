import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from archive.render.safe_markdown import is_inert, is_web_link

PIECES = [
    *("<b>", "`<b>`", "`", "``", "```", "\n```\n", "\n  ```\n", "\n    ```\n", "\n````\n", "~~~", "\n", "\n\n", " "),
    *("    ", "\t", "> ", "- ", "1. ", "|", "\n-|-\n", "\\", "[a]", "[a]: ", "(x)", "(http://a)", "(http://a", ")"),
    *("!", "<http://a", ">", '"', "a"),
]


@pytest.mark.parametrize(
    "text",
    [
        "if a < b, use `Vec<T>` or ``a`<b>``",
        "[docs](https://example.com/a_b?c=1), <https://example.com>, <kim@example.com>",
        "1. Run:\n   ```html\n   <b>\n   ```\n2. Then:\n   - this\n     ```sh\n     ls\n     ```",
        "````md\n```\n<b>\n```\n````",
        "| type |\n|---|\n| `Vec<T>` |",
    ],
)
def test_ordinary_markdown_is_accepted(text):
    assert is_inert(text)


def is_active(token):
    is_bad_link = token.type == "link_open" and not is_web_link(token.attrs["href"])
    return is_bad_link or token.type.startswith(("html", "image")) or any(map(is_active, token.children or ()))


@settings(max_examples=max(settings().max_examples, 500))
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join).map(str.strip).filter(is_inert))
def test_a_real_parser_finds_nothing_active_in_what_is_accepted(text):
    for parser in MarkdownIt(), MarkdownIt().enable("table"):
        parser.validateLink, found = lambda _: True, {}
        tokens = parser.parse(f"{text}\n\nend", found)
        assert tokens[-2].content == "end" and not found.get("references") and not any(map(is_active, tokens))
