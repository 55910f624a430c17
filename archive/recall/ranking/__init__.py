"""Ranked search: finds the sessions that best match a few words or a question."""
