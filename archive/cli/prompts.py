"""Questions for the user: confirmations and passphrases."""

import os
import sys

import click

from archive.cli.output import say
from archive.errors import UsageError
from archive.settings import PASSPHRASE_VARIABLE
from archive.store import age


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask_secret(question: str) -> str:
    """getpass turns echo off before it shows the question, so a quick answer is neither shown nor lost."""
    from getpass import getpass

    try:
        while not (answer := getpass(f"{question}: ", sys.stderr)):
            say("Type the passphrase, or press Ctrl-C to cancel.")
    except UnicodeDecodeError:
        say()
        raise UsageError("What you typed is not valid text.", "Set the terminal to UTF-8, and try again.") from None
    return answer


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
