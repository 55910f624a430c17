"""Finding things again: the index, selectors, search and statistics."""
