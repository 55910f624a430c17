import pytest
from transcripts import call, document, jsonl, passages, record, reply, result, session, stored, summary_of, user

CHANNEL = '<channel source="plugin:chat" user="kim">\nship it\n</channel>'
TEAMMATE = '<teammate-message teammate_id="tester" summary="a > b">all green</teammate-message>'
PLAN = "Implement the following plan:\n\n# Ship it"


def said(*records, **side):
    return [(item.kind, item.name, item.text) for item in document(session(*records, **side)).items()]


def attachment(kind, **fields):
    return {"type": "attachment", "attachment": {"type": kind, **fields}}


def synthetic(text):
    made_up = reply(text)
    made_up["message"]["model"] = "<synthetic>"
    return made_up


def answered(answer, **more):
    questions = [{"question": "Which?", "options": [{"label": "Red, dark"}, {"label": "Blue"}]}]
    form = {"questions": questions, "answers": {"Which?": answer}, **more}
    return call("q", "AskUserQuestion", questions=questions), result("q", "Answered", toolUseResult=form)


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([user(CHANNEL, isMeta=True, origin={"kind": "channel"})], "ship it"),
        ([attachment("queued_command", prompt=CHANNEL, isMeta=True, origin={"kind": "channel"})], "ship it"),
        (answered("ship it"), "ship it"),
        (answered("Blue", annotations={"Which?": {"notes": "ship it"}}), "ship it"),
        ([user(PLAN, planContent="# Ship it")], PLAN),
    ],
)
def test_the_users_words_are_a_prompt(records, words):
    files = session(*records)
    assert [text for role, text in passages(files) if role == "prompt"] == [words]
    assert (summary_of(files).title.lower(), summary_of(files).prompts) == ("ship it", 1)


@pytest.mark.parametrize("answer", ["Blue", "Red, dark", "Blue, Red, dark", "Red, dark, Blue", ["Blue"]])
def test_picking_an_option_is_no_prompt(answer):
    assert summary_of(session(*answered(answer))).prompts == 0


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([user(f"{TEAMMATE}\n\n{TEAMMATE}")], [("teammate", "tester", "all green")] * 2),
        ([user(f"Another Claude session sent a message:\n{TEAMMATE}")], [("teammate", "tester", "all green")]),
        ([user("done", isMeta=True, origin={"kind": "peer", "name": "api"})], [("teammate", "api", "done")]),
        ([user("wake up", origin={"kind": "next-years-timer"})], [("notice", "", "wake up")]),
        ([user("expanded skill", isMeta=True, origin={"kind": "human"})], []),
        ([user("Operation stopped by hook: busy")], [("hook", "", "Operation stopped by hook: busy")]),
        ([{"type": "next-years-tip", "uuid": "tip", "text": "try this"}], [("notice", "", "try this")]),
        ([user("Unknown skill: deploy")], [("notice", "", "Unknown skill: deploy")]),
        ([attachment("hook_system_message", hookName="Stop", content="saved")], [("hook", "Stop", "saved")]),
        ([attachment("hook_additional_context", content=["for the model"])], []),
        (
            [
                user("Stop hook feedback:\n[lint]: fix it", isMeta=True),
                attachment("hook_blocking_error", blockingError={"blockingError": "fix it"}),
                {"type": "system", "subtype": "stop_hook_summary", "hookErrors": ["fix it"]},
            ],
            [("hook", "Stop", "[lint]: fix it")],
        ),
        ([synthetic("No response requested.")], []),
        ([synthetic("You have hit your limit")], [("notice", "", "You have hit your limit")]),
        (
            [synthetic("Cats are"), user("[Request interrupted by user]")],
            [("reply", "", "Cats are"), ("notice", "", "Request interrupted by user")],
        ),
    ],
)
def test_the_words_of_others_are_labelled_or_left_out(records, expected):
    assert said(*records) == expected


TEXT_FILE = {
    "type": "document",
    "title": "a.txt",
    "source": {"type": "text", "media_type": "text/plain", "data": "seen"},
}


@pytest.mark.parametrize(
    "records",
    [
        [user([TEXT_FILE, {"type": "text", "text": "read this"}])],
        [user([{"type": "document", "source": {"type": "content", "content": [{"type": "text", "text": "seen"}]}}])],
        [call("c", "Read"), result("c", [TEXT_FILE])],
        [{"type": "system", "subtype": "away_summary", "content": "seen (disable recaps in /config)"}],
        [{"type": "system", "subtype": "new", "content": "seen"}],
        [{"type": "new", "uuid": "n", "content": "seen"}],
        [user([{"type": "new", "text": "seen"}])],
        [record("assistant", [{"type": "new", "content": [{"type": "text", "text": "seen"}]}])],
        [record("assistant", [{"type": "web_search_tool_result", "tool_use_id": "c", "content": [{"title": "seen"}]}])],
        [record("assistant", [{"type": "code_execution_tool_result", "content": {"stdout": "seen"}}])],
        [record("assistant", [{"type": "mcp_tool_use", "id": "c", "name": "ask", "input": {"q": "seen"}}])],
    ],
)
def test_what_the_user_saw_is_never_dropped(records):
    assert [text for _, text in passages(session(*records)) if text.endswith("seen")]


def test_a_binary_document_is_named():
    pdf = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "QUJD" * 1000}}
    assert said(user([pdf]))[-1] == ("document", "", "application/pdf, 3.0 kB")


def test_subagents_that_the_user_never_saw_are_left_out():
    side = {
        "subagents/agent-acompact-12ab.jsonl": jsonl(user("Summarise"), reply("<analysis>")),
        "subagents/agent-12ab.jsonl": jsonl(user("Warmup"), reply("I am ready")),
    }
    assert said(user("hello"), side=side) == [("prompt", "", "hello")]


def test_no_compaction_subagent_is_shown_in_a_real_session(corpus):
    (files,) = stored(corpus, "8463c716")
    assert any("acompact" in path for path in files)
    assert not [turn for turn in document(files).turns() if turn.envelope.agent.startswith("acompact")]
