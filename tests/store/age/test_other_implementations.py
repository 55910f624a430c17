"""Our files open elsewhere, and theirs open here."""

import hashlib
import io
import random
import shutil
import subprocess
import zlib

import pyrage
import pytest

from archive.store.age import Identity, Passphrase, armor, decrypt, encrypt, needs_passphrase

PIECE = 64 << 10
SIZES = [0, 1, 24, PIECE - 1, PIECE, PIECE + 1, 2 * PIECE, 3 * PIECE + 7]


def opened(file, *identities):
    return b"".join(decrypt(io.BytesIO(file), identities))


def age(*arguments, data):
    if not shutil.which("age"):
        pytest.skip("needs the age program")
    return subprocess.run(["age", *arguments], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("armored", [False, True])
def test_both_ways_with_the_age_program(tmp_path, size, armored):
    data, identity, other = random.Random(size).randbytes(size), Identity.generate(), Identity.generate()
    (tmp_path / "key").write_text(identity.secret)
    ours = b"".join(encrypt([data], [other.recipient, identity.recipient]))
    assert age("-d", "-i", tmp_path / "key", data=armor(ours) if armored else ours) == data
    theirs = age(*["-a"] * armored, "-r", str(other.recipient), "-r", str(identity.recipient), data=data)
    assert opened(theirs, Identity.generate(), identity) == data


@pytest.mark.parametrize("size", SIZES)
def test_both_ways_with_pyrage(size):
    data, identity = random.Random(size).randbytes(size), Identity.generate()
    theirs = pyrage.x25519.Identity.from_str(identity.secret)
    assert pyrage.decrypt(b"".join(encrypt([data], [identity.recipient])), [theirs]) == data
    assert opened(pyrage.encrypt(data, [theirs.to_public()]), identity) == data


def test_pyrage_opens_a_file_with_our_passphrase():
    words = "crème brûlée for two"
    ours = b"".join(encrypt([b"text"], [Passphrase(words)]))
    assert ours.split(b"\n")[1].endswith(b" 17")
    assert pyrage.passphrase.decrypt(ours, words) == b"text"


def test_the_vectors_of_the_test_kit_open(shared):
    paths = list((shared / "age-vectors").iterdir())
    assert paths
    for path in paths:
        head, _, file = path.read_bytes().partition(b"\n\n")
        fields = [line.split(": ", 1) for line in head.decode().splitlines()]
        kinds = {"identity": Identity.parse, "passphrase": Passphrase}
        identities = [kinds[name](value) for name, value in fields if name in kinds]
        file = zlib.decompress(file) if "compressed" in dict(fields) else file
        assert hashlib.sha256(opened(file, *identities)).hexdigest() == dict(fields)["payload"], path.name
        assert needs_passphrase(io.BytesIO(file)) == ("scrypt" in path.name)
