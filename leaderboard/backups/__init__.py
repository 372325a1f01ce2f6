"""A whole site in one file, whatever its database and its storage."""
