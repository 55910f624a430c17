from transcripts import call, document, jsonl, numbers, record, reply, result, session, stored, user


def thinking(text):
    return record("assistant", [{"type": "thinking", "thinking": text}])


def at(second):
    return {"timestamp": f"2026-03-01T10:00:{second:02}.000Z"}


def test_prompts_replies_and_calls_count_and_the_rest_shares_their_numbers():
    files = session(
        user("ask"),
        thinking("hmm"),
        reply("look"),
        call("a", "Agent", prompt="count"),
        call("b", "ExitPlanMode", plan="plan"),
        result("b", "approved"),
        result("a", "four", toolUseResult={"agentId": "x"}),
        thinking("cut short"),
        user("[Request interrupted by user]"),
        user("again"),
        side={"subagents/agent-x.jsonl": jsonl(reply("counting"), call("s", "Bash", command="wc"), result("s", "4"))},
    )
    assert numbers(files) == [
        *[(1, "ask"), (2, "hmm"), (2, "look"), (3, "count"), (4, "plan"), (4, "approved")],
        *[(3, "counting"), (3, "wc"), (3, "4"), (3, "four")],
        *[(5, "cut short"), (5, "Request interrupted by user"), (6, "again")],
    ]


def test_a_subagent_with_no_known_call_takes_the_number_of_its_time():
    side = {"subagents/agent-x.jsonl": jsonl(reply("alone", **at(3)))}
    records = [user("one", **at(1)), reply("two", **at(2)), user("three", **at(4))]
    for length in (2, 3):
        assert numbers(session(*records[:length], side=side))[-1] == (2, "alone")


def test_numbers_stay_the_same_as_real_sessions_grow(corpus):
    def numbered_calls(files):
        return {(turn.id, turn.number) for turn in document(files).turns() if hasattr(turn, "id")}

    compared = 0
    for files in stored(corpus, "4"):
        path, (content,) = next(iter(files.items()))
        earlier = numbered_calls({path: [content[: len(content) // 2]]})
        assert earlier <= numbered_calls({path: [content]})
        compared += len(earlier)
    assert compared > 300
