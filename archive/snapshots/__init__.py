"""From files to a snapshot and back, and every change to the archive."""
