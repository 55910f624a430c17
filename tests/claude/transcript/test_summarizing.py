import pytest
from transcripts import ID, call, jsonl, passages, reply, result, session, summary_of, user


def test_the_title_is_the_best_that_there_is():
    records = [user("<command-name>/clear</command-name>"), user("fix\nthe " + "x" * 300, uuid="leaf")]
    assert summary_of(session(*records)).title == "fix the " + "x" * 71 + "…"
    for better, title in [
        ({"type": "summary", "summary": "Ours", "leafUuid": "leaf"}, "Ours"),
        ({"type": "summary", "summary": "Of another session", "leafUuid": "elsewhere"}, "Ours"),
        ({"type": "custom-title", "customTitle": "Named"}, "Named"),
        ({"type": "ai-title", "aiTitle": "Guessed"}, "Named"),
    ]:
        records.append(better)
        assert summary_of(session(*records)).title == title
    assert summary_of(session(side={"custom-title.json": b'{"customTitle":"Beside"}'})).title == "Beside"


def test_the_summary_tells_where_and_when():
    summary = summary_of(
        session(
            user("a", timestamp="2026-03-01T10:00:05Z", gitBranch="main"),
            user("b", timestamp="2026-03-01T10:00:00Z", gitBranch="fix", cwd="/elsewhere"),
            user("c", timestamp="yesterday", gitBranch=""),
        )
    )
    assert (summary.project, summary.git_branches, summary.prompts) == ("/shop", ["main", "fix"], 3)
    assert (summary.started, summary.ended) == (1772359200, 1772359205)


def test_files_count_unless_the_call_failed():
    summary = summary_of(
        session(
            call("a", "Read", file_path="/read"),
            result("a", "text"),
            call("b", "Edit", file_path="/refused"),
            result("b", "no", failed=True),
            side={"subagents/agent-x.jsonl": jsonl(call("c", "Write", file_path="/written"))},
        )
    )
    assert (summary.read, summary.changed) == (["/read"], ["/written"])


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("please refactor " * 20, "please refactor " * 4 + "please refactor…"),
        ("请修复" * 40, ("请修复" * 40)[:79] + "…"),
        ("请看" * 34 + "/Users/alexandra/shop", "请看" * 34 + "/Users/…"),
        ("Implement the following plan:\n\n# Cache prices\n\nSteps", "Cache prices"),
    ],
)
def test_a_title_from_a_prompt_is_cut_at_a_word(prompt, title):
    assert summary_of(session(user(prompt))).title == title


def test_plans_and_memory_are_not_the_projects_files():
    notes = ["/home/kim/.claude/plans/a.md", "/home/kim/.claude/projects/-shop/memory/b.md", "/cfg/plans/my-slug.md"]
    own = ["/src/claude-tools/plans/a.md", "/shop/.claude/settings.json"]
    summary = summary_of(session(user("go", slug="my-slug"), *(call(p, "Write", file_path=p) for p in notes + own)))
    assert (summary.notes, summary.changed) == (notes, own)
    assert [summary.file_turns[path] for path in own] == [5, 6]


def test_records_of_another_session_are_shown_but_do_not_describe_this_one():
    other = {"sessionId": "other", "cwd": "/old", "gitBranch": "old", "timestamp": "2020-01-01T00:00:00Z"}
    inherited = [
        user("old request", **other),
        call("c", "Bash", command="git commit") | other,
        result("c", "[old abc1234] Old", **other),
        {"type": "custom-title", "customTitle": "Old title", "sessionId": "other"},
        {"type": "pr-link", "prNumber": 7, "prUrl": "https://example.com/pull/7", "sessionId": "other"},
    ]
    files = session(*inherited, user("new request", sessionId=ID, gitBranch="new"))
    summary = summary_of(files)
    assert (summary.title, summary.project, summary.git_branches) == ("new request", "/shop", ["new"])
    assert (summary.started, summary.commits, summary.pull_requests) == (1772359200, [], [])
    assert ("prompt", "old request") in passages(files)
    assert summary_of(session(*inherited)).title == "Old title"  # a transcript that was renamed


def test_a_request_that_was_carried_into_a_new_session_is_its_first():
    files = session(user("the request", sessionId="other"), reply("done", sessionId=ID), user("thanks", sessionId=ID))
    assert summary_of(files).title == "the request"
