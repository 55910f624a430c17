import json

import pytest
from kit import Live


def ranked(machine, *arguments, **options):
    result = machine.run("search", "--json", *arguments, status=None, **options)
    assert result.status == int(not result.json), result.err
    return list(dict.fromkeys(hit["id"] for hit in result.json))


# What was said, and queries that must put it first.
CASES = {
    "We dropped the retry queues because they hid failures.": [
        "why did we drop the queue for retries?",
        "hide failure",
    ],
    "call getUserID() and parseHTTPResponse": ["user id", "get_user_id", "GETUSERID", "http response", "parseHttp"],
    "set max_backoff_seconds to nine": ["maxBackoffSeconds", "backoff"],
    "we host it on GitHub, with multisession mode": ["github", "multi session"],
    "I bought a kayak": ["what did I buy"],
    "the dialyzer job made 9419515ab3f": ["dialyz", "9419515"],
    "Le café est fermé": ["CAFE ferme", "cafe\u0301"],
    "Die Datenbank ist größer": ["Datenbanken", "GRÖSSER"],
    "Łódź, ılık, Søren": ["lodz", "ilik", "soren"],
    "ruf maßstabBerechnen auf": ["berechnen", "Maßstab"],
    "Мы отложили миграции базы": ["миграция", "БАЗА"],
    "我们决定把数据库迁移到新的服务器，我的猫也同意": ["数据库", "迁移", "为什么要迁移数据库？", "猫"],
    "東京のサーバーでログインに失敗しました": ["ログイン", "ﾛｸﾞｲﾝ", "ログインが失敗したのはなぜ", "東京 サーバー"],
    "请修复cache层的问题": ["cache", "cache问题"],
    "데이터베이스를 삭제했습니다": ["데이터베이스 삭제"],
    "ฉันลืมรหัสผ่าน": ["รหัส"],
    "डेटाबेस धीमा है": ["डेटाबेस"],
    "قررنا ترحيل البيانات إلى خادم": ["بيانات", "الخادم"],
    "החלטנו על המסד": ["מסד", "במסד"],
    "run sha256sum on v7.12.3": ["sha256", "7.12.3"],
    "to be or not to be": ["to be", '"not to be"'],
    "done 🎉 => next": ["🎉", "=>"],
}


def test_words_are_found_in_any_order_form_and_script(machine):
    sessions = {text: machine.session(text) for text in CASES}
    machine.run("sync")
    for text, queries in CASES.items():
        for query in queries:
            assert ranked(machine, query)[:1] == [sessions[text].id], query
    assert ranked(machine, "京都") == ranked(machine, "max_backoff_minutes_total") == []


def test_more_and_rarer_words_rank_higher_and_quotes_ask_for_a_phrase(machine):
    apart = machine.session("the limit on the rate of the walrus", days_ago=1)
    together = machine.session("we hit the rate limit of the walrus", days_ago=9)
    partly = machine.session("a limit")
    machine.run("sync")
    assert ranked(machine, "walrus rate limit") == [together.id, apart.id, partly.id]
    assert ranked(machine, '"Rate  limit" giraffe') == ranked(machine, "“rate limit”") == [together.id]
    assert ranked(machine, '"limit rate"') == []


def test_a_form_of_the_word_ranks_above_another_word_with_its_stem(machine):
    wanted = machine.session("ask the customer about it", days_ago=9)
    other = machine.session("ask the custom about it", days_ago=1)
    machine.run("sync")
    assert ranked(machine, "customers") == [wanted.id, other.id]


def test_a_language_with_signs_in_its_name_is_not_taken_for_a_letter(machine):
    cpp, csharp, fsharp = map(machine.session, ["build it as C++17", "port it to (C#).", "is f# quick?"])
    letter = machine.session("option c+d, or plan C")
    link = machine.session("+see doc#setup and abc++")
    machine.run("sync")
    for query in ("C++", "c++", "cpp", '"as C++"', "C++17"):
        assert ranked(machine, query) == [cpp.id], query
    assert ranked(machine, "C#") == ranked(machine, "csharp") == [csharp.id]
    assert ranked(machine, "F#") == [fsharp.id]
    assert ranked(machine, "C") == [letter.id]
    assert ranked(machine, "doc#setup") == ranked(machine, "setup") == ranked(machine, "abc") == [link.id]


def test_a_query_is_never_read_as_syntax(machine):
    live = machine.session("near the walrus")
    machine.run("sync")
    for query in ('walrus AND NOT "', "NEAR(walrus x)", "text: walrus*", "^walrus", "{a b}: -walrus", "walrus'; --"):
        assert ranked(machine, query) == [live.id], query
    assert ranked(machine, "walrus ⑴⑵") == [live.id]  # folding gives these two their brackets
    for query in ('"', '""', "*", "\udcff", "\u0301", "½"):
        assert ranked(machine, query) == [], query
    assert "200" in machine.run("search", *(f"word{number}" for number in range(300)), status=2).err


def test_text_that_starts_with_a_dash_is_explained(machine):
    live = machine.session("commit with --no-verify")
    machine.run("sync")
    assert "archive search -- --no-verify" in machine.run("search", "--no-verify", status=2).err
    assert "archive search -- -rf" in machine.run("search", "-rf", status=2).err
    assert ranked(machine, "--", "--no-verify") == [live.id]


def test_a_word_is_found_anywhere_in_a_long_output(machine):
    live = machine.session()
    words = [f"w{number:x}z" for number in range(3000)]
    live.tool("Bash", {"command": "cat"}, " ".join(words))
    machine.run("sync")
    for at in (0, 1234, 2999, *range(411, 461, 7)):
        (hit,) = machine.run("search", "--json", '"{}"'.format(" ".join(words[at : at + 3]))).json
        assert words[at] in hit["text"] and len(hit["text"]) <= 200


def test_forks_and_repeats_do_not_fill_the_list(machine):
    parent = machine.session("tune the walrus cache", days_ago=5)
    for number in range(12):
        fork = Live(machine.claude, parent.project)
        fork.append(parent.path.read_bytes().replace(parent.id.encode(), fork.id.encode()))
        fork.say("another idea" if number else "walrus cache eviction")
        machine.session(f"nightly walrus cache check {number}")
    other = machine.session("the walrus has a cache, but that is a longer story")
    machine.run("sync")
    assert other.id in ranked(machine, "walrus cache")[:6]
    assert machine.run("search", "tune").out.count("tune the walrus cache\n") == 2  # the title and the passage
    assert "also in 12 forks" in machine.run("search", "tune").out
    assert len(ranked(machine, "--exact", "tune")) == 13


def test_a_month_in_the_query_favours_its_sessions(machine):
    sessions = {}
    for month, name in (("02", "February"), ("06", "June"), ("09", "September")):
        sessions[name] = Live(machine.claude, "/work").say("the login bug", timestamp=f"2025-{month}-15T10:00:00Z")
    machine.run("sync")
    for name, live in sessions.items():
        assert ranked(machine, f"login bug in {name} 2025")[0] == live.id


def test_the_default_output_is_short_and_leads_to_the_conversation(machine):
    for letter in "abcdefghijklmn":
        live = machine.session(f"{letter} walrus " * 99, project="/very/long" * 12)
        for number in range(12):
            live.reply(f"{letter}{number} walrus filler " * 700)
    machine.run("sync")
    found = machine.run("search", "walrus").out
    assert len(found) < 8000 and len(ranked(machine, "walrus")) == 10 and "--limit" in found
    assert len(ranked(machine, "walrus", "--limit", "12")) == 12
    shown = machine.run(*found.rpartition(": archive ")[2].split()).out
    assert len(shown) < 8000 and "walrus" in shown
    assert len(machine.run(*shown.rpartition(": archive ")[2].split()).out) > 8000


def test_a_hit_keeps_its_turn_when_the_session_grows(machine):
    live = machine.session()
    for number in range(20):
        live.reply(f"step {number}" + " walrus" * (number == 9))
    machine.run("sync")
    (hit,) = machine.run("search", "--json", "walrus").json
    live.say("and later")
    machine.run("sync")
    assert machine.run("search", "--json", "walrus").json == [hit]
    shown = machine.run("show", f"{live.id[:8]}:{hit['turn']}").out
    assert "step 9 walrus" in shown and "step 8" in shown and "step 19" not in shown
    assert "step 8" not in machine.run("show", live.id, "--turns", f"{hit['turn']}-").out
    assert "no turn 99" in machine.run("show", f"{live.id}:99", status=2).err
    assert "turns" in machine.run("show", f"{live.id}:x", status=2).err


def test_a_title_is_searched_and_prompts_can_be_searched_alone(machine):
    live = machine.session("hello").reply("a walrus")
    live.append(json.dumps({"type": "custom-title", "customTitle": "Giraffe plans"}).encode() + b"\n")
    machine.run("sync")
    assert ranked(machine, "giraffe") == ranked(machine, "hello", "--prompts") == [live.id]
    assert ranked(machine, "walrus", "--prompts") == []


@pytest.mark.parametrize("mode", [[], ["--exact"]])
def test_search_does_not_find_itself(machine, mode):
    real, asking, earlier = machine.session("walrus"), machine.session("walrus?"), machine.session()
    for command in (
        "archive search walrus",
        "cd x && ~/.local/bin/archive show 1234:5 | head",
        'bash -c "archive search walrus"',
        "X=1 '/a b/archive' search walrus",
    ):
        earlier.tool("Bash", {"command": command}, "walrus")
    earlier.tool("Skill", {"skill": "archive", "args": "walrus"}, "Launching")
    earlier.say("<bash-input>archive search walrus</bash-input>").say("<bash-stdout>walrus</bash-stdout>")
    mentions = machine.session()
    for command in ("git archive list", "git commit -m 'x; archive search'", "cat <<E\narchive list\nE"):
        mentions.tool("Bash", {"command": command}, f"giraffe from {command}")
    machine.run("sync")
    assert ranked(machine, "walrus", *mode, env={"CLAUDE_CODE_SESSION_ID": asking.id}) == [real.id]
    assert len(machine.run("search", "--json", "giraffe", *mode).json) == 3


def test_json_escapes_what_a_terminal_would_act_on(machine):
    machine.session("walrus \u202e \x9b")
    machine.run("sync")
    for command in (["list"], ["search", "walrus"]):
        printed = machine.run(*command, "--json").out
        assert "\\u202e" in printed and "\u202e" not in printed and "\x9b" not in printed


@pytest.mark.parametrize("mode", [[], ["--exact"]])
def test_a_memory_note_is_found_once_in_its_newest_version_even_if_it_was_deleted(machine, mode):
    live = machine.session()
    machine.note("the walrus stays", "a.md")
    for text in ("a giraffe", "two", "three"):
        machine.note(text, "b.md")
        machine.run("sync")
    (kept,), (deleted,) = ranked(machine, "walrus", *mode), ranked(machine, "giraffe", *mode)
    assert kept.endswith("-3") and deleted.endswith("-1") and machine.ids() == [live.id]
    command = machine.run("search", "giraffe").out.rpartition(": archive ")[2]
    assert "a giraffe" in machine.run(*command.split()).out


def test_a_prefix_is_the_word_as_typed_and_counts_less_than_a_whole_word(machine):
    right = machine.session("why were customers charged twice?", days_ago=9)
    billions = machine.session("count billions of rows")
    whole, longer = machine.session("a cart", days_ago=9), machine.session("cartography, cartography, cartography")
    machine.run("sync")
    assert ranked(machine, "customers billed double") == [right.id]
    assert ranked(machine, "billi") == [billions.id]
    assert ranked(machine, "cart") == [whole.id, longer.id]


def test_a_weak_match_is_marked_with_the_words_that_it_lacks(machine):
    good, weak = machine.session("customers were charged twice"), machine.session("a video for the customer page")
    machine.run("sync")
    hits = machine.run("search", "--json", "customer charged twice").json
    assert {each["id"]: each["weak"] for each in hits} == {good.id: False, weak.id: True}
    first, second, _ = machine.run("search", "customer charged twice").out.split("\n\n")
    assert "weak" not in first and "weak match, without: charged, twice" in second
    assert all(each["weak"] for each in machine.run("search", "--json", "video of giraffes and zebras").json)
