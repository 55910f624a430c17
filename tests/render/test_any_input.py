"""No bytes stop the reader or a view, and no text becomes more than text."""

import json
import re
from html.parser import HTMLParser

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from transcripts import ID, call, image, mapped, passages, record, rendered, reply, result, session, summary_of, user

from archive.render import html, markdown, text
from archive.render import json as json_view

ATTACKS = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "</pre></details>", "<!--", '"', "'"),
    *("![a](https://example.com/a.png)", "![a][r]", "[r]: https://example.com/r", "[a](javascript:alert(1))"),
    *("[a](java&#115;cript:x)", "<javascript:x>", "[a](data:text/html,x)", "[a](https://example.com 'x')"),
    *(
        "```",
        "````",
        "~~~",
        "```html",
        "`",
        "\n",
        "\n\n",
        "\r",
        "\t",
        "    ",
        "> ",
        "- ",
        "|",
        "\n-|-\n",
        "\\",
    ),
    *("\x1b[31m", "\x1b]0;title\x07", "\x1b", "\x9b", "\u202e", "\0", "\ud83d", "[REDACTED:key]", "word"),
]
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
hostile = st.lists(st.sampled_from(ATTACKS), min_size=1, max_size=8).map("".join)


class Elements(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.found, self.open = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))
        self.open += [tag] * (tag not in ("meta", "img", "br", "hr"))

    def handle_startendtag(self, tag, attrs):
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


def assert_inert(markup):
    elements = Elements(markup)
    assert not elements.open
    for tag, attributes in elements.found:
        assert tag not in ("script", "img")
        assert not [name for name in attributes if name.startswith("on")]
        assert re.match(f"https://example.com|#|{ID}", attributes.get("href", "#"))


def everywhere(words):
    return session(
        {"type": "custom-title", "customTitle": words},
        user([{"type": "text", "text": words}, image(words + '"', words)], cwd=words, gitBranch=words),
        record("assistant", [{"type": "thinking", "thinking": words}]),
        reply(words, timestamp=words),
        reply(words, isSidechain=True, agentId=words),
        reply(words, isApiErrorMessage=True),
        call("a", words, description=words, **{words + "_": [words]}),
        call("b", "Edit", file_path=words, old_string=words, new_string="new"),
        call("c", "Write", file_path="a." + words, content=words),
        call("d", "Bash", command="git commit " + words),
        result("d", "[main abc1234] " + words),
        reply("the end"),
    )


@given(hostile)
def test_text_stays_text_in_a_terminal(words):
    files = everywhere(words)
    assert not UNPRINTABLE.search(rendered(text, files) + rendered(json_view, files))
    assert not UNPRINTABLE.search(re.sub(r"\x1b\[(0|1|2|27|7|31|32|1;3[56])m", "", rendered(text, files, colour=True)))


@given(hostile)
def test_text_stays_text_in_a_page(words):
    files = everywhere(words)
    for page in rendered(html, files), mapped(files):
        assert_inert(page)
        assert not UNPRINTABLE.search(page)


@given(hostile)
def test_text_stays_text_in_markdown(words):
    document = rendered(markdown, everywhere(words))
    assert not UNPRINTABLE.search(document)
    for viewer in MarkdownIt(), MarkdownIt().enable("table"):
        viewer.validateLink = lambda _: True
        page = viewer.render(document)
        assert_inert(page)
        assert page.endswith("<p>the end</p>\n")


KEYS = """origin kind title model error hookErrors answers worktreeSession prNumber prUrl sessionId slug
    type subtype uuid parentUuid timestamp cwd message content text id name input tool_use_id source
    data agentId isSidechain attachment prompt operation file_path command edits todos questions plan
    toolUseResult"""
WORDS = """user assistant progress system attachment queue-operation summary local_command queued_command
    hook_system_message away_summary api_error stop_hook_summary document peer <synthetic>
    enqueue remove text image tool_use tool_result 0001-01-01T00:00+23:00"""
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()) | hostile,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=6,
)
tools = st.sampled_from(["Task", "Edit", "MultiEdit", "TodoWrite", "Bash", "ExitPlanMode", "AskUserQuestion"])
fields = st.dictionaries(st.sampled_from(KEYS.split()), anything, max_size=3)
lines = st.one_of(
    st.binary(max_size=30),
    anything,
    st.builds(lambda base, odd: base | odd, st.builds(user, anything) | st.builds(reply, hostile), fields),
    st.builds(lambda tool, given: call("c", tool, **given), tools, fields),
    st.builds(result, st.just("c"), anything),
)


def assert_readable(files):
    assert ("reply", "the end") in passages(files)
    msgspec.json.encode([summary_of(files), passages(files)])  # refuses a lone surrogate
    json.loads(rendered(json_view, files))
    assert all("the end" in rendered(view, files) for view in (text, markdown, html))


@settings(max_examples=max(settings().max_examples, 150))
@given(st.lists(lines, max_size=5), st.binary(max_size=20))
def test_no_record_stops_a_view(records, junk):
    names = [
        "subagents/agent-a.jsonl",
        "subagents/agent-a.meta.json",
        "custom-title.json",
        "tool-results/a.json",
    ]
    assert_readable(session(*records, reply("the end"), side=dict.fromkeys(names, junk)))


@pytest.mark.parametrize("depth", [50, 500, 900, 10_000])
def test_no_depth_of_nesting_stops_a_view(depth):
    deep = json.dumps(call("c", "Tool", deep="HERE")).replace('"HERE"', "[" * depth + "]" * depth)
    assert_readable(session(deep.encode(), reply("> " * depth + "deep"), reply("the end")))
