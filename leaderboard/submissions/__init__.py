"""Submissions, their runs, and who may see what of them."""
