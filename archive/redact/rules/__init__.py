"""Where secrets are found: by their shape, their name or their place."""
