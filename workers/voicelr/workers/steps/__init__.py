"""Pure functions from keys to a key."""
