"""The `minrank` command."""

is_own_process = False
"""Whether this process was started as the command, and is not a larger program that calls it."""
