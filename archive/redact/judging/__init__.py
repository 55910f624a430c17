"""Whether a value that a rule found is a secret or ordinary text."""
