"""The command line, which is only a client."""
