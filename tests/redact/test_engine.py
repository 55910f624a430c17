import json
import subprocess
import sys
import tracemalloc
from base64 import b64encode
from itertools import pairwise, repeat
from random import Random
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from redact.samples import TRANSCRIPT, WRAPPINGS, cases, compact, fill, leaks, planted, record, redacted

from archive.content import CHUNK
from archive.errors import ArchiveError
from archive.redact.markers import same_but_for_markers
from archive.redact.redactor import Redactor

SECRETS = cases("secrets.txt")
AWKWARD = "Tr0ub\"4d\\or&3/é'x"


def test_a_session_without_secrets_passes_through_uncopied(redactor):
    data, session = record("hello"), redactor.session()
    session.scan(TRANSCRIPT, [data])
    assert next(session.apply(TRANSCRIPT, [data])) is data
    assert (session.counts(), session.changed(TRANSCRIPT)) == ({}, False)


def test_a_value_is_removed_from_earlier_turns_and_from_other_files(redactor, rng):
    secret = fill("<a7>&<a7>/", rng)
    spellings = [secret, quote(secret, safe=""), json.dumps(secret).replace("/", "\\/"), secret.replace("&", "&amp;")]
    basic = b64encode(f"jo:{secret}".encode()).decode()
    files = {
        TRANSCRIPT: b"".join(record(f"I tried {spelling}.") for spelling in [*spellings, basic]),
        "plans/p.md": f"Log in with {secret}\n".encode(),
        "file-history/id/abc@v1": b"\xff\0" + f"DB_PASSWORD='{secret}'\n".encode(),
        "tasks/id/1.json": b'{"subject": "nothing"}',
    }
    session = redactor.session()
    for name, data in files.items():
        session.scan(name, [data])
    results = {name: b"".join(session.apply(name, [data])) for name, data in files.items()}
    assert results[TRANSCRIPT].count(b"[REDACTED:password]") == 5
    assert results["plans/p.md"] == b"Log in with [REDACTED:password]\n"
    assert [session.changed(name) for name in files] == [True, True, True, False]
    assert session.counts() == {"password": 1}
    assert results == {name: b"".join(session.apply(name, [data])) for name, data in files.items()}


def test_the_password_inside_basic_authentication_spreads(redactor, rng):
    secret = fill("<a14>", rng)
    data = f"Authorization: Basic {b64encode(f'jo:{secret}'.encode()).decode()}\nis {secret} right?".encode()
    assert not leaks(secret, redacted(redactor, {"a": data})["a"])


def test_a_password_that_is_the_projects_name_leaves_paths_alone(redactor):
    name, path = "projects/-src-walrus-shop-2/id.jsonl", record("/src/walrus_shop_2/app.py")
    result = redacted(redactor, {name: record("DB_PASSWORD=walrus_shop_2") + path})[name]
    assert result == record("DB_PASSWORD=[REDACTED:password]") + path


def test_a_value_is_recalled_from_an_older_snapshot(redactor, rng):
    secret = fill('<a8>"<a8>', rng)
    line, session = record(f"try {secret} now"), redactor.session()
    data = line + record(f"{secret} again")
    session.scan(TRANSCRIPT, [data])
    session.recall(record("try [REDACTED:password] now"), line)
    expected = record("try [REDACTED:password] now") + record("[REDACTED:password] again")
    assert b"".join(session.apply(TRANSCRIPT, [data])) == expected


def test_a_named_value_is_removed_in_every_spelling():
    spellings = [AWKWARD, json.dumps(AWKWARD)[1:-1], quote(AWKWARD), compact(compact(AWKWARD))[3:-3]]
    data = b"".join(record(f"<{spelling}>") for spelling in spellings)
    assert redacted(Redactor(values=[AWKWARD]), {TRANSCRIPT: data})[TRANSCRIPT] == record("<[REDACTED:value]>") * 4


@pytest.mark.parametrize("value", ["user", "type", "message", "null", "0000", "n", "e", '":"', "\\", "RED", "value"])
def test_a_plain_named_value_damages_no_record(value):
    fields = json.loads(record(f"a\né\x1b <{value}> [REDACTED:value]"))
    redactor = Redactor(values=[value])
    once = redacted(redactor, {TRANSCRIPT: json.dumps(fields).encode()})
    after = json.loads(once[TRANSCRIPT])
    assert after["message"].pop("content") == "a\né\x1b <[REDACTED:value]> [REDACTED:value]"
    del fields["message"]["content"]
    assert after == fields
    assert redacted(redactor, once) == once


def test_ids_signatures_and_images_are_never_touched(rng):
    value = fill("<a20>", rng)
    long = fill(f"<b80>{value}<b80>", rng)
    blocks = [
        {"type": "thinking", "thinking": "", "signature": long},
        {"type": "redacted_thinking", "data": long},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": long}},
        {"type": "image", "file": {"base64": long}},
        {"type": "tool_use", "id": f"toolu_{value}"},
        {"type": "tool_result", "tool_use_id": f"toolu_{value}"},
    ]
    line = compact({"uuid": value, "parentUuid": value, "sessionId": value, "content": blocks}).encode() + b"\n"
    for redactor in (Redactor(), Redactor(values=[value]), Redactor(rules={"mine": value})):
        result = redacted(redactor, {TRANSCRIPT: line + record(f"API_TOKEN={value}")})[TRANSCRIPT]
        assert result.startswith(line)
        assert not leaks(value, result[len(line) :])


def test_a_secret_is_removed_as_a_key_of_an_object_and_as_a_number(redactor, rng):
    data = record([{fill("ghp_<a36>", rng): 1, "password": 73914628}])
    result = redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT]
    assert result == record([{"[REDACTED:github-token]": 1, "password": "[REDACTED:password]"}])
    assert same_but_for_markers(result, data)


@pytest.mark.parametrize(
    "shape",
    [
        b"\0\0\xff %b",
        b'{"a":"cut %b',
        b'{"a":"cut{"b":"%b"}',
        b'{"a":1}{"b":"%b"}\r',
        b'{"a":"\\ud83d %b"}',
        b"[" * 10_000 + b'"%b"',
    ],
    ids=["junk", "cut", "cut and joined", "joined", "half an emoji", "deep"],
)
def test_a_broken_line_is_redacted_and_otherwise_kept(redactor, shape, rng):
    data = shape % fill("ghp_<a36>", rng).encode() + b"\n" + record("next")
    expected = shape % b"[REDACTED:github-token]" + b"\n" + record("next")
    assert redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT] == expected


@pytest.mark.parametrize("later", [b"PASSWORD=Walrus1987 and more", b"PASSWORD", b"Walrus1987=PASSWORD"])
def test_bytes_that_were_not_scanned_are_refused(redactor, later):
    session = redactor.session()
    session.scan("a", [b"PASSWORD=Walrus1987"])
    for name in ("a", "b"):
        with pytest.raises(ArchiveError) as raised:
            list(session.apply(name, [later]))
        assert "Walrus" not in str(raised.value)


def test_a_table_at_the_start_of_nested_json_is_read_after_other_records_too(redactor, rng):
    secret = fill("<a16>", rng)
    _, table = WRAPPINGS["nested"](f" password\n----------\n {secret}")
    data = record(fill("pw: <a16>", rng)) + record("") + table
    assert not leaks(secret, redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT])


def test_messages_around_a_password_of_plain_words_do_not_make_it_a_translation(redactor, rng):
    password = record("  password: walrusbiscuitmonsoon")
    data = (
        record(fill("the key is <h32>", rng)) + record("À") + password + record("À") + record(fill("token <a40>", rng))
    )
    assert b"walrus" not in redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT]


def test_padded_lines_inside_an_element_do_not_stall_the_scan(redactor, rng):
    secret = fill("<a16>", rng)
    data = record("<password>a" + (" " * 70 + "\n") * 3 + " " * 70 + f"b</password> DB_PASSWORD={secret}")
    assert not leaks(secret, redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT])


@given(st.integers(), st.lists(st.text(), min_size=3, max_size=3), st.lists(st.integers(0, 900), max_size=6))
def test_any_session_in_any_chunks_loses_its_secrets_and_nothing_else(redactor, seed, noise, cuts):
    rng = Random(seed)
    texts, secrets = zip(*(planted(rng.choice(SECRETS), rng) for _ in noise), strict=True)
    wraps = rng.choices([wrap for name, wrap in WRAPPINGS.items() if name != "side file"], k=3)
    lines = [
        line for junk, wrap, text in zip(noise, wraps, texts, strict=True) for line in (record(junk), wrap(text)[1])
    ]
    data = b"".join(lines)
    bounds = [0, *sorted(cuts), len(data) + 900]
    chunks = [data[start:end] for start, end in pairwise(bounds)]
    session = redactor.session()
    session.scan(TRANSCRIPT, iter(chunks))
    result = b"".join(session.apply(TRANSCRIPT, iter(chunks)))

    assert redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT] == result
    assert redacted(redactor, {TRANSCRIPT: result})[TRANSCRIPT] == result
    # Now and then chance makes a value that the rules cannot tell from a word. Its neighbours must not be the reason.
    one_by_one = b"".join(redacted(redactor, {TRANSCRIPT: line})[TRANSCRIPT] for line in lines)
    assert not any(leaks(secret, result) for secret in secrets if not leaks(secret, one_by_one))
    for before, after in zip(data.split(b"\n")[:-1], result.split(b"\n")[:-1], strict=True):
        assert json.loads(after)["uuid"] == json.loads(before)["uuid"]
        assert same_but_for_markers(before, after)


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
@pytest.mark.parametrize("before_cut", [0, 3, 12, 20, 45])
def test_a_secret_is_removed_where_a_large_file_is_cut_into_windows(redactor, name, before_cut, rng):
    def file(secret):
        return b"." * (CHUNK - before_cut - 1) + b" PASSWORD=%b\n%b " % (secret, secret) + b"." * 200_000

    assert redacted(redactor, {name: file(fill("<a20>", rng).encode())})[name] == file(b"[REDACTED:password]")


@pytest.mark.parametrize(("name", "most"), [("a.txt", 30 << 20), ("a.json", 150 << 20)])
def test_memory_does_not_grow_with_a_file_that_has_no_newline(redactor, name, most, rng):
    chunk, session = fill(" ghp_<a36> ", rng).encode().ljust(CHUNK, b"."), redactor.session()
    tracemalloc.start()
    session.scan(name, repeat(chunk, 50))
    markers = sum(part.count(b"[REDACTED:") for part in session.apply(name, repeat(chunk, 50)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert markers == 50
    assert peak < most


@pytest.mark.parametrize("value", ["Walrus1987", "sunshine"], ids=["spreading", "not spreading"])
def test_memory_stays_small_for_one_secret_repeated_over_a_line(redactor, value):
    data, session = record(f"PASSWORD={value} " * 20_000), redactor.session()
    tracemalloc.start()
    session.scan(TRANSCRIPT, [data])
    markers = sum(part.count(b"[REDACTED:") for part in session.apply(TRANSCRIPT, [data]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert markers == 20_000
    assert peak < 10 * len(data) + (4 << 20)


def test_very_many_distinct_secrets_all_spread_in_every_encoding(redactor, rng):
    secrets = [fill("<h12>&<h12>", rng) for _ in range(6000)]
    echoes = [f"{secret} {quote(secret)} {b64encode(secret.encode() + b'!!').decode()}" for secret in secrets]
    files = {"a": "".join(f"PASSWORD={secret}\n" for secret in secrets).encode(), "b": " ".join(echoes).encode()}
    assert redacted(redactor, files)["b"].count(b"[REDACTED:password]") == 3 * len(secrets)


def test_a_second_pass_over_the_planted_sessions_changes_nothing(redactor, shared, tmp_path):
    plant = [sys.executable, shared / "redaction-bench/plant.py", "--seed", "3", "--out", tmp_path]
    subprocess.run(plant, check=True, capture_output=True)
    for path in sorted(tmp_path.glob("config/projects/*/*.jsonl")):
        once = redacted(redactor, {path.name: path.read_bytes()})
        assert once[path.name] != path.read_bytes()
        assert redacted(redactor, once) == once
