import re
import signal

import pytest
from redact.samples import ENCODINGS, TRANSCRIPT, fill, record, redacted

from archive.content import CHUNK
from archive.errors import ArchiveError
from archive.redact.engine.windows import Window
from archive.redact.redactor import Redactor
from archive.redact.rules import user_rules
from archive.redact.rules.user_rules import UserRules


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\bACME-\d{6}\b", "a\nACME-204817 xACME-204818", "a\n# xACME-204818"),
        (r'pin = "(\d+)"', 'pin = "4471"', 'pin = "#"'),
        (r"(?<=badge:\s)\w+(?=\s)", "badge:\tk7\n", "badge:\t#\n"),
        (r"(?i)^door (\w+)$", "x\nDOOR über\ny door no", "x\nDOOR #\ny door no"),
        (r"\b\d{3}-\d{2}-\d{4}\b", "é \x1b[1m078-05-1120", "é \x1b[1m#"),
        (r"код\s(\S+)", "ваш код 77а1 тут", "ваш код # тут"),
        (r"(?:red|blue)\w+", "a blueberry", "a #"),
        (r"vault (\S+)|safe (\d+)", "safe 12 vault x1", "safe # vault #"),
        (r"([A-Z\d]{4}-){2}[A-Z\d]{4}", "is K7QP-22MX-91AB.", "is #."),
        (r"(?x) ACME - ( \d{4} ) \  end  # (a comment", "ACME-2048 end", "ACME-# end"),
        (r"[[\]]door(?#c)(?P<code>\d+)[^]x]", "[door77;", "[door#;"),
        (r"project (Apollo|Zeus)\s", "project Zeus is", "project # is"),
        (r"door code: (\d+)", "door\xa0code： 4471", "door\xa0code： #"),
        (r"门禁：(\w+)，", "门禁：K7P2，好", "门禁：#，好"),
        ("Tu\u0308r ([0-9]+)", "T\xfcr 17, Tu\u0308r 18", "T\xfcr #, Tu\u0308r #"),
        (r"CORP\\(\w+)", r"as CORP\tom or CORP\kim", r"as CORP\# or CORP\#"),
        (r"&lt;door&gt;(\d+)", "&lt;door&gt;4471", "&lt;door&gt;#"),
        (r"ACME-\d{6}", "a \x1b[31mAC\x1b[mME-204817", "a \x1b[31m#"),
        (r"[a\U0001F511]aaa\d", "a \U0001f511aaa1", "a #"),
    ],
)
def test_a_rule_reads_text_as_a_person_does(pattern, text, expected):
    redactor = Redactor(rules={"mine": pattern})
    result = redacted(redactor, {TRANSCRIPT: record(text), "a.txt": text.encode()})
    expected = expected.replace("#", "[REDACTED:mine]")
    assert result == {TRANSCRIPT: record(expected), "a.txt": expected.encode()}
    assert redacted(redactor, result) == result


def test_what_a_rule_finds_spreads():
    result = redacted(Redactor(rules={"door": r"door code (\S+)"}), {"a": b"door code K7-2291", "b": b"K7-2291!"})
    assert result["b"] == b"[REDACTED:door]!"


def test_an_allowed_value_stays(rng):
    literal, matched, other = fill("<a8>+<a8>", rng), fill("ghp_DEMO<a32>", rng), fill("ghp_<a36>", rng)
    data = f"PASSWORD={literal}\n{matched} ".encode()
    result = redacted(Redactor(allow=[literal, r"ghp_DEMO\w+", "ghp_"]), {"a": data + other.encode()})
    assert result["a"] == data + b"[REDACTED:github-token]"


@pytest.mark.parametrize("value", ["Walrus[1987", "*Walrus1987", "Wal(rus+1987"])
def test_an_allowed_value_need_not_be_a_valid_pattern(value):
    result = redacted(Redactor(allow=[value]), {"a": f"PASSWORD='{value}'\nPASSWORD='{value}x'".encode()})
    assert result["a"] == f"PASSWORD='{value}'\nPASSWORD='[REDACTED:password]'".encode()


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"acme-(\d", "not a valid regular expression"),
        (r"\p{L}+acme", "not a valid regular expression"),
        (r"(?a)(?u)acme", "not a valid regular expression"),
        ("\bACME-[0-9]{12}\b", "backspace"),
        ("corp\fred", "control character"),
        ("acme-[0-9]+\n", "ends with a line break"),
        (r"acme-[[:alnum:]]{8}", "does not support"),
        *((pattern, "empty string") for pattern in ("", "(acme)?", "acme|", r"\b", r"(?=acme)", "a{0}", "(?i)")),
        (r"/acme-\d+/gi", "slashes"),
        ("acme_live_*", "wildcard"),
        *((pattern, "braces") for pattern in (r"acme-\d{8, 20}", r"acme-\d{8-20}", r"acme-\d{8")),
        *((pattern, "never match") for pattern in ("pa$$word", r"acme^\d+", r"(acme)\b\d", r"a[^\s\S]", "a(?!)")),
        (r"acme=(.+?)", "lazy"),
        (r"acme\w{70000}", "can always see"),
        *((pattern, "without any of its groups") for pattern in (r"vault (\S+)|safe", r"a(v2)?\w+", r"(?!(x))\w")),
        *((pattern, "fixed text") for pattern in (r"acme-(live|test)-\w{20}", r"""pin=(['"])(\w+)\1""", r"acme()")),
    ],
)
def test_a_rule_that_cannot_do_what_it_says_is_refused(pattern, cause):
    with pytest.raises(ArchiveError) as raised:
        UserRules({"mine": pattern})
    assert "`mine`" in raised.value.cause
    assert cause in raised.value.cause
    assert raised.value.cause.isprintable()
    assert raised.value.remedy


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"rules": {"my rule]": "acme"}}, "my rule]"),
        ({"allow": [".*"]}, ".*"),
        ({"allow": ["\bdemo-[0-9]+"]}, "backspace"),
        ({"allow": [r"ghp_(DEMO\w+"]}, r"ghp_(DEMO\w+"),
    ],
)
def test_a_bad_name_or_allow_entry_is_named(settings, named):
    with pytest.raises(ArchiveError) as raised:
        Redactor(**settings)
    assert named in raised.value.cause
    assert raised.value.remedy


def test_a_match_can_be_far_longer_than_what_the_built_in_rules_read():
    text = "BEGIN VAULT\n" + "some line\n" * 20_000 + "END VAULT"
    redactor = Redactor(rules={"mine": r"(?s)BEGIN VAULT.*?END VAULT"})
    result = redacted(redactor, {TRANSCRIPT: record(f"a {text} b"), "a.txt": f"a {text} b".encode()})
    assert result == {TRANSCRIPT: record("a [REDACTED:mine] b"), "a.txt": b"a [REDACTED:mine] b"}


def test_a_match_across_the_end_of_a_window_is_removed_or_reported():
    redactor, filler = Redactor(rules={"mine": r"vault=(\S+)"}), b" " * (CHUNK - 9)
    result = redacted(redactor, {"a": filler + b"vault=" + b"z" * 9_000 + filler})["a"]
    assert result.strip() == b"vault=[REDACTED:mine]"
    with pytest.raises(ArchiveError, match="`mine` matches more than"):
        redacted(redactor, {"a": filler + b"vault=" + b"z" * 90_000 + filler})


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_rule_also_searches_encoded_text(encoding):
    data = record(ENCODINGS[encoding]("https://example.org/?a=b door code 4471 and more"))
    assert b"[REDACTED:door]" in redacted(Redactor(rules={"door": r"door code (\d+)"}), {TRANSCRIPT: data})[TRANSCRIPT]


def test_a_rule_that_backtracks_without_end_fails_only_that_session(monkeypatch):
    monkeypatch.setattr(user_rules, "SECONDS", 0.2)
    redactor = Redactor(rules={"hosts": r"(\w+[.-]?)+\.corp\.example"})
    with pytest.raises(ArchiveError, match="rule `hosts` was stopped"):
        redacted(redactor, {TRANSCRIPT: record("a" * 60 + " db.corp.example")})
    assert redacted(redactor, {"a": b"at db.eu.corp.example"})["a"] == b"at [REDACTED:hosts]"
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_an_allow_pattern_that_backtracks_without_end_is_named(monkeypatch, rng):
    monkeypatch.setattr(user_rules, "SECONDS", 0.2)
    with pytest.raises(ArchiveError, match="in the allow list was stopped"):
        redacted(Redactor(allow=[r"(\w+-?)+\.test"]), {"a": fill("ghp_<a36>", rng).encode()})


def test_a_huge_word_far_from_a_match_is_not_searched():
    word = "q" * 500_000  # the rule would need minutes for it
    data = record(f"{word} {'and so on ' * 500} kim@corp.example")
    result = redacted(Redactor(rules={"mail": r"\S+@corp\.example"}), {TRANSCRIPT: data})[TRANSCRIPT]
    assert result == data.replace(b"kim@corp.example", b"[REDACTED:mail]")


def test_random_rules_find_what_re_finds(rng):
    parts = ["ab", "ba1", "abab", "[ab]", "[^a]", r"\d", r"\-", r"\x61", " ", r"\b", "$", "(?:", "(?i:", "(?=", "(?x:"]
    parts += [")", ")", "|", "?", "+", "{2}", "{1,2}", "{,2}", "++", "(?#)", "é"]
    compared = 0
    while compared < 300:
        pattern = "".join(rng.choices(parts, k=rng.randint(2, 7)))
        try:
            rules = UserRules({"mine": pattern})
        except ArchiveError:
            continue
        text = "".join(rng.choices(["ab", "ba1", "a", "b", "AB", "1", "-", " ", "\n", "é"], k=300))
        data = text.encode()
        findings = rules.in_window(Window(0, data, 0, len(data)), json=False)
        assert [data[f.start : f.end].decode() for f in findings] == re.findall(pattern, text, re.MULTILINE), pattern
        compared += 1
