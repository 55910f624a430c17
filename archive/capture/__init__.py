"""Find what changed in Claude Code's folder, and store it."""
