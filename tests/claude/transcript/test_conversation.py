import tracemalloc

import pytest
from transcripts import FOLDER, ID, call, document, jsonl, reply, result, session, stored, summary_of, user

from archive.claude.transcript.conversation import SideBranch, Step, Subagent

ASK = call("c", "Task", prompt="count")
WORK = [
    user("count", uuid="s0"),
    reply("counting", uuid="s1", parentUuid="s0"),
    reply("four", parentUuid="s1"),
]
FILE = {"subagents/agent-a1.jsonl": jsonl(*WORK)}
LIVE = [{"type": "progress", "parentToolUseID": "c", "data": {"agentId": "a1", "message": turn}} for turn in WORK]


def shape(item):
    match item:
        case Step(called, answer, subagent):
            return (called.tool, answer and answer.text, *([shape(subagent)] if subagent else []))
        case Subagent():
            return [*map(shape, item.items)]
        case SideBranch():
            return {item.branch.kind: [*map(shape, item.items)]}
    return item.text


def read(files):
    return [*map(shape, document(files).items())]


def test_results_find_their_calls_in_any_order():
    files = session(call("a", "A"), call("b", "B"), call("c", "C"), *(result(c, c * 2) for c in "bza"))
    assert read(files) == [("A", "aa"), ("B", "bb"), ("C", None), ("", "zz")]


@pytest.mark.parametrize(
    ("records", "side"),
    [
        ([result("c", "four")], {**FILE, "subagents/agent-a1.meta.json": b'{"toolUseId":"c"}'}),
        ([result("c", "four", toolUseResult={"agentId": "a1"})], FILE),
        ([result("c", "four\nagentId: a1 (for resuming)\n<usage>9</usage>")], FILE),
        ([result("c", "four")], FILE),
        ([*LIVE, result("c", "four")], {}),
        ([*LIVE, result("c", "four")], FILE),
        ([*({**turn, "isSidechain": True} for turn in WORK), result("c", "four")], {}),
    ],
    ids=["meta", "result field", "result text", "prompt", "progress", "progress and file", "sidechain"],
)
def test_a_subagent_is_shown_once_under_its_call(records, side):
    step, done = read(session(ASK, *records, reply("done"), side=side))
    assert step in [("Task", "", ["counting", "four"]), ("Task", "four", ["counting"])]
    assert done == "done"


def test_a_subagent_of_no_known_call_comes_last():
    assert read(session(reply("done"), side=FILE)) == ["done", ["count", "counting", "four"]]


def test_subagents_nested_without_end_are_all_shown():
    side = {}
    for n in range(1, 400):
        side[f"subagents/agent-{n}.jsonl"] = jsonl(reply(f"level {n}"), call(f"c{n + 1}", "Agent"))
        side[f"subagents/agent-{n}.meta.json"] = b'{"toolUseId":"c%d"}' % n
    assert str(read(session(call("c1", "Agent"), side=side))).count("level") == 399


def test_rewound_branches_are_set_apart():
    files = session(
        reply("start", uuid="fork"),
        user("first try", parentUuid="fork"),
        reply("wrong", uuid="wrong"),
        user("go on", parentUuid="wrong"),
        user("second try", parentUuid="fork"),
        user([{"type": "text", "text": "third"}, {"type": "text", "text": "try"}], parentUuid="fork"),
        reply("right"),
    )
    rewound = [{"rewound": ["first try", "wrong", "go on"]}, {"rewound": ["second try"]}]
    assert read(files) == ["start", *rewound, "third\n\ntry", "right"]


def test_memory_does_not_grow_with_the_session():
    class Long:
        def __iter__(self):
            yield jsonl(call("never answered", "Bash"))
            for n in range(600):
                yield jsonl(call(f"c{n}", "Read"), result(f"c{n}", "x" * 100_000))

    tracemalloc.start()
    answered = sum(bool(step.result) for step in document({f"{FOLDER}.jsonl": Long()}).items())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert answered == 600
    assert peak < 20 << 20


@pytest.mark.parametrize("line", ["x" * 99 + "\n", "x"], ids=["lines", "one line"])
def test_a_huge_output_comes_in_pieces_with_nothing_lost(line):
    output = line * (1_200_000 // len(line))
    pieces = read(session(call("c", "Bash"), result("c", output)))
    assert [tool for tool, _ in pieces] == ["Bash", "", ""]
    assert "".join(text for _, text in pieces) == output


def test_a_spilled_output_is_one_result_however_small_its_chunks():
    files = session(call("c", "Bash"), result("c", "Full output saved to: /tool-results/a.txt"))
    files[f"{FOLDER}/tool-results/a.txt"] = [b"one\n", b"two\n", b"three"]
    assert read(files) == [("Bash", "one\ntwo\nthree")]


def test_of_two_windows_the_one_that_was_continued_is_the_main_line():
    files = session(
        reply("start", uuid="fork"),
        user("A1", uuid="a1", parentUuid="fork"),
        {"type": "system", "subtype": "turn_duration", "uuid": "resumed", "parentUuid": "fork"},
        user("B1", uuid="b1", parentUuid="resumed"),
        reply("to A1", uuid="a2", parentUuid="a1"),
        reply("to B1", parentUuid="b1"),
        user("A2", parentUuid="a2"),
    )
    assert read(files) == ["start", "A1", {"rewound": ["B1"]}, "to A1", {"rewound": ["to B1"]}, "A2"]


def test_a_prompt_that_was_never_answered_does_not_displace_the_window_that_went_on():
    files = session(
        reply("start", uuid="fork"),
        user("A1", uuid="a1", parentUuid="fork"),
        user("B1", parentUuid="fork"),
        reply("to A1", parentUuid="a1"),
    )
    assert read(files) == ["start", "A1", {"rewound": ["B1"]}, "to A1"]


def test_a_result_that_was_recorded_before_its_call_is_joined_to_it(corpus):
    assert read(session(result("c", "early"), reply("first"), call("c", "Edit"))) == ["first", ("Edit", "early")]
    (files,) = stored(corpus, "2f7a33aa")
    assert all(item.call.tool and item.result for item in document(files).items() if isinstance(item, Step))


def test_side_files_are_shown_without_a_transcript():
    files = session() | {
        "projects/-shop/agent-1a2b.jsonl": [jsonl(*WORK)],
        f"uploads/{ID}/notes.txt": [b"the notes"],
        f"uploads/{ID}/report.pdf": [b"%PDF\0"],
    }
    assert read(files) == [["count", "counting", "four"], "the notes", "report.pdf, 5 B"]
    assert (summary_of(files).title, summary_of(files).project, summary_of(files).turns) == ("count", "/shop", 1)
