"""The principles by which a value is judged, and the tables that they use."""

import re
from itertools import chain

import pytest
from redact.samples import TRANSCRIPT, WRAPPINGS, fill, leaks, record, redacted

from archive.redact.judging import lookalikes
from archive.redact.judging.languages import LANGUAGES
from archive.redact.judging.lookalikes import lookalike
from archive.redact.judging.places import Place
from archive.redact.judging.randomness import looks_random
from archive.redact.rules.word_meanings import OTHER_THINGS, USAGES, usage_of

ROWS = [
    *((row, Place.LITERAL) for row in (*lookalikes.PLACEHOLDERS, *lookalikes.REFERENCES, *lookalikes.CODE)),
    *((row, Place.CODE) for row in lookalikes.EXPRESSIONS),
    *((row, Place.DOUBTFUL) for row in lookalikes.MENTIONS),
]


@pytest.mark.parametrize(("row", "place"), ROWS, ids=[row.name for row, _ in ROWS])
def test_each_exception_is_the_first_reason_to_keep_its_example(row, place):
    assert lookalike(row.example, place) is row
    assert place is Place.LITERAL or lookalike(row.example, Place.LITERAL) is None


@pytest.mark.parametrize("template", ["<a8>", "<a10>", "<l8>", "<l10>", "<U8>", "<h10>", "<a1><s10><a1>"])
@pytest.mark.parametrize("place", ["DB_PASSWORD={}", "postgres://app:{}@db"])
def test_no_exception_keeps_a_random_password_in_a_certain_place(redactor, template, place, rng):
    secrets = [fill(template, rng) for _ in range(500)]
    result = redacted(redactor, {"a": "\n".join(map(place.format, secrets)).encode()})["a"].decode()
    assert [secret for secret in secrets if secret in result] == []


@pytest.mark.parametrize("template", ["<a20>", "<l20>", "<U20>", "<h20>", "<u24>", "<uuid>"])
def test_generated_text_looks_random(template, rng):
    assert sum(looks_random(fill(template, rng)) for _ in range(1000)) >= 998


@pytest.mark.parametrize("text", ["Ed25519PrivateKeyParameters", "Zugangsberechtigung", "get_user_by_id_2024"])
def test_names_and_words_do_not(text):
    assert not looks_random(text)


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_a_secret_named_in_each_language_is_removed_and_the_sentence_stays(redactor, language, rng):
    for wrap in WRAPPINGS.values():
        secret = fill("<a24>", rng)
        name, data = wrap(language.example.format(secret))
        result = redacted(redactor, {name: data})[name]
        assert result in [data.replace(secret.encode(), b"[REDACTED:%b]" % kind) for kind in (b"password", b"token")]


@pytest.mark.parametrize("word", ["sunshine", "Datenbankverbindung", "солнышко", "ひまわりばたけ", "ดอกทานตะวัน"])
def test_a_word_of_any_script_is_removed_only_where_it_is_the_password(redactor, word):
    result = redacted(redactor, {"a": f"DB_PASSWORD={word}\nI like {word}".encode()})["a"]
    assert result.decode() == f"DB_PASSWORD=[REDACTED:password]\nI like {word}"


@pytest.mark.parametrize(
    ("value", "spreads"), [("<a16>", True), ("Walrus1987!", True), ("walrus_84", False), ("walrus-kayak-tundra", False)]
)
def test_a_doubtful_finding_spreads_only_if_it_cannot_be_a_name(redactor, value, spreads, rng):
    value = fill(value, rng)
    result = redacted(redactor, {"a": f"the password is {value}".encode(), "b": f"I tried {value}".encode()})
    assert (leaks(value, result["a"]), leaks(value, result["b"])) == (False, not spreads)


@pytest.mark.parametrize(
    "block",
    [
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "API_KEY={}"}},
        {"type": "document", "source": {"type": "base64", "media_type": "text/plain", "data": "{}"}},
        {"type": "tool_use", "input": {"content_type": "image/png", "data": "key={}"}},
        {"type": "tool_use", "input": {"base64": "token {}"}},
    ],
)
def test_text_in_a_field_for_binary_data_is_redacted(redactor, block, rng):
    secret = fill("<a32>", rng)
    data = record([block]).replace(b"{}", secret.encode()) + record(f"API_TOKEN={secret}")
    assert not leaks(secret, redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT])


@pytest.mark.parametrize("usage", [*chain(*USAGES.values()), *OTHER_THINGS], ids=lambda usage: usage.name)
def test_each_usage_of_a_word_is_the_first_to_fit_its_example(usage):
    before, word, after = re.split("[‹›]", usage.example)
    assert usage_of(before + word + after, (len(before), len(before + word))) is usage


@pytest.mark.parametrize("rest", ["and the user is Walrus1987", "and the commit is <h32>", "on Walrus1987"])
def test_what_else_a_sentence_names_after_a_password_stays(redactor, rest, rng):
    rest = fill(rest, rng)
    result = redacted(redactor, {"a": f"the password is {fill('Orchid#<d4>', rng)} {rest}".encode()})["a"]
    assert result.decode() == f"the password is [REDACTED:password] {rest}"


@pytest.mark.parametrize(
    ("text", "stays"),
    [("https://host/api_key/{}/x", False), ("<a30>/<a20>qKEY/{}/<a30>", True), ("<a30>/KEY/{}+<a30>", True)],
)
def test_a_route_names_a_key_but_chance_letters_in_base64_do_not(redactor, text, stays, rng):
    data = fill(text, rng).format(value := fill("<a32>", rng)).encode()
    assert leaks(value, redacted(redactor, {"a": data})["a"]) == stays
