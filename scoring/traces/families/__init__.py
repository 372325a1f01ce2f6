"""One module for each family of scores: its result type, and how it is counted."""
