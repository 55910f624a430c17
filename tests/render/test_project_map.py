import re

from transcripts import call, mapped, result, session, user


def working_in(cwd, *records):
    return session(user("go", cwd=cwd), *(each | {"cwd": cwd} for each in records))


def writes(path):
    return call(path, "Write", file_path=path)


def rows(page):
    found = re.findall(r"<p><code>(.*?)</code>(.*?)</p>", page, re.DOTALL)
    return {re.sub("<.*?>", "", name): links.count("<a ") for name, links in found}


def test_a_file_has_one_row_across_worktrees_and_plans_have_none():
    page = mapped(
        working_in("/shop", writes("/shop/app.py"), writes("/shop/.claude/worktrees/a/app.py"), writes("/etc/hosts")),
        working_in("/shop/.worktrees/kim/fix", writes("/shop/.worktrees/kim/fix/app.py")),
        working_in("/shop-next", writes("/shop-next/app.py"), writes("/home/kim/.claude/plans/a.md")),
    )
    assert rows(page) == {"app.py": 3, "/etc/hosts": 1}


def test_a_commit_that_a_later_session_amended_is_listed_once():
    made = working_in("/shop", call("c", "Bash", command="git commit"), result("c", "[main abc1234] One"))
    amended = working_in("/shop", call("c", "Bash", command="git commit --amend"), result("c", "[main def5678] One"))
    page = mapped(made, amended)
    assert "def5678" in page and "abc1234" not in page and "1 commit," in page
