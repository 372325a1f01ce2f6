"""Stored files, their local cache and their inventory."""
