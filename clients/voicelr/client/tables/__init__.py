"""Reading the tables that users bring: manifests, trial lists and measurements."""
