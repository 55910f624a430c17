"""Keeps every Claude Code conversation: redacted, compressed, encrypted and ready to resume."""

__version__ = "2.0.0"
