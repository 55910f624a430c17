"""Failures that we expect, each with its cause and the way out."""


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
    """No identity or passphrase at hand opens the file."""
