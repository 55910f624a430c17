"""Runs rules over raw bytes quickly, and maps what they find back to those bytes."""
