"""Tells whether bytes were redacted by this very engine, without loading it."""

from pathlib import Path

from blake3 import blake3


def builtin_rules() -> bytes:
    """A digest that changes whenever the engine's behaviour may."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return blake3(b"\0".join(source.read_bytes() for source in sources)).digest(16)
