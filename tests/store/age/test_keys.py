import pickle
import shutil
import subprocess

import pyrage
import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.errors import UsageError
from archive.store.age import Identity, Passphrase, Recipient, bech32, encrypt

IDENTITY = Identity(bytes(range(32)))
PUBLIC, SECRET = str(IDENTITY.recipient), IDENTITY.secret
PASTES = [
    "{}".format,
    " {} \r\n".format,
    "'{}'".format,
    '"{}"'.format,
    "“{}”".format,
    "`{}`".format,
    "\ufeff{}\u00a0".format,
    str.upper,
    str.lower,
    str.title,
    lambda key: f"{key[:40]}\n  {key[40:]}",
]


@given(st.binary(min_size=32, max_size=32))
def test_keys_are_spelt_as_pyrage_spells_them(scalar):
    identity = Identity(scalar)
    theirs = pyrage.x25519.Identity.from_str(identity.secret)
    assert Identity.parse(str(theirs)) == identity
    assert Recipient.parse(str(theirs.to_public())) == identity.recipient
    assert str(identity.recipient) == str(theirs.to_public())


@pytest.mark.skipif(not shutil.which("age-keygen"), reason="needs the age program")
def test_all_that_age_keygen_prints_can_be_pasted():
    file = subprocess.run(["age-keygen"], capture_output=True, text=True, check=True).stdout
    _, comment, secret = file.splitlines()
    assert Identity.parse(file).secret == secret
    assert Recipient.parse(comment) == Recipient.parse(comment.lstrip("#")) == Identity.parse(file).recipient


@pytest.mark.parametrize("paste", PASTES)
def test_a_pasted_key_is_read_as_meant(paste):
    assert Recipient.parse(paste(PUBLIC)) == IDENTITY.recipient
    assert Identity.parse(paste(SECRET)) == IDENTITY


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (Recipient.parse, SECRET, "private key"),
        (Recipient.parse, f"# public key: {PUBLIC}\n{SECRET}", "private key"),
        (Identity.parse, PUBLIC, "public key"),
        (Recipient.parse, "ssh-ed25519 AAAA me@example.com", "SSH"),
        (Identity.parse, "-----BEGIN OPENSSH " + "PRIVATE KEY-----", "SSH"),
        (Recipient.parse, bech32.encode("age1yubikey", bytes(33)), "plugin"),
        (Recipient.parse, bech32.encode("age1pq", bytes(1216)), "post-quantum"),
        (Identity.parse, bech32.encode("age-plugin-se-", bytes(9)).upper(), "plugin"),
        (Identity.parse, bech32.encode("age-secret-key-pq-", bytes(32)).upper(), "post-quantum"),
        (Recipient.parse, bech32.encode("age", bytes(31)), "checksum"),
        (Identity.parse, SECRET + "Q", "checksum"),
        (Identity.parse, "", "not an age key"),
        (Recipient.parse, "~/key.txt", "not an age key"),
    ],
    ids=lambda _: "",
)
def test_a_wrong_kind_of_key_is_named_but_not_repeated(parse, text, cause):
    with pytest.raises(UsageError) as caught:
        parse(text)
    assert cause in caught.value.cause
    assert caught.value.remedy
    assert SECRET[20:30] not in str(caught.value).upper()


@pytest.mark.parametrize(("parse", "key"), [(Recipient.parse, PUBLIC), (Identity.parse, SECRET)], ids="ri")
def test_every_single_typo_is_caught(parse, key):
    for place in range(len(key) - 58, len(key)):
        for typed in {"", "q", "b", "1", "é"} - {key[place].lower()}:
            with pytest.raises(UsageError, match="checksum"):
                parse(key[:place] + typed + key[place + 1 :])


def test_a_public_key_that_would_hide_nothing_is_refused():
    with pytest.raises(UsageError, match="weak"):
        next(encrypt([b"text"], [Recipient(bytes(32))]))


def test_secrets_stay_out_of_their_repr():
    assert f"{IDENTITY} {IDENTITY!r} {Passphrase('hidden')!r}" == "Identity() Identity() Passphrase()"


def test_keys_are_values():
    assert len({IDENTITY, Identity.parse(SECRET), pickle.loads(pickle.dumps(IDENTITY))}) == 1
    assert len({Identity.generate().recipient, Identity.generate().recipient}) == 2
