"""Takes secrets out of a session's files: bytes in, the same bytes with markers out."""
