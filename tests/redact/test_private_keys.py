import json
from base64 import b64encode
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from redact.samples import ENCODINGS, TRANSCRIPT, WRAPPINGS, fill, record, redacted

RSA = rsa.generate_private_key(65537, 2048)
EDWARDS = ed25519.Ed25519PrivateKey.from_private_bytes(Random(1).randbytes(32))
CURVE = ec.derive_private_key(Random(2).getrandbits(250), ec.SECP256R1())


def pem(key, layout, encryption=None):
    return key.private_bytes(Encoding.PEM, layout, encryption or NoEncryption()).decode()


def armoured(label, body):
    return f"{'-' * 5}BEGIN {label}{'-' * 5}\n{fill(body, Random(3))}\n{'-' * 5}END {label}{'-' * 5}\n"


KEYS = {
    "PKCS 1": pem(RSA, PrivateFormat.TraditionalOpenSSL),
    "PKCS 8": pem(RSA, PrivateFormat.PKCS8),
    "encrypted": pem(RSA, PrivateFormat.TraditionalOpenSSL, BestAvailableEncryption(b"x")),
    "SEC 1": pem(CURVE, PrivateFormat.TraditionalOpenSSL),
    "Ed25519": pem(EDWARDS, PrivateFormat.PKCS8),
    "OpenSSH": pem(EDWARDS, PrivateFormat.OpenSSH),
    "PGP": armoured("PGP PRIVATE KEY BLOCK", "Comment: Jo\n\n<b64>\n<b64>\n<b64>\n<b14>==\n=<b4>"),
    "PuTTY": fill("Private-Lines: 2\n<b64>\n<b43>=\n", Random(4)),
}
SHAPES = {
    "whole": lambda key: key,
    "cut short": lambda key: "\n".join(key.split("\n")[:6]),
    "in JSON": lambda key: json.dumps({"type": "service_account", "private_key": key}, indent=2),
    "on one line": lambda key: key.replace("\n", " "),
    "indented": lambda key: "tls: |\n    " + key.replace("\n", "\n    "),
    "joined in code": lambda key: " +\n".join(f'    "{line}\\n"' for line in key.splitlines()),
    "with CRLF": lambda key: key.replace("\n", "\r\n"),
}


def left(key, data):
    body = [line for line in key.split("\n") if len(line) >= 12 and " " not in line]
    return [line for line in body if line[1:13].encode() in data or line[-12:].encode() in data]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KEYS)
def test_no_line_of_a_key_is_left(redactor, kind, shape):
    for wrapping, wrap in WRAPPINGS.items():
        name, data = wrap(SHAPES[shape](KEYS[kind]))
        result = redacted(redactor, {name: data})
        assert left(KEYS[kind], result[name]) == [], wrapping
        assert redacted(redactor, result) == result, wrapping


@pytest.mark.parametrize("lines", [slice(1, 8), slice(-6, None)], ids=["no armour", "only its end"])
def test_a_part_of_a_key_goes(redactor, lines):
    data = record("\n".join(KEYS["PKCS 8"].split("\n")[lines]))
    assert left(KEYS["PKCS 8"], redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT]) == []


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoded_key_goes(redactor, encoding):
    result = redacted(redactor, {TRANSCRIPT: record("blob: " + ENCODINGS[encoding](KEYS["PKCS 1"]))})[TRANSCRIPT]
    assert len(result.replace(b"[REDACTED:private-key]", b"")) < 450


def test_a_key_counts_once_and_what_follows_it_stays(redactor):
    public = RSA.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    rest = public + b"commit " + b64encode(Random(5).randbytes(30))
    data, session = KEYS["PKCS 8"].encode() + rest, redactor.session()
    session.scan("a", [data])
    assert b"".join(session.apply("a", [data])).endswith(rest)
    assert session.counts() == {"private-key": 1}
