"""Sequential programs that map steps through an executor."""
