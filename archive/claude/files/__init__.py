"""Which files in Claude Code's folder belong to a session, and how to read them safely."""
