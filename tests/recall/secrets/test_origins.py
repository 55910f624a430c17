import pytest
from kit import Live, compact

from archive.recall.secrets.file_reads import files_printed_by
from archive.recall.secrets.origins import Arrivals, Way

M = "[REDACTED:token]"


def attached(**fields):
    return lambda live: live.append(compact({"type": "attachment", "attachment": fields}) + b"\n")


def edited(live):
    live.say([{"type": "tool_use", "id": "one", "name": "Edit", "input": {"file_path": "/p/a.py"}}], "assistant")
    return live.say([{"type": "tool_result", "tool_use_id": "one"}], toolUseResult={"originalFile": M})


@pytest.mark.parametrize(
    ("happen", "way", "detail"),
    [
        (lambda live: live.say(f"use {M}").reply(f"Using {M}."), Way.TYPED, ""),
        (lambda live: live.say(f"<bash-input>export A={M}</bash-input>"), Way.TYPED, ""),
        (attached(type="queued_command", prompt=f"use {M}"), Way.TYPED, ""),
        (attached(type="file", filename="/p/.env", content={"file": {"content": M}}), Way.FILE, "/p/.env"),
        (
            attached(type="x", files=[{"path": "/a.md"}, {"path": "/b.md", "content": M}, {"path": "/c.md"}]),
            Way.FILE,
            "/b.md",
        ),
        (attached(type="hook_success", hookName="SessionStart", content=M), Way.HOOK, "SessionStart"),
        (
            edited,
            Way.FILE,
            "/p/a.py",
        ),
        (
            lambda live: live.tool("Grep", {"pattern": "KEY", "path": "/p"}, f"conf/a.yml:3:key: {M}"),
            Way.FILE,
            "/p/conf/a.yml",
        ),
        (lambda live: live.tool("Grep", {"pattern": "KEY", "path": "/p/.env"}, f"3:KEY={M}"), Way.FILE, "/p/.env"),
        (lambda live: live.tool("Bash", {"command": "gh auth token"}, M), Way.COMMAND, "gh auth token"),
        (
            lambda live: live.say("<bash-input>env</bash-input>").say(f"<bash-stdout>{M}</bash-stdout>"),
            Way.COMMAND,
            "env",
        ),
        (lambda live: live.tool("mcp__vault__read", {"path": "/kv/a"}, M), Way.TOOL, "mcp__vault__read"),
        (lambda live: live.tool("Write", {"file_path": "/p/.env", "content": M}, M), Way.CLAUDE, "/p/.env"),
        (lambda live: live.say(f"The key is {M}", isCompactSummary=True), Way.UNKNOWN, ""),
        (lambda live: live.append(b"not json " + M.encode()), Way.UNKNOWN, ""),
    ],
)
def test_how_a_secret_arrived(tmp_path, happen, way, detail):
    live = happen(Live(tmp_path, "/p").say("hello"))
    found = Arrivals({"projects/-p/one.jsonl": [live.path.read_bytes()]}).of("token", {})
    assert {(each.way, each.detail) for each in found} == {(way, detail)}


@pytest.mark.parametrize(
    ("command", "output", "files"),
    [
        ("cat .env", M, ["/p/.env"]),
        ("cd api && head -n 20 'my conf.yml' 2>/dev/null | grep KEY", M, ["/p/api/my conf.yml"]),
        ("sudo cat ~/.aws/credentials README.md", M, ["~/.aws/credentials"]),
        ("grep -rn KEY .", f"./conf/a.yml:3:KEY={M}", ["/p/conf/a.yml"]),
        ("grep URL ../.env", f"https://a:{M}@b", ["/.env"]),
        ("grep -rh KEY .", M, []),
        ("grep -rh -e KEY -e TOKEN /home/kim", M, []),
        ("cat package.json; env", M, []),
        ("cat $FILE", M, []),
        ("cat > .env <<EOF\nA=b\nEOF", M, []),
        ("cat 'never closed", M, []),
    ],
)
def test_which_files_a_command_printed(command, output, files):
    assert files_printed_by(command, [output], "/p") == files
