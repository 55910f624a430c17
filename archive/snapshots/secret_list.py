"""The list of a snapshot's removed secrets. It tells them apart, but gives no way to recover or guess one."""

from binascii import a2b_base64
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec
from blake3 import blake3
from msgspec.structs import replace

from archive.claude.files import layout
from archive.errors import DamagedError
from archive.redact.secrets import MOST_REMOVALS, Confidence, Secret
from archive.snapshots.redacting import Redacted
from archive.store.capture_record import Plaintext
from archive.store.keys import Keys
from archive.store.meta import RemovedSecret
from archive.store.seal import Seal

MOST_LISTED = 10_000  # for one snapshot, so that meta.json stays quick to read
HINT_LENGTH, SHORTEST_WITH_HINT = 4, 20
MOST_WORDS = 0.5  # the share of a token's characters that may happen to form words

_TOKEN_KINDS = frozenset({"api-key", "cookie", "secret", "token"})  # of the kinds that name no vendor
_SEAL_LABEL = "secret list"


def fingerprint(keys: Keys, value: str) -> str:
    from archive.redact.occurrences import decoded  # slow to import, but loaded once a secret is found

    return keys.digest(f"secret {decoded(value).decode(errors='surrogateescape')}").hex()


def machine_of(keys: Keys) -> str:
    """Identifies the local key, because only fingerprints that were made with the same one can be compared."""
    return keys.digest("fingerprints").hex()[:8]


def hint(secret: Secret) -> str:
    """The end of a long token, by which vendors list their keys. Nothing of what a person may have chosen."""
    value, kind = secret.value, secret.kind
    if len(value) < SHORTEST_WITH_HINT or not value.isprintable() or "password" in kind or "private-key" in kind:
        return ""
    is_token = secret.confidence is Confidence.VENDOR or (kind in _TOKEN_KINDS and _is_generated(value))
    return value[-HINT_LENGTH:] if is_token else ""


def _is_generated(value: str) -> bool:
    """Whether it is neither a passphrase nor a password in base64."""
    from archive.redact.judging.randomness import wordiness

    with suppress(ValueError):
        if a2b_base64(value.replace("-", "+").replace("_", "/") + "==").decode():
            return False
    return value.isascii() and " " not in value and wordiness(value) < MOST_WORDS


def found_now(keys: Keys, redacted: Redacted) -> list[RemovedSecret]:
    """The secrets that the files held in plaintext."""
    lines: dict[Secret, dict[str, list[int]]] = {}
    for path, file in redacted.files.items():
        for secret, numbers in file.removed.items():
            lines.setdefault(secret, {})[layout.file_key(path)] = numbers
    machine = machine_of(keys)
    return [
        RemovedSecret(each.kind, int(each.confidence), fingerprint(keys, each.value), machine, hint(each), places)
        for each, places in lines.items()
    ]


def plaintext_of(keys: Keys, redacted: Redacted, rules: str) -> Plaintext:
    files = {
        keys.digest(layout.file_key(path)): [
            bytes.fromhex(fingerprint(keys, each.value))
            for each in file.removed
            if each.confidence is Confidence.VENDOR
        ]
        for path, file in redacted.files.items()
        if file.removed
    }
    return Plaintext(rules, files)


def still_hidden(redacted: Redacted, earlier: Iterable[RemovedSecret]) -> list[RemovedSecret]:
    """The entries of earlier lists that explain the markers which the files already had."""
    kinds = {kind for file in redacted.files.values() for kind in file.earlier_kinds}
    return [each for each in earlier if each.kind in kinds]


def list_secrets(keys: Keys, redacted: Redacted, earlier: Iterable[RemovedSecret]) -> list[RemovedSecret]:
    """Accounts for every marker in the files. The most certain secrets come first."""
    inherited = still_hidden(redacted, earlier)
    unknown = {kind for file in redacted.files.values() for kind in file.earlier_kinds} - {e.kind for e in inherited}
    listed = combine([*found_now(keys, redacted), *inherited, *map(RemovedSecret, sorted(unknown))])
    listed.sort(key=lambda each: -each.confidence)
    return combine([*listed[:MOST_LISTED], *(RemovedSecret(each.kind) for each in listed[MOST_LISTED:])])


def identity(secret: RemovedSecret) -> str:
    return secret.fingerprint or secret.kind


def combine(secrets: Iterable[RemovedSecret]) -> list[RemovedSecret]:
    """One entry for each secret, with the lines of all its entries."""
    combined: dict[str, RemovedSecret] = {}
    for secret in secrets:
        if (first := combined.setdefault(identity(secret), secret)) != secret:
            lines = {
                path: sorted({*first.lines.get(path, ()), *secret.lines.get(path, ())})[:MOST_REMOVALS]
                for path in first.lines | secret.lines
            }
            combined[identity(secret)] = replace(max(first, secret, key=lambda each: each.confidence), lines=lines)
    return list(combined.values())


def seal_list(keys: Keys, secrets: Sequence[RemovedSecret]) -> bytes:
    """For the manifest, where capture can read it while the private key is locked."""
    return _seal(keys).close(msgspec.msgpack.encode(secrets), _SEAL_LABEL) if secrets else b""


def open_list(keys: Keys, sealed: bytes) -> list[RemovedSecret]:
    if not sealed:
        return []
    try:
        return msgspec.msgpack.decode(_seal(keys).open(sealed, _SEAL_LABEL), type=list[RemovedSecret])
    except DamagedError:  # the local key was replaced
        return []


def _seal(keys: Keys) -> Seal:
    return Seal(blake3(keys.local, derive_key_context="claude-code-archive secret lists").digest())
