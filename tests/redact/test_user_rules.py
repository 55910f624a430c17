import pytest
from redact.samples import TRANSCRIPT, fill, record, redacted

from archive.errors import ArchiveError
from archive.redact.redactor import Redactor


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
        (r"vault (\S+)|safe", "safe vault x1", "safe vault #"),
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
    ("settings", "named"),
    [
        ({"rules": {"mine": "acme-(\\d"}}, "acme-(\\d"),
        ({"rules": {"mine": "(acme)?"}}, "(acme)?"),
        ({"rules": {"my rule]": "acme"}}, "my rule]"),
        ({"allow": [".*"]}, ".*"),
    ],
)
def test_a_bad_pattern_is_named(settings, named):
    with pytest.raises(ArchiveError) as raised:
        Redactor(**settings)
    assert named in raised.value.cause
    assert raised.value.remedy
