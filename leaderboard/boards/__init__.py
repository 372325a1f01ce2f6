"""Standings: one row for each entry on each board."""
