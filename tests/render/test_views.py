import json
import subprocess
import sys

import pytest
from msgspec.structs import replace
from transcripts import FOLDER, ID, call, image, jsonl, record, rendered, reply, result, session, summary_of, user
from wcwidth import wcswidth

from archive.claude.transcript.reader import turn_source
from archive.render import html, markdown, text
from archive.render import json as json_view
from archive.render.document import Document
from archive.render.terminal_text import one_line, printable

LISTING = session(
    user("list them"),
    call("c", "Bash", command="seq 100"),
    result("c", "\n".join(f"row {n}" for n in range(100))),
    reply("\n".join(f"said {n}" for n in range(100))),
)


def test_escapes_go_whole_and_the_words_stay():
    assert printable("\x1b[1;31mred\x1b[0m\t\x1b]8;;http://a\x1b\\link\u202e\r\n") == "red\tlink\n"
    assert one_line(" a\rb\n\x1b[2Jc\u2028d") == "a b c d"


def test_folding_shortens_outputs_and_no_reply():
    folded = rendered(text, LISTING, full=False)
    assert "row 3\n    … 96 more lines" in folded
    assert "said 99" in folded
    assert "row 99" in rendered(text, LISTING)


def test_the_terminal_view_loads_nothing_heavy():
    program = "import sys, archive.render.text; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"pygments", "markdown_it", "rich"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("view", "diff"),
    [
        (text, "     same\n    -old\n    +new\n"),
        (markdown, "```diff\n same\n-old\n+new\n```"),
        (html, "<span> same\n</span><del>-old\n</del><ins>+new\n</ins>"),
    ],
)
def test_an_edit_is_a_diff(view, diff):
    assert diff in rendered(view, session(call("c", "Edit", old_string="same\nold", new_string="same\nnew")))


def test_harmless_markdown_stays_markdown():
    said = "Use `Vec<T>`, see [docs](https://example.com):\n\n```html\n<b>a</b>\n```"
    assert rendered(markdown, session(reply(said))).endswith(f"## Claude · turn 1\n\n{said}\n")


@pytest.mark.parametrize("language", ["python", "json", "bash", "yaml", "html", "unknown"])
def test_a_marker_stands_out_in_highlighted_code(language):
    page = rendered(html, session(reply(f"```{language}\nif 1: key = [REDACTED:aws-key]\n```")))
    assert "<mark>[REDACTED:aws-key]</mark>" in page


def test_json_has_the_documented_shape():
    when = "2026-03-01T10:00:00.000Z"
    files = session(
        user("first", parentUuid="fork", gitBranch="main"),
        user("second", parentUuid="fork"),
        call("c", "Agent", prompt="look"),
        result("c", [image("QUJD")], toolUseResult={"agentId": "a1"}),
        side={"subagents/agent-a1.jsonl": jsonl(reply("seen"))},
    )
    picture = {"type": "image", "turn": 3, "timestamp": when, "media_type": "image/png", "data": "QUJD"}
    assert json.loads(rendered(json_view, files)) == {
        "version": 1,
        "id": ID,
        "resumable": True,
        "title": "first",
        "project": "/shop",
        "started": "2026-03-01T10:00:00Z",
        "ended": "2026-03-01T10:00:00Z",
        "branches": ["main"],
        "read": [],
        "changed": [],
        "commits": [],
        "pull_requests": [],
        "turns": [
            {"type": "rewound", "turns": [{"type": "prompt", "turn": 1, "timestamp": when, "text": "first"}]},
            {"type": "prompt", "turn": 2, "timestamp": when, "text": "second"},
            {
                "type": "call",
                "turn": 3,
                "timestamp": when,
                "id": "c",
                "tool": "Agent",
                "input": {"prompt": "look"},
                "subagent": {
                    "type": "subagent",
                    "turn": 3,
                    "id": "a1",
                    "turns": [{"type": "reply", "turn": 3, "timestamp": when, "text": "seen"}],
                },
                "result": {"text": "", "failed": False, "images": [picture]},
            },
        ],
    }


def test_all_views_give_a_turn_the_same_number():
    files = session(user("ask"), call("c", "Read", file_path="/a"), reply("answer"))
    assert "[1] User" in (plain := rendered(text, files)) and "[2] ▸ Read" in plain and "[3] Claude\nanswer" in plain
    assert "`/a` · turn 2" in (md := rendered(markdown, files)) and "## Claude · turn 3\n\nanswer" in md
    assert '<a class="turn" href="#t3">#3</a><p>answer' in rendered(html, files)


def test_the_terminal_view_wraps_at_words():
    words = "- " + "sentence " * 30
    files = session(user(words), call("c", "Bash", command=words), result("c", words))
    lines = rendered(text, files, width=40).split("\n\n", 1)[1].splitlines()
    assert max(map(len, lines)) <= 40
    assert " ".join(lines).split().count("sentence") == 90


def test_the_terminal_view_wraps_wide_characters_by_the_columns_that_they_take():
    words = "我们决定迁移，" * 12 + " and then " + "ログイン。" * 9
    files = session(user(words), call("c", "Task", description="界" * 20), result("c", words))
    lines = rendered(text, files, width=40).splitlines()
    assert max(wcswidth(line) for line in lines if ID not in line) <= 40
    assert "".join("".join(lines).split()).count("".join(words.split())) == 2
    assert not any(line.lstrip().startswith(("，", "。")) for line in lines)


@pytest.mark.parametrize("colour", [False, True])
def test_the_turns_around_one_fit_the_limit_and_that_one_is_unfolded(colour):
    output = "\n".join(f"row {n}" for n in range(5000))
    files = session(user("long " * 9000), *(reply("word " * 9000) for _ in range(4)))
    files[next(iter(files))] += [jsonl(call("c", "Bash", command="seq"), result("c", output), reply("last"))]
    shown, turns, _ = text.around(ID, summary_of(files), turn_source(files), 6, colour=colour)
    assert len(shown) <= 7500 and turns == range(3, 8)
    assert "row 100" in shown and "last" in shown and "[3]" in shown and "[2]" not in shown


def test_the_thinking_of_a_neighbouring_turn_leaves_room_for_its_reply():
    thinking = record("assistant", [{"type": "thinking", "thinking": "\n".join(["hmm " * 45] * 9)}])
    files = session(user("why"), thinking, reply("because of the cache"))
    assert "because of the cache" in text.around(ID, summary_of(files), turn_source(files), 1).text


@pytest.mark.parametrize("view", [text, markdown, html, json_view])
def test_rescued_prompts_are_the_main_line_and_cannot_be_resumed(view):
    files = session() | {f"{FOLDER}.prompts-1772359200000.jsonl": [jsonl(user("old prompt"))]}
    shown = rendered(view, files)
    assert "old prompt" in shown and "Other branch" not in shown and '"type":"branch"' not in shown
    assert '"resumable":false' in shown if view is json_view else "cannot be resumed" in shown


@pytest.mark.parametrize("view", [text, markdown, html, json_view])
def test_each_file_of_memory_is_a_turn_and_is_not_parsed_as_records(view):
    files = {"projects/-shop/memory/MEMORY.md": [jsonl(user("inner"))], "projects/-shop/memory/db.md": [b"use WAL"]}
    summary, shown = summary_of(files), rendered(view, files)
    assert (summary.title, summary.turns, summary.prompts) == ("Memory: MEMORY.md, db.md", 2, 0)
    assert "parentUuid" in shown and "use WAL" in shown


def test_a_long_line_of_the_header_is_wrapped_under_its_value():
    document = Document.read(ID, replace(summary_of(LISTING), basis="prompts"), turn_source(LISTING), None)
    lines = next(text.render(document, width=60)).splitlines()
    assert max(map(len, lines)) <= 60
    assert lines[-2].startswith("Note     Only the prompts") and lines[-1].startswith(" " * 9)
