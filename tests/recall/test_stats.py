from kit import Live


def reply(live, name, day, model="opus", output=10, **more):
    usage = {
        "input_tokens": 1,
        "output_tokens": output,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": None,
    }
    message = {"id": name, "model": model, "role": "assistant", "content": [], "usage": usage}
    return live.say("", "assistant", message=message, requestId="r", timestamp=f"{day}T12:00:00Z", **more)


def rows(machine, *arguments):
    return [tuple(row.values()) for row in machine.run("stats", "--json", *arguments).json]


def test_a_reply_counts_once_across_records_subagents_and_forks(machine):
    parent = Live(machine.claude, "/a")
    for output in (1, 10, 10):
        reply(parent, "one", "2025-01-31", output=output)
    fork = reply(Live(machine.claude, "/b").append(parent.path.read_bytes()), "two", "2025-02-02", output=30)
    agent = reply(Live(machine.home, "/a", parent.id), "three", "2025-01-31", "haiku", isSidechain=True)
    parent.side("subagents/agent-a1.jsonl", agent.path.read_bytes())
    parent.append(b'{"type":"progress","data":{"agentId":"a1","message":%b}}\n' % agent.path.read_bytes().strip())
    parent.say(
        "", "assistant", message={"id": "bad", "usage": {"input_tokens": "many"}}, timestamp="2025-01-31T13:00:00Z"
    )
    machine.run("sync")
    parent.sweep(), fork.sweep()
    assert rows(machine) == [("2025-01", 1, 2, 20, 200, 0), ("2025-02", 1, 1, 30, 100, 0)]
    assert rows(machine, "--by", "model") == [("opus", 2, 2, 40, 200, 0), ("haiku", 1, 1, 10, 100, 0)]
    assert rows(machine, "--by", "project") == [("/b", 1, 1, 30, 100, 0), ("/a", 1, 2, 20, 200, 0)]
    assert rows(machine, "--by", "day", "--since", "2025-02-01") == [("2025-02-02", 1, 1, 30, 100, 0)]
    assert machine.run("stats").out.splitlines()[-1].split() == ["Total", "2", "3", "50", "300", "0"]


def test_an_empty_archive_has_no_rows(machine):
    assert rows(machine) == [] and "no sessions" in machine.run("stats").err
