"""Failures that we expect, each with its cause and what to do about it."""


class ArchiveError(Exception):
    """`cause` says what is wrong and `remedy` what to do about it, each in whole sentences."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class UsageError(ArchiveError):
    """What was typed cannot be understood."""


class DamagedError(ArchiveError):
    """Stored bytes are not what was written, or not in our format."""


class WrongKeyError(ArchiveError):
    """No available private key or passphrase opens the file."""


class LockedError(ArchiveError):
    """The private key needs a passphrase, and nobody is there to give it."""


def explain(error: BaseException) -> str:
    """A failure in words that are safe to store: a foreign exception's own text may quote a transcript."""
    if isinstance(error, ArchiveError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or type(error).__name__}."
    return f"Unexpected {type(error).__name__}; the log has the details."
