"""Read a transcript: from records to the turns that a person saw."""
