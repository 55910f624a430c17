"""What a redaction reports about the secrets that it removed."""

from urllib.parse import quote

import pytest
from redact.samples import TRANSCRIPT, fill, record

from archive.redact.redactor import Redactor
from archive.redact.secrets import Confidence, Secret


def applied(session, files):
    for name, data in files.items():
        session.scan(name, [data])
    return {name: b"".join(session.apply(name, [data])) for name, data in files.items()}


def test_each_secret_is_listed_once_with_the_place_where_a_rule_found_it(redactor, rng):
    token, password, guess = fill("ghp_<a36>", rng), fill("<a6>ü@<a6>", rng), fill("<a20>", rng)
    transcript = record(f"try {password} and {token}") + record(f"the password for staging is {guess}")
    settings = f"DB_PASSWORD={password}\nURL=postgres://app:{quote(password)}@db\nGH_TOKEN={token}".encode()
    session = redactor.session()
    applied(session, {TRANSCRIPT: transcript, "env": settings})
    assert session.secrets() == [
        Secret(password, "password", Confidence.CERTAIN, "env", len("DB_PASSWORD=")),
        Secret(token, "github-token", Confidence.VENDOR, TRANSCRIPT, transcript.index(token.encode())),
        Secret(guess, "password", Confidence.DOUBTFUL, TRANSCRIPT, transcript.index(guess.encode())),
    ]
    assert token not in repr(session.secrets())


def test_a_private_key_is_one_secret(redactor, rng):
    key = fill("-----BEGIN {0}-----\n<b64>\n<b64>\n<b64>\n-----END {0}-----".format("PRIVATE KEY"), rng)
    session = redactor.session()
    applied(session, {TRANSCRIPT: record(key), "copy": key.encode()})
    assert [(secret.kind, secret.confidence) for secret in session.secrets()] == [("private-key", Confidence.VENDOR)]


def test_a_named_value_is_certain_and_placed_where_it_was_removed():
    session = Redactor(values=["walrus", "absent"]).session()
    applied(session, {"a": b"a walrus"})
    assert session.secrets() == [Secret("walrus", "value", Confidence.CERTAIN, "a", 2)]


def test_doubtful_findings_can_be_left_alone(redactor, rng):
    guess, certain = fill("<a20>", rng), fill("<a20>", rng)
    text = "the password for staging is {}\nthe password for production is {}\nDB_PASSWORD={}"
    result = applied(redactor.session(doubtful=False), {"a": text.format(guess, certain, certain).encode()})
    assert result["a"].decode() == text.format(guess, "[REDACTED:password]", "[REDACTED:password]")


@pytest.mark.parametrize("name", ["a.jsonl.superseded-1767000000000", "a.jsonl.record"])
def test_any_name_with_jsonl_in_it_holds_records(name):
    result = applied(Redactor(values=["user"]).session(), {name: record("user")})
    assert result[name] == record("[REDACTED:value]")


def test_one_redaction_learns_what_another_found(redactor, rng):
    token, first, second = fill("<a20>", rng), redactor.session(), redactor.session()
    applied(first, {"a": f"API_TOKEN={token}\nDB_PASSWORD=sunshine".encode()})
    second.learn(first.secrets())
    assert applied(second, {"b": f"{token} in the sunshine".encode()}) == {"b": b"[REDACTED:token] in the sunshine"}
