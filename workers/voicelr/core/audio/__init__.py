"""Reading, measuring and degrading recordings."""
