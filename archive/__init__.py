"""Keeps every Claude Code conversation: redacted, compressed, encrypted and ready to resume."""

__version__ = "1.0.0"
