"""Reads atlases and submissions, judges cases and ranks the results. Needs no server and no database."""
