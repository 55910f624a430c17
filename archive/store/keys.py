"""This machine's key files.

An *identity* is age's word for a private key, and a *recipient* for a public key. The signing key makes the
MAC of a snapshot. The local key makes digests, and never leaves the machine.
"""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from blake3 import blake3

from archive.errors import ArchiveError, DamagedError, LockedError, UsageError, WrongKeyError
from archive.settings import PASSPHRASE_VARIABLE
from archive.store import age
from archive.store.seal import KEY_SIZE
from archive.system.dirs import pretty
from archive.system.durable import write_file
from archive.system.lock import lock

_CONNECT = "`archive install --identity FILE`."
RECOVER = f"Restore it from your backup with {_CONNECT}"
_ATTEMPTS = 3  # at typing a passphrase

Opened = TypeVar("Opened")
Ask = Callable[[str], str]  # shows a question and returns what was typed


class NoKeyError(ArchiveError):
    """There is no private key on this machine."""


def with_passphrase(what: str, ask: Ask | None, attempt: Callable[[age.Passphrase], Opened]) -> Opened:
    """`attempt` raises WrongKeyError if the passphrase does not fit. A person then gets to type it again."""
    if text := os.environ.get(PASSPHRASE_VARIABLE):
        return attempt(age.Passphrase(text))
    if not ask:
        raise LockedError(f"A passphrase protects {what}.", f"Run this in a terminal, or set {PASSPHRASE_VARIABLE}.")
    question = f"Passphrase of {what}"
    for _ in range(_ATTEMPTS - 1):
        with suppress(WrongKeyError):
            return attempt(age.Passphrase(ask(question)))
        question = "Wrong passphrase. Try again"
    return attempt(age.Passphrase(ask(question)))


def _key_lines(data: bytes) -> list[str]:
    lines = (line.partition("#")[0].strip() for line in data.decode("utf-8-sig", "replace").splitlines())
    return list(filter(None, lines))


def is_encrypted(data: bytes) -> bool:
    return data.lstrip().startswith((b"-----BEGIN AGE", b"age-encryption.org/"))


def parse_identities(data: bytes, source: str, ask: Ask | None) -> tuple[list[age.Identity], age.Passphrase | None]:
    """The identities in an identity file or a key sheet, and the passphrase that it took to read them."""
    passphrase = None
    try:
        if is_encrypted(data):
            passphrase, data = with_passphrase(
                source, ask, lambda typed: (typed, b"".join(age.decrypt(io.BytesIO(data), [typed])))
            )
        lines = _key_lines(data)
        # A key that was printed or pasted may be folded. With none found, the likeliest line tells what is wrong.
        secrets = re.findall("AGE-SECRET-KEY-1[0-9A-Z]{58}", "".join("".join(lines).upper().split()))
        likeliest = max(lines, key=lambda line: "AGE" in line.upper(), default="")
        return [age.Identity.parse(each) for each in secrets or [likeliest]], passphrase
    except WrongKeyError:
        raise WrongKeyError(
            f"That passphrase does not open {source}.", f"Try again, or use the key sheet: {_CONNECT}"
        ) from None
    except (UsageError, DamagedError) as error:
        raise WrongKeyError(f"There is no usable key in {source}. {error.cause}", RECOVER) from None


def signing_key_of(identity: age.Identity) -> bytes:
    return blake3(identity.secret.encode(), derive_key_context="claude-code-archive meta.json MAC").digest()


class Keys:
    def __init__(self, folder: Path, command: str, ask: Ask | None, *, unattended: bool) -> None:
        """An `unattended` run never starts `command`: a password manager may open a window."""
        self.identity_file = folder / "identity.txt"
        self.recipients_file = folder / "recipients.txt"
        self._backup_note = folder / "backed-up"
        self._local_file = folder / "local.key"
        self._signing_file = folder / "signing.key"
        self._command, self._ask, self._unattended = command, ask, unattended

    @cached_property
    def identities(self) -> list[age.Identity]:
        if self._command:
            return parse_identities(self._run_command(), "the output of identity_command", self._ask)[0]
        try:
            data = self.identity_file.read_bytes()
        except FileNotFoundError:
            raise NoKeyError(f"The private key is gone: there is no {pretty(self.identity_file)}.", RECOVER) from None
        return parse_identities(data, pretty(self.identity_file), self._ask)[0]

    @contextmanager
    def without_asking(self) -> Iterator[None]:
        """Inside, a locked key raises LockedError and nothing waits for a person."""
        before, (self._ask, self._unattended) = (self._ask, self._unattended), (None, True)
        try:
            yield
        finally:
            self._ask, self._unattended = before

    @property
    def is_protected(self) -> bool:
        return self.identity_file.exists() and is_encrypted(self.identity_file.read_bytes())

    @property
    def is_locked(self) -> bool:
        """Whether the user would have to be asked for the private key."""
        if "identities" in vars(self):
            return False
        return bool(self._command) or (self.is_protected and not os.environ.get(PASSPHRASE_VARIABLE))

    @property
    def is_backed_up(self) -> bool:
        """A password manager counts as a backup."""
        return bool(self._command) or self._backup_note.exists()

    def note_backup(self, made: bool) -> None:
        if made:
            write_file(self._backup_note, b"")
        else:
            self._backup_note.unlink(missing_ok=True)

    def save_identities(self, identities: Sequence[age.Identity], passphrase: age.Passphrase | None = None) -> None:
        data = "".join(f"# public key: {each.recipient}\n{each.secret}\n" for each in identities).encode()
        if passphrase:
            data = age.armor(b"".join(age.encrypt([data], [passphrase])))
        write_file(self.identity_file.resolve(), data)
        self.identities = list(identities)
        self.save_signing_key(identities[0])

    def saved_signing_key(self) -> bytes | None:
        key = self._signing_file.read_bytes() if self._signing_file.exists() else b""
        return key if len(key) == KEY_SIZE else None

    def save_signing_key(self, identity: age.Identity) -> None:
        if self.saved_signing_key() != (key := signing_key_of(identity)):
            write_file(self._signing_file, key)

    @cached_property
    def recipients(self) -> list[age.Recipient]:
        """This machine's own comes first."""
        try:
            lines = _key_lines(self.recipients_file.read_bytes())
            return [age.Recipient.parse(line) for line in lines] or [self.identities[0].recipient]
        except FileNotFoundError:
            return [self.identities[0].recipient]
        except UsageError as error:
            cause = f"A line of {pretty(self.recipients_file)} is invalid. {error.cause}"
            raise ArchiveError(cause, "Correct it, or delete the file and run `archive install`.") from None

    def save_recipients(self, recipients: Sequence[age.Recipient]) -> None:
        write_file(self.recipients_file.resolve(), "".join(f"{each}\n" for each in recipients).encode())
        self.recipients = list(recipients)

    @cached_property
    def local(self) -> bytes:
        """Random, and created again if it is lost."""
        with lock(self._local_file.with_suffix(".lock")):
            if not self._local_file.exists() or self._local_file.stat().st_size != KEY_SIZE:
                write_file(self._local_file, os.urandom(KEY_SIZE))
            return self._local_file.read_bytes()

    def hasher(self) -> blake3:
        """Keyed, because a plain hash of unredacted bytes would let a short password in them be guessed."""
        return blake3(key=self.local)

    def digest(self, text: str) -> bytes:
        return blake3(text.encode(errors="surrogatepass"), key=self.local).digest(16)

    def _run_command(self) -> bytes:
        import subprocess

        if self._unattended:
            raise LockedError("The private key comes from identity_command.", "Run this in a terminal.")
        done = subprocess.run(self._command, shell=True, stdout=subprocess.PIPE, check=False)
        if done.returncode:
            cause = f"identity_command failed with status {done.returncode}."
            raise ArchiveError(cause, "Unlock the password manager, or correct the command in config.toml.")
        return done.stdout
