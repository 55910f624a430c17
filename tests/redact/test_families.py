import json
import re
import string
from base64 import urlsafe_b64encode

import pytest
from redact.samples import ENCODINGS, TRANSCRIPT, WRAPPINGS, example, fill, leaks, record, redacted

from archive.redact.rules.families import FAMILIES


def test_every_family_names_known_sources():
    assert [family.kind for family in FAMILIES if not re.fullmatch("[VGKTNCSOD]+", family.sources)] == []


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.kind)
def test_an_example_is_removed_under_its_own_kind_in_every_wrapping(redactor, family, rng):
    for anchor in family.anchors.split():
        for wrap in WRAPPINGS.values():
            name, data = wrap(f"try\n{example(family, anchor, rng)} next")
            assert f"[REDACTED:{family.kind}] next".encode() in redacted(redactor, {name: data})[name]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("lead", ["", "x ", "xyz ", "a longer line before it, so that base64 breaks inside: "])
def test_a_token_is_removed_from_inside_an_encoding(redactor, encoding, lead, rng):
    encoded = ENCODINGS[encoding](f"{lead}={fill('github_pat_11<a20>_<a59>', rng)}")
    result = redacted(redactor, {TRANSCRIPT: record(encoded)})[TRANSCRIPT]
    assert b"[REDACTED:github-fine-grained-token]" in result
    assert not leaks(encoded[-60:-12], result)


def test_a_token_is_removed_when_grep_has_coloured_its_prefix(redactor, rng):
    body = fill("<a36>", rng)
    data = record(f"a.txt:\x1b[01;31m\x1b[Kghp\x1b[m\x1b[K_{body}")
    assert not leaks(body, redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT])


def jwt(claims, rng):
    parts = [urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "HS256"}, claims)]
    return ".".join([*parts, fill("<u43>", rng)])


def test_a_jwt_is_removed_but_the_one_in_every_tutorial_stays(redactor, rng):
    real, tutorial = jwt({"sub": "jo"}, rng), jwt({"sub": "1234567890"}, rng)
    assert redacted(redactor, {"a": f"{real} {tutorial}".encode()})["a"] == f"[REDACTED:jwt] {tutorial}".encode()


def test_the_line_after_a_short_token_stays_though_it_is_as_long_as_what_seems_missing(redactor, rng):
    data = fill("A=sk-<h32>\nWALRUS_KAYAK_DIR=/var", rng).encode()
    assert redacted(redactor, {"a": data})["a"] == b"A=[REDACTED:api-key]\nWALRUS_KAYAK_DIR=/var"


@pytest.mark.parametrize("word", ["api03", "api04", "admin01", "oat01", "ccsr", "svc", "at01", "Team2"])
@pytest.mark.parametrize(
    "body",
    [
        "<u90>",
        "-<u89>-",
        "_<u40>xxxx<u46>",
        "<u9>-example-<u70>",
        "<a3>--<a5>_-<u80>_",
        "<u30>REDACTED<u50>",
        "eyJ<u17>.eyJ<u90>.<u86>",
    ],
)
def test_an_anthropic_key_is_removed_whole_whatever_its_word_and_body(redactor, word, body, rng):
    data = "".join(f"Try sk-ant-{word}-{fill(body, rng)} now. " for _ in range(10)).encode()
    assert re.fullmatch(rb"(Try \[REDACTED:anthropic-[a-z-]+\] now\. )+", redacted(redactor, {"a": data})["a"])


@pytest.mark.parametrize(
    "template",
    [
        *("figp_<u44>", "<h32>-<h8>-<h8>", "pha_<a43>", "s.<a8>4<a15>", "s.<a8>4<a15>.<a5>", "sk-api-<u119>"),
        # A new word after a known vendor's prefix
        *("sk-or-v2-<h64>", "sk-service-<u90>", "lsv2_org_<h32>_<h10>", "dckr_team_<u27>", "sntrym_<h64>"),
        *("pscale_role_<u43>", "lin_app_<a40>", "polar_rt_<a43>", "rk_prod_<a99>", "sk_dev_<u64>"),
        # A URL-safe body
        *("xai-<a9>_<a9>-<u60>", "vcp_<a5>-<u50>", "gsk_<a45>_<a6>", "ghp_<a7>_<u28>", "sk-<a15>_<a15>-<u20>"),
        *("acme_live_<a7>-<u40>", "glpat-<u40>.01.<l9>", "glrt-t1_<u30>.<l9>", "ghs_<d7>_eyJ<u30>.<u90>.<u86>"),
        "ewogICJ<a30>.ewogICJ<a60>.<u43>",
        "eyJ<a30>.eyJ<a12000>.<u43>",
    ],
)
def test_a_token_alone_in_a_sentence_is_removed_whole(redactor, template, rng):
    data = record("".join(f"Try {fill(template, rng)}. " for _ in range(20)))
    text = json.loads(redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT])["message"]["content"]
    assert re.fullmatch(r"(Try \[REDACTED:[a-z-]+\]\. )+", text)


@pytest.mark.parametrize(
    "template",
    [
        "sk-ant-api03-your-own-api-key-belongs-in-this-place",
        "sk-ant-api03-" + string.ascii_letters + string.digits,
        "sk-ant-new01-" + "x" * 90,
        "task-ant-colony-optimisation-for-routing",
        "s.handleOAuth2TokenRequest and items.<a23>7 and s.<a23>7(ctx)",
        "hf_hub_download_Qwen2-5-Coder-32B-Instruct-GGUF",
        "npm_package_devDependencies__types_React_Router_v6",
        "build-<h32>-<h8>-<h8> and <h32>-<h8>-<h8>.tar and <h40>-<h8>-<h8>",
        "pk_live_<a40> phc_<a43> cs_live_<a58>",
    ],
)
def test_text_that_only_resembles_a_token_is_kept(redactor, template, rng):
    data = record(f"Try {fill(template, rng)} now.")
    assert redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT] == data


def test_a_long_random_part_makes_a_token_real_whatever_its_ids_are(redactor, rng):
    for _ in range(50):
        token = fill("xoxb-" + "1234567890123-9876543210987-<a24>", rng)
        assert not leaks(token, redacted(redactor, {"a": token.encode()})["a"])
