import pytest
from transcripts import call, image, passages, record, reply, result, session, stored, user

from archive.claude.transcript.passages import index

REMINDER = "<system-reminder>for the model</system-reminder>"


def queue(operation, content=""):
    return {"type": "queue-operation", "operation": operation, "content": content}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<command-message>x</command-message><command-name>/x</command-name>", [("prompt", "/x")]),
        ("<command-name>/x</command-name>\n <command-args>a b</command-args>", [("prompt", "/x a b")]),
        ("<bash-input>ls</bash-input>", [("prompt", "!ls")]),
        ("<bash-input>ls</bash-input><bash-stdout>a</bash-stdout>", [("prompt", "!ls"), ("output", "a")]),
        (
            "<command-name>/x</command-name>\n<local-command-stdout>a</local-command-stdout>",
            [("prompt", "/x"), ("output", "a")],
        ),
        ("<task-notification>The build failed</task-notification>", [("output", "The build failed")]),
        ("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>", [("output", "a"), ("output", "b")]),
        ("<local-command-stdout>\x1b[1mset\x1b[0m</local-command-stdout>", [("output", "set")]),
        ("<ide_opened_file>a.py</ide_opened_file>", []),
        (f"{REMINDER}\nhello\n{REMINDER}\n{REMINDER}", [("prompt", "hello")]),
        (f"what is {REMINDER} for?", [("prompt", f"what is {REMINDER} for?")]),
        ("<div>why is this red?</div>", [("prompt", "<div>why is this red?</div>")]),
        ("[Request interrupted by user]", [("output", "Request interrupted by user")]),
        ("<task-notification><summary>done</summary></task-notification>", [("output", "done")]),
        ([image("QUJD")], [("prompt", "[Image]")]),
    ],
)
def test_a_prompt_is_only_what_the_user_typed(content, expected):
    assert passages(session(user(content))) == expected


def test_bookkeeping_is_left_out():
    files = session(
        user("expanded skill", isMeta=True),
        {"type": "last-prompt", "lastPrompt": "again"},
        {"type": "api-request-blob", "message": {"role": "user", "content": "again"}},
        {"type": "attachment", "attachment": {"type": "skill_listing", "content": "skills"}},
        record("assistant", [{"type": "thinking", "thinking": "", "signature": "c2ln"}]),
        call("c", "Tool", command="ls", nested=[{"key": "value"}], quiet=True),
        result("c", f"a.py\n\n{REMINDER}\n", toolUseResult={"stdout": "a.py"}),
        user("so far", isCompactSummary=True),
    )
    assert passages(files) == [("command", "ls\nvalue"), ("output", "a.py"), ("summary", "so far")]


def test_a_repeated_record_is_read_once_and_a_repeated_word_twice():
    first = user("yes")
    assert passages(session(first, first, user("yes"), user("no", uuid=first["uuid"]))) == [
        ("prompt", "yes"),
        ("prompt", "yes"),
        ("prompt", "no"),
    ]


ATTACHED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "wait"}}


@pytest.mark.parametrize(
    "rest",
    [
        [queue("remove")],
        [queue("remove"), ATTACHED],
        [ATTACHED, queue("remove")],
        [queue("dequeue"), user("wait")],
        [queue("popAll", "wait"), user("wait")],
        [user("wait")],
        [ATTACHED],
        [],
    ],
)
def test_a_prompt_typed_while_claude_works_is_found_once(rest):
    assert passages(session(queue("enqueue", "wait"), *rest)) == [("prompt", "wait")]


def test_what_the_user_typed_on_refusing_a_call_is_a_prompt():
    refusal = "The user doesn't want to proceed with this tool use. To proceed, the user said:\nuse make"
    assert passages(session(result("c", refusal, failed=True)))[-1] == ("prompt", "use make")


def test_a_spilled_output_stands_in_for_its_preview():
    preview = "<persisted-output>\nFull output saved to: /old/tool-results/a.txt\n\nPreview:\nstart"
    side = {
        "tool-results/a.txt": b"start to end",
        "tool-results/b.json": b'[{"type":"text","text":"\\u00e9"}]',
    }
    files = session(result("c", preview), reply("next"), side=side)
    assert passages(files) == [("output", "start to end"), ("reply", "next"), ("output", "é")]


def test_a_plan_is_found_once_and_again_if_it_was_edited():
    files = session(
        call("c", "ExitPlanMode", plan="# One\n"),
        result("c", "User has approved your plan.\n\n## Approved Plan:\n# One\n"),
        result("d", "User has approved your plan.\n\n## Approved Plan (edited by user):\n# Two"),
        side={"plans/a.md": b"# Two\n", "plans/b.md": b"# Three"},
    )
    assert [text for role, text in passages(files) if "#" in text] == ["# One", "# Two", "# Three"]


def test_a_call_and_its_output_name_their_tool():
    found = []
    shell = user("<bash-input>ls</bash-input>"), user("<bash-stdout>a.py</bash-stdout>")
    index(session(call("c", "Bash", description="List", command="ls"), result("c", "a.py"), *shell), found.append)
    assert [(each.text, each.tool, each.call) for each in found] == [
        ("ls\nList", "Bash", "c"),
        ("a.py", "Bash", "c"),
        ("!ls", "!", "!1"),
        ("a.py", "!", "!1"),
    ]


def test_a_session_with_every_kind_of_side_file(shared):
    (files,) = stored(shared / "sample-session")
    found = passages(files)
    assert [role for role, text in found if "app.py has 4 lines" in text] == ["reply"]
    assert [role for role, text in found if "Count the lines of" in text] == ["command"]
    assert [role for role, text in found if "\n27999\n" in text] == ["output"]
    assert not [text for _, text in found if "client text removed" in text or "persisted-output" in text]
