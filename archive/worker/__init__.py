"""The background process that the hook starts: `__main__` decides who works, and `jobs` does the work."""
