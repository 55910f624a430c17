"""Claude Code's settings: our hooks, and the policies that can stop them."""
