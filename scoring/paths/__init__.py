"""Scores routes on a grid."""
