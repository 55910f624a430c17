"""Setting up a machine and checking it: install, keys and status."""
