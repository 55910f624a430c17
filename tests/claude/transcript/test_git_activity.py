import pytest
from transcripts import call, reply, result, session, stored, summary_of, user

HEREDOC = "git commit -q -m \"$(cat <<'EOF'\nOne\n\nBody: cd /tmp\nEOF\n)\""


def ran(*runs, cwd="/shop"):
    records = []
    for number, (command, output) in enumerate(runs):
        failed = output.startswith("Exit code")
        records += call(f"c{number}", "Bash", command=command), result(f"c{number}", output, failed)
    return summary_of(session(*(each | {"cwd": cwd} for each in records)))


def commits(*runs, **options):
    return [f"{commit.hash} {commit.subject}" for commit in ran(*runs, **options).commits]


@pytest.mark.parametrize(
    "runs",
    [
        [("git commit -m One", "[main (root-commit) abc1234] One\n 1 file")],
        [("git -C a -c user.name='A B' commit -m One", "hook\n[detached HEAD abc1234] One")],
        [("GIT_EDITOR=true git rebase --continue", "Rebasing (2/4)\r[detached HEAD abc1234] One\nRebasing (3/4)\r")],
        [("git merge --continue", "[main abc1234] One")],
        [("git commit -m One && false", "Exit code 1\n[main abc1234] One")],
        [("git commit -qm One && git log --oneline", "abc1234 (HEAD -> main) One\ndef5678 Older")],
        [("git commit -q -m 'One' && git rev-parse --short HEAD", "abc1234")],
        [(HEREDOC, ""), ("ls", "a"), ("git log -1", "commit abc1234\nAuthor: Kim\nDate:   today\n\n    One\n")],
        [(HEREDOC, ""), ("git log -1 --format=%h", "abc1234\n")],
        [(HEREDOC, ""), ("git push", "To example.com:a/b\n   def5678..abc1234  main -> main")],
        [("git commit -q -F message.txt && git log --oneline -2", "abc1234 One\ndef5678 Older")],
        [("git commit -m Typo", "[main def5678] Typo"), ("git commit --amend -m One", "[main abc1234] One")],
        [("git commit -m One", "[main def5678] One"), ("git rebase --continue", "[detached HEAD abc1234] One")],
        [("git commit", "[main def5678] One"), ("git commit -q --amend --no-edit; git log --oneline", "abc1234 One")],
        [("git worktree add -b fix /tmp/fix", ""), ("cd /tmp/fix && git commit", "[fix abc1234] One")],
        [("cd /tmp/t && git commit -m Toy; cd /shop && git commit -m One", "[a def5678] Toy\n[b abc1234] One")],
        [("git commit -m One", "[HEAD détachée (commit racine) abc1234] One")],
        [("git commit -qm One && git push", "Exit code 1\nrejected"), ("git log --oneline", "abc1234 One")],
        [("git commit -qm One && git log -3 --format=%h", "abc1234\ndef5678\nfed8765")],
        [("git commit -qm One; git rev-parse HEAD; git rev-parse origin/main", "abc1234\ndef5678")],
        [("git rev-parse HEAD; git commit -qm One; git rev-parse HEAD 2>&1 | cat", "def5678\nabc1234")],
        [('git commit -qm One; echo "now at $(git rev-parse --short HEAD)"', "now at abc1234")],
        [("git commit -qm One && git log --graph --oneline --all", "| * def5678 Side\n* | abc1234 (HEAD) One")],
        [("git merge --no-ff fix", "Merge made by the 'ort' strategy."), ("git log --oneline -1", "abc1234 One")],
        [("git commit -m 'One' -m 'Run cd /tmp first'", "[main abc1234] One")],
    ],
)
def test_a_commit_that_the_session_made_is_listed_once(runs):
    assert commits(*runs) == ["abc1234 One"]


@pytest.mark.parametrize(
    "runs",
    [
        [("cat notes", "[main abc1234] One")],
        [("git log --oneline --grep commit", "abc1234 commit")],
        [("git commit -qm One; git log --oneline", "nothing to commit\nabc1234 One")],
        [("git commit -qm One", "Exit code 1\nhook failed"), ("git rev-parse HEAD", "abc1234")],
        [("git commit -qm One", ""), ("git checkout main", ""), ("git rev-parse HEAD", "abc1234")],
        [("git commit -qm One && git checkout main && git rev-parse HEAD", "abc1234")],
        [("cd /tmp && mkdir t && cd t && git init && git commit -m init", "[main (root-commit) abc1234] init")],
        [("git commit -qm One", ""), ("cd ../other && git rev-parse HEAD", "abc1234")],
        [("git commit -qm One", ""), ("git log -1 --format=%h origin/main", "abc1234")],
        [("git commit -qF message.txt", ""), ("git log --oneline origin/main", "abc1234 Theirs")],
        [("git commit -qm One; git push --all", "   1111111..abc1234  a -> a\n   2222222..def5678  b -> b")],
        [("git commit -qm One && git push", "Exit code 1\nhook failed"), ("git rev-parse HEAD", "abc1234")],
        [("git merge fix", "Fast-forward"), ("git log --oneline -1", "abc1234 One")],
        [("git -C /private/tmp/t commit -m init", "[main abc1234] init")],
        [('D=$(mktemp -d); cd "$D"; git commit -m init', "[main abc1234] init")],
        [("cd $(mktemp -d) && git commit -m init", "[main abc1234] init")],
    ],
)
def test_other_commits_are_left_out(runs):
    assert commits(*runs) == []


def test_a_project_may_itself_be_in_a_temporary_folder():
    assert commits(("git commit", "[main abc1234] One"), cwd="/private/tmp/shop") == ["abc1234 One"]


def test_an_amended_commit_keeps_its_earlier_hash_and_another_branchs_commit_stays():
    first, amend = ("git commit", "[a def5678] One"), ("git commit --amend", "[b abc1234] Two")
    assert [(each.replaces, each.turn) for each in ran(first, amend).commits] == [(("def5678",), 2)]
    assert commits(first, ("git switch b", ""), amend) == ["def5678 One", "abc1234 Two"]


def test_a_commit_that_the_user_typed_counts():
    typed = user("<bash-input>git commit -am One</bash-input>"), user("<bash-stdout>[main abc1234] One</bash-stdout>")
    assert summary_of(session(reply("ready"), *typed)).commits[0][:3] == ("abc1234", "One", 2)


def test_pull_requests_are_those_opened_or_linked():
    url = "https://github.com/a/b/pull/"
    files = session(
        call("a", "Bash", command="gh pr create --fill"),
        result("a", f"{url}12\n"),
        call("b", "Bash", command="gh pr list"),
        result("b", f"{url}13\n"),
        *({"type": "pr-link", "prNumber": number, "prUrl": f"{url}{number}"} for number in (12, 14)),
    )
    assert summary_of(files).pull_requests == [(12, f"{url}12", 1), (14, f"{url}14", 0)]


def test_worktrees_are_known_with_their_main_checkout():
    listed = "git worktree list", "/shop    abc1234 [main]\n/work/b  def5678 (detached HEAD)"
    assert ran(("git worktree add ../a fix", ""), listed).worktrees == {"/a": "/shop", "/work/b": "/shop"}
    state = {"type": "worktree-state", "worktreeSession": {"originalCwd": "/shop", "worktreePath": "/c"}}
    assert summary_of(session(state)).worktrees == {"/c": "/shop"}


@pytest.mark.parametrize(
    ("start", "commit", "is_listed"), [("44df7d08", "3ec0053", True), ("1c38adc0", "967fe65", False)]
)
def test_commits_in_real_sessions(corpus, start, commit, is_listed):
    (files,) = stored(corpus, start)
    assert (commit in [each.hash for each in summary_of(files).commits]) == is_listed
