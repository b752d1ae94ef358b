"""What developers run. None of it is shipped."""
