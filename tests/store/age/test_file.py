"""What the format's specification demands of a reader. Each bad header has a right MAC unless said."""

import base64
import hmac
import io
import re

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from hypothesis import given
from hypothesis import strategies as st

from archive.errors import DamagedError, UsageError, WrongKeyError
from archive.store.age import (
    Identity,
    Passphrase,
    armor,
    decrypt,
    encrypt,
    header,
    needs_passphrase,
    passphrase,
)

PIECE = 64 << 10
IDENTITY, WORDS, FILE_KEY = Identity(bytes(range(32))), Passphrase("open sesame"), bytes(range(16))
V1 = b"age-encryption.org/v1\n"


def b64(data):
    return base64.b64encode(data).rstrip(b"=")


def loose(text):
    """The same value, with one of the unused bits of its last character set."""
    return text[:-1] + bytes([text[-1] + 1])


def stanza(*arguments, body):
    return b"-> %b\n%b\n" % (b" ".join(arguments), body)


def file_of(stanzas, pieces=((b"plain", True),), version=V1, end=b" %b\n"):
    head = version + stanzas + b"---"
    mac = hmac.digest(header.derive_key(FILE_KEY, b"", b"header"), head, "sha256")
    cipher = ChaCha20Poly1305(header.derive_key(FILE_KEY, bytes(16), b"payload"))
    sealed = [cipher.encrypt(n.to_bytes(11) + bytes([last]), text, None) for n, (text, last) in enumerate(pieces)]
    return b"".join([head, end % b64(mac), bytes(16), *sealed])


def opened(file, identities=(IDENTITY, WORDS)):
    return b"".join(decrypt(io.BytesIO(file), identities))


with pytest.MonkeyPatch.context() as patch:
    patch.setattr(passphrase, "WORK_FACTOR", 2)
    _, (SALT, _), SCRYPT_SEALED = WORDS.wrap(FILE_KEY)
_, (SHARE,), SEALED = IDENTITY.recipient.wrap(FILE_KEY)
BODY, SCRYPT_BODY = b64(SEALED), b64(SCRYPT_SEALED)
X25519, SCRYPT = stanza(b"X25519", SHARE, body=BODY), stanza(b"scrypt", SALT, b"2", body=SCRYPT_BODY)
GOOD = file_of(X25519)
FULL = bytes(PIECE)
LOW_ORDER = bytes.fromhex("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800")

BAD_STANZAS = {
    "none": b"",
    "no argument": b"->\n\n" + X25519,
    "empty argument": b"-> a  b\n\n" + X25519,
    "trailing space": b"-> a \n\n" + X25519,
    "tab": b"-> a\tb\n\n" + X25519,
    "not ASCII": "-> é\n\n".encode() + X25519,
    "CRLF": X25519.replace(b"\n", b"\r\n"),
    "no body": X25519 + b"-> a\n",
    "no short last row": X25519 + stanza(b"a", body=b"A" * 64),
    "long row": X25519 + stanza(b"a", body=b"A" * 68),
    "two short rows": X25519 + stanza(b"a", body=b"AAAA\nAAAA"),
    "padded body": X25519 + stanza(b"a", body=b"AA=="),
    "loose body": stanza(b"X25519", SHARE, body=loose(BODY)),
    "lone character": X25519 + stanza(b"a", body=b"A"),
    "URL alphabet": X25519 + stanza(b"a", body=b"AA-_"),
    "no share": stanza(b"X25519", body=BODY),
    "extra argument": stanza(b"X25519", SHARE, b"a", body=BODY),
    "loose share": stanza(b"X25519", loose(SHARE), body=BODY),
    "padded share": stanza(b"X25519", SHARE + b"=", body=BODY),
    "short share": stanza(b"X25519", b64(bytes(range(31))), body=BODY),
    "long share": stanza(b"X25519", b64(bytes(range(33))), body=BODY),
    "zero share": stanza(b"X25519", b64(bytes(32)), body=BODY),
    "share of low order": stanza(b"X25519", b64(LOW_ORDER), body=BODY),
    "short file key": stanza(b"X25519", SHARE, body=b64(bytes(31))),
    "long file key": stanza(b"X25519", SHARE, body=b64(bytes(33))),
    "scrypt and a key": X25519 + SCRYPT,
    "scrypt twice": SCRYPT + SCRYPT,
    "scrypt and an unknown kind": SCRYPT + b"-> a\n\n",
    "no work factor": stanza(b"scrypt", SALT, body=SCRYPT_BODY),
    "extra scrypt argument": stanza(b"scrypt", SALT, b"2", b"2", body=SCRYPT_BODY),
    "loose salt": stanza(b"scrypt", loose(SALT), b"2", body=SCRYPT_BODY),
    "short salt": stanza(b"scrypt", b64(bytes(15)), b"2", body=SCRYPT_BODY),
    "long scrypt body": stanza(b"scrypt", SALT, b"2", body=b64(bytes(33))),
    **{
        f"work factor {factor[:9]}": stanza(b"scrypt", SALT, factor.encode(), body=SCRYPT_BODY)
        for factor in ("0", "02", "+2", "-2", "0x2", "2.0", "1_0", "23", "64", "9" * 5000)
    },
    "endless": X25519 + stanza(b"a" * 999, body=b"") * 1100,
}
ARMORED = armor(GOOD)
BEGIN, *ROWS, END = ARMORED.splitlines(keepends=True)
BAD_FILES = {
    **{name: file_of(stanzas) for name, stanzas in BAD_STANZAS.items()},
    "another version": file_of(X25519, version=b"age-encryption.org/v2\n"),
    "space before the version": b"\n" + GOOD,
    "stanza added after the MAC was made": GOOD.replace(V1, V1 + b"-> a\n\n"),
    **{f"MAC line {end}": file_of(X25519, end=end) for end in (b"%b\n", b"  %b\n", b" %b \n", b" %b=\n")},
    "short MAC": file_of(X25519, end=b" %.40b\n"),
    "loose MAC": re.sub(rb"--- .{43}", lambda line: loose(line[0]), GOOD),
    "no piece": file_of(X25519, []),
    "no last piece": file_of(X25519, [(FULL, False)]),
    "short piece that is not the last": file_of(X25519, [(b"a", False), (b"b", True)]),
    "empty last piece": file_of(X25519, [(FULL, False), (b"", True)]),
    "two last pieces": file_of(X25519, [(FULL, True), (b"a", True)]),
    "byte after a short piece": GOOD + b"\n",
    "byte after a full piece": file_of(X25519, [(FULL, True)]) + b"\n",
    "text before the armor": b"a\n" + ARMORED,
    "text after the armor": ARMORED + b"\na",
    "armor twice": ARMORED + ARMORED,
    "armor within armor": armor(ARMORED),
    "armor without its end": ARMORED.removesuffix(END),
    "armor in lower case": ARMORED.replace(BEGIN, BEGIN.lower()),
    "armor with an empty row": ARMORED.replace(END, b"\n" + END),
    "armor with a header": ARMORED.replace(BEGIN, BEGIN + b"Comment: a\n\n"),
    "armor with a space after a row": ARMORED.replace(ROWS[0], ROWS[0][:-1] + b" \n"),
    "armor with a short row": ARMORED.replace(ROWS[0], ROWS[0][:32] + b"\n" + ROWS[0][32:]),
    "armor with long rows": BEGIN + base64.encodebytes(GOOD) + END,
    "armor without padding": ARMORED.replace(b"=", b""),
    "loose armor": re.sub(rb"\w(?==)", lambda last: loose(last[0]), ARMORED),
}


@pytest.mark.parametrize(
    "file",
    [
        GOOD,
        file_of(SCRYPT),
        file_of(b"-> a !~\n\n" + stanza(b"x25519", body=b"A" * 64 + b"\n") + X25519),
        ARMORED,
        b" \r\n\n" + ARMORED.replace(b"\n", b"\r\n") + b"\t\n",
        ARMORED.rstrip(),
    ],
    ids=["key", "passphrase", "unknown stanzas", "armor", "armor in white space", "no final newline"],
)
def test_a_well_formed_file_opens(file):
    assert opened(file) == b"plain"


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_malformed_file_is_refused(name):
    with pytest.raises(DamagedError):
        opened(BAD_FILES[name])


def test_a_file_cut_anywhere_is_refused():
    for file in (GOOD, ARMORED.rstrip()):
        for size in range(len(file)):
            with pytest.raises(DamagedError):
                opened(file[:size])


def test_no_bit_can_be_changed():
    for bit in range(8 * len(GOOD)):
        with pytest.raises((DamagedError, WrongKeyError)):
            opened((int.from_bytes(GOOD) ^ 1 << bit).to_bytes(len(GOOD)))


def test_only_authentic_pieces_come_before_the_error():
    file = bytearray(file_of(X25519, [(FULL, False), (FULL, False), (b"a", True)]))
    file[-100] ^= 1
    pieces = decrypt(io.BytesIO(file), [IDENTITY])
    assert next(pieces) == FULL
    with pytest.raises(DamagedError):
        next(pieces)


@pytest.mark.parametrize("stanzas", [X25519, SCRYPT], ids=["key", "passphrase"])
@pytest.mark.parametrize("identities", [[], [Identity.generate()], [Passphrase("guess"), Passphrase("")]])
def test_a_wrong_key_is_told_from_damage(stanzas, identities):
    with pytest.raises(WrongKeyError):
        opened(file_of(stanzas), identities)


FRAGMENTS = st.sampled_from([b"-> ", b"---", b" ", b"\n", b"\r", b"=", b"A" * 64, X25519, SCRYPT, V1, BEGIN])


@given(
    st.sampled_from([GOOD, file_of(SCRYPT)]),
    st.integers(0, GOOD.index(b"--- ") + 48),
    st.integers(0, 60),
    st.lists(FRAGMENTS | st.binary(max_size=3), max_size=6).map(b"".join),
)
def test_a_header_spliced_at_random_never_opens_or_crashes(file, start, length, splice):
    changed = file[:start] + splice + file[start + length :]
    if changed != file:
        with pytest.raises((DamagedError, WrongKeyError)):
            opened(changed)


ARGUMENT = st.text(st.characters(min_codepoint=ord("!"), max_codepoint=ord("~")), min_size=1, max_size=9).map(
    str.encode
)
STANZA = st.tuples(ARGUMENT, st.lists(ARGUMENT, max_size=3).map(tuple), st.binary(max_size=150))


@given(st.lists(STANZA, min_size=1, max_size=3))
def test_any_stanzas_are_read_as_written(stanzas):
    found = header.read(io.BytesIO(header.write(stanzas, FILE_KEY).removeprefix(V1)))
    assert found.stanzas == stanzas
    found.check(FILE_KEY)


@given(st.lists(st.sampled_from([0, 1, 999, PIECE - 1, PIECE, PIECE + 1, 2 * PIECE]), max_size=5))
def test_where_the_chunks_are_cut_makes_no_difference(sizes):
    chunks = [bytes([number]) * size for number, size in enumerate(sizes)]
    assert opened(b"".join(encrypt(chunks, [IDENTITY.recipient]))) == b"".join(chunks)


def test_no_share_or_salt_is_used_twice():
    one, other = (b"".join(encrypt([], [IDENTITY.recipient])) for _ in range(2))
    assert one.split(b"\n")[1] != other.split(b"\n")[1]
    assert one[-32:-16] != other[-32:-16]
    keys = {IDENTITY.unwrap(header.read(io.BytesIO(file[len(V1) :])).stanzas) for file in (one, other)}
    assert len(keys) == 2


@pytest.mark.parametrize("recipients", [[], [WORDS, WORDS], [IDENTITY.recipient, WORDS]])
def test_a_file_that_no_reader_would_open_is_not_written(recipients):
    with pytest.raises(ValueError, match="one passphrase alone"):
        next(encrypt([b"plain"], recipients))


def test_an_empty_passphrase_is_refused():
    with pytest.raises(UsageError, match="empty"):
        next(encrypt([b"plain"], [Passphrase("")]))


@pytest.mark.parametrize("spell", [bytes, armor])
@pytest.mark.parametrize(("stanzas", "needed"), [(X25519, False), (SCRYPT, True)], ids=["key", "passphrase"])
def test_asking_whether_a_passphrase_is_needed_leaves_the_file_readable(spell, stanzas, needed):
    source = io.BytesIO(b"skipped" + spell(file_of(stanzas)))
    source.seek(7)
    assert needs_passphrase(source) is needed
    assert list(decrypt(source, [IDENTITY, WORDS])) == [b"plain"]
