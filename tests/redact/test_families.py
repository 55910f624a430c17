import json
import re
from base64 import urlsafe_b64encode

import pytest
from redact.samples import ENCODINGS, TRANSCRIPT, WRAPPINGS, example, fill, leaks, record, redacted

from archive.redact.rules.families import FAMILIES


def test_there_are_at_least_150_families():
    assert len({family.kind for family in FAMILIES}) >= 150


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.kind)
def test_an_example_goes_under_its_own_kind_in_every_wrapping(redactor, family, rng):
    for anchor in family.anchors.split():
        for wrap in WRAPPINGS.values():
            name, data = wrap(f"try\n{example(family, anchor, rng)} next")
            assert f"[REDACTED:{family.kind}] next".encode() in redacted(redactor, {name: data})[name]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("lead", ["", "x ", "xyz ", "a longer line before it, so that base64 breaks inside: "])
def test_a_token_goes_from_inside_an_encoding(redactor, encoding, lead, rng):
    encoded = ENCODINGS[encoding](f"{lead}={fill('github_pat_11<a20>_<a59>', rng)}")
    result = redacted(redactor, {TRANSCRIPT: record(encoded)})[TRANSCRIPT]
    assert b"[REDACTED:github-fine-grained-token]" in result
    assert not leaks(encoded[-60:-12], result)


def test_a_token_goes_when_grep_has_coloured_its_prefix(redactor, rng):
    body = fill("<a36>", rng)
    data = record(f"a.txt:\x1b[01;31m\x1b[Kghp\x1b[m\x1b[K_{body}")
    assert not leaks(body, redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT])


def jwt(claims, rng):
    parts = [urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "HS256"}, claims)]
    return ".".join([*parts, fill("<u43>", rng)])


def test_a_jwt_goes_but_the_one_in_every_tutorial_stays(redactor, rng):
    real, tutorial = jwt({"sub": "jo"}, rng), jwt({"sub": "1234567890"}, rng)
    assert redacted(redactor, {"a": f"{real} {tutorial}".encode()})["a"] == f"[REDACTED:jwt] {tutorial}".encode()


def test_the_line_after_a_short_token_stays_though_it_is_as_long_as_what_seems_missing(redactor, rng):
    data = fill("A=sk-<h32>\nWALRUS_KAYAK_DIR=/var", rng).encode()
    assert redacted(redactor, {"a": data})["a"] == b"A=[REDACTED:api-key]\nWALRUS_KAYAK_DIR=/var"


@pytest.mark.parametrize("word", ["api03", "api04", "admin01", "oat01", "ccsr", "svc", "at01", "Team2"])
@pytest.mark.parametrize(
    "body", ["<u90>", "-<u89>-", "_<u40>xxxx<u46>", "<u9>-example-<u70>", "<a3>--<a5>_-<u80>_", "<u30>REDACTED<u50>"]
)
def test_an_anthropic_key_is_removed_whole_whatever_its_word_and_body(redactor, word, body, rng):
    data = "".join(f"Try sk-ant-{word}-{fill(body, rng)} now. " for _ in range(10)).encode()
    assert re.fullmatch(rb"(Try \[REDACTED:anthropic-[a-z-]+\] now\. )+", redacted(redactor, {"a": data})["a"])
