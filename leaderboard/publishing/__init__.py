"""A board as a folder of static files: from a live site, or from a `board.toml`."""
