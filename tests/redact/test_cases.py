"""How developers really handle secrets, and what only looks like it. The cases are in the two text files."""

import pytest
from redact.samples import ENCODINGS, TRANSCRIPT, WRAPPINGS, cases, fill, leaks, planted, record, redacted


@pytest.mark.parametrize("case", cases("secrets.txt"))
def test_a_secret_is_removed_and_a_second_pass_changes_nothing(redactor, case, rng):
    for wrapping, wrap in WRAPPINGS.items():
        text, secret = planted(case, rng)
        name, data = wrap(text)
        result = redacted(redactor, {name: data})
        assert not leaks(secret, result[name]), wrapping
        assert redacted(redactor, result) == result, wrapping


@pytest.mark.parametrize("case", cases("lookalikes.txt"))
def test_a_lookalike_stays(redactor, case, rng):
    for wrapping, wrap in WRAPPINGS.items():
        name, data = wrap(fill(case, rng))
        assert redacted(redactor, {name: data})[name] == data, wrapping


@pytest.mark.parametrize(
    "case",
    [
        "A=1\nDB_PASSWORD=‹P›\nB=2",
        '{"user": "jo", "password": "‹P›"}',
        "Server=db;Password=‹<a16>›;Pooling=true",
        "https://x/?token=‹T›&page=2",
        "Use `DB_PASSWORD=‹P›`, then restart.",
        "(the password is ‹P›).",
        "postgres://app:‹P›@db:5432/app",
        "curl -H 'Authorization: Bearer ‹T›' https://x",
    ],
)
def test_only_the_value_is_removed(redactor, case, rng):
    for _ in range(20):
        text, secret = planted(case, rng)
        result = redacted(redactor, {"a": text.encode()})["a"].decode()
        assert result in [text.replace(secret, f"[REDACTED:{kind}]") for kind in ("password", "token")]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("case", ["DB_PASSWORD=‹P›", "postgres://app:‹<a16>›@db/app", '{"api_key": "‹T›"}'])
def test_a_secret_found_inside_an_encoding_is_removed_from_the_whole_session(redactor, encoding, case, rng):
    for _ in range(10):
        text, secret = planted(case, rng)
        data = record(f"I typed {secret} there") + record(f"data: {ENCODINGS[encoding](text)}")
        result = redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT]
        assert not leaks(secret, result)
        assert all(b"[REDACTED:" in line for line in result.splitlines())
