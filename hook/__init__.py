"""What Claude Code runs. It is started as a script: see `__main__`."""
