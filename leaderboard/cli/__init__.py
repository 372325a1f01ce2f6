"""The `minrank` command."""
