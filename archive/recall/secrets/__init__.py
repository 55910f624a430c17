"""Which secrets have leaked, how, and where they still lie in plaintext."""
