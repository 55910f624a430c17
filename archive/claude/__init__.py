"""All that we know of Claude Code: its folders, its settings file and its records."""
