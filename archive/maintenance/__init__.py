"""Looking after the archive: prune, forget, repair, redact again and mirror."""
