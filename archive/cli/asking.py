"""Questions for the user: confirmations and passphrases."""

import os
import sys

import click

from archive.cli.output import say
from archive.errors import UsageError
from archive.settings import PASSPHRASE_VARIABLE
from archive.store import age

SHORTEST_SECRET, LONGEST_SECRET = 4, 64 << 10


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask_secret(question: str, what: str = "the passphrase") -> str:
    """getpass turns echo off before it shows the question, so a quick answer is neither shown nor lost."""
    from getpass import getpass

    try:
        while not (answer := getpass(f"{question}: ", sys.stderr)):
            say(f"Type {what}, or press Ctrl-C to cancel.")
    except UnicodeDecodeError:
        say()
        raise UsageError("What you typed is not valid text.", "Set the terminal to UTF-8, and try again.") from None
    return answer


def read_secret(option: str) -> str:
    """The secret for `--value -`, from stdin or from a question on the terminal."""
    if option != "-":
        raise UsageError(
            "A secret on the command line stays in the shell's history.", "Use `--value -`, and give it on stdin."
        )
    if is_interactive():
        secret = ask_secret("The secret", "the secret").strip()
    else:
        data = sys.stdin.buffer.read(LONGEST_SECRET + 1) if sys.stdin else b""
        secret = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
    if not SHORTEST_SECRET <= len(secret) < LONGEST_SECRET or "\ufffd" in secret:
        cause = f"The value must be UTF-8 text of {SHORTEST_SECRET} to {LONGEST_SECRET:,} characters."
        raise UsageError(cause, "Give the whole secret on stdin.")
    return secret


def new_passphrase(what: str, otherwise: str = "") -> age.Passphrase:
    if text := os.environ.get(PASSPHRASE_VARIABLE):
        return age.Passphrase(text)
    if not is_interactive():
        raise UsageError(f"There is no terminal to ask for {what}.", f"Set {PASSPHRASE_VARIABLE}{otherwise}.")
    while (typed := ask_secret(f"Choose {what}")) != ask_secret("Repeat for confirmation"):
        say("The two passphrases do not match. Try again.")
    return age.Passphrase(typed)


def confirmed(question: str, yes: bool) -> bool:
    if yes or (is_interactive() and click.confirm(question, err=True)):
        return True
    say("Nothing was changed." + ("" if is_interactive() else " Add --yes to confirm."))
    return False
